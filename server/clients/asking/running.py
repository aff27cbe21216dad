"""Run a model's program in an empty folder, under limits of time and output."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from server.clients import shell
from server.clients.asking import watchdog
from server.clients.asking.failures import ModelError
from server.clients.asking.model import Done

OUTPUT_BYTES = 4 * 1024 * 1024


class ProcessRunner:
    """Runs one program in `folder`. All its runs share a limit of `seconds`."""

    def __init__(self, program: str, folder: Path, seconds: float, to_watchdog: IO[bytes]) -> None:
        self.name, self.folder, self._seconds = Path(program).name, folder, seconds
        self._deadline = time.monotonic() + seconds
        self._program = _found(program)
        self._to_watchdog = to_watchdog

    def file(self, name: str, content: str) -> str:
        path = self.folder.parent / name
        path.write_text(content, "utf-8")
        return str(path)

    def run(
        self, arguments: Sequence[str], stdin: str = "", variables: Mapping[str, str] | None = None
    ) -> Done:
        marks = shell.variables()
        inherited = {name: text for name, text in os.environ.items() if name not in marks}
        ours = {**(variables or {}), "REASONING_HOOKS": "off", "PWD": str(self.folder)}
        # Files, because a pipe stays open for as long as any of the program's children lives.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as error:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            try:
                child = subprocess.Popen(
                    [self._program, *arguments],
                    stdin=given,
                    stdout=out,
                    stderr=error,
                    cwd=self.folder,
                    env=inherited | ours,
                    start_new_session=True,
                    creationflags=watchdog.NO_WINDOW,
                )
            except OSError as cause:
                problem = f"`{self.name}` could not be started: {cause.strerror}"
                raise ModelError("failed", problem, "Reinstall it.") from None
            try:
                self._to_watchdog.write(f"{child.pid}\n".encode())
                self._wait(child, [out.fileno(), error.fileno()])
            finally:
                _end(child)
                self._to_watchdog.write(b"\n")
            return Done(child.returncode, _text_of(out), _text_of(error))

    def _wait(self, child: subprocess.Popen[bytes], outputs: list[int]) -> None:
        while True:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.05)
            if any(os.fstat(output).st_size > OUTPUT_BYTES for output in outputs):
                raise ModelError(
                    "failed",
                    f"`{self.name}` printed more than {OUTPUT_BYTES >> 20} MB and was stopped",
                    "Check that it prints only a model's answer.",
                )
            if child.returncode is not None:
                return
            if time.monotonic() > self._deadline:
                raise ModelError(
                    "timed_out",
                    f"`{self.name}` gave no answer in {self._seconds:g} seconds and was stopped",
                    "Check that it is logged in and can reach its model, then try again.",
                )


@contextmanager
def runner_of(program: str, seconds: float) -> Iterator[ProcessRunner]:
    """A runner whose program and files do not outlive this process. Raises ModelError."""
    try:
        with (
            TemporaryDirectory(prefix="journal-", ignore_cleanup_errors=True) as private,
            subprocess.Popen(
                [sys.executable, "-I", "-S", watchdog.__file__, private],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
                creationflags=watchdog.NO_WINDOW,
            ) as watching,
        ):
            assert watching.stdin
            folder = Path(private).resolve() / "journal-request"
            folder.mkdir()
            yield ProcessRunner(program, folder, seconds, watching.stdin)
    except OSError as cause:
        problem = f"The request's temporary files could not be written: {cause.strerror}"
        raise ModelError("failed", problem, "Free some space, then try again.") from None


def _text_of(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(OUTPUT_BYTES).decode(errors="replace")


def _found(program: str) -> str:
    """The program's path. Unlike `shutil.which`, never in the working folder, a checkout."""
    folders = [""] if os.path.isabs(program) else filter(os.path.isabs, os.get_exec_path())
    for folder in folders:
        for name in file_names(program, on_windows=os.name == "nt"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    raise ModelError(
        "missing",
        f"`{program}` was not found, or is not executable",
        "Install it and put it on the PATH, or name another program with --with.",
    )


def file_names(program: str, *, on_windows: bool) -> list[str]:
    """The names that a program's file can have.

    On Windows npm puts a `claude` for Git Bash, which cannot be started, beside `claude.cmd`.
    """
    if not on_windows:
        return [program]
    extensions = (os.environ.get("PATHEXT") or ".COM;.EXE;.BAT;.CMD").lower().strip(";").split(";")
    if program.lower().endswith(tuple(extensions)):
        return [program]
    return [program + extension for extension in extensions]


def _end(child: subprocess.Popen[bytes]) -> None:
    # On Windows, the id of a process that has ended may be another's at once.
    if sys.platform != "win32" or child.poll() is None:
        watchdog.end_with_children(child.pid)
    child.kill()
    child.wait()
