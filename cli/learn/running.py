"""Run a model's program under limits of time and output."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

from server.callers import shell
from server.checkout.git import NO_WINDOW

OUTPUT_BYTES = 4 * 1024 * 1024
Cause = Literal["missing", "logged_out", "timed_out", "refused", "failed"]


class ModelError(Exception):
    """No answer came. The message names the cause and the fix."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Done(NamedTuple):
    status: int
    out: str
    error: str


class Runner:
    """Runs one program in `folder`. All its runs share a limit of `seconds`."""

    def __init__(self, program: str, folder: Path, seconds: float) -> None:
        self.name, self.folder, self._seconds = program, folder, seconds
        self._deadline = time.monotonic() + seconds
        self._program = _found(program)

    def run(
        self, arguments: Sequence[str], stdin: str = "", variables: Mapping[str, str] | None = None
    ) -> Done:
        ours = {"REASONING_HOOKS": "off", "PWD": str(self.folder), **(variables or {})}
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
                    env={k: v for k, v in os.environ.items() if k not in shell.VARIABLES} | ours,
                    start_new_session=True,
                    creationflags=NO_WINDOW,
                )
            except OSError as cause:
                message = f"`{self.name}` could not be started: {cause.strerror}. Reinstall it."
                raise ModelError("failed", message) from None
            try:
                self._wait(child, [out.fileno(), error.fileno()])
            finally:
                _end(child)
            out.seek(0)
            error.seek(0)
            printed = (each.read(OUTPUT_BYTES).decode(errors="replace") for each in (out, error))
            return Done(child.returncode, *printed)

    def _wait(self, child: subprocess.Popen[bytes], outputs: list[int]) -> None:
        while True:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.05)
            if any(os.fstat(each).st_size > OUTPUT_BYTES for each in outputs):
                raise ModelError(
                    "failed",
                    f"`{self.name}` printed more than {OUTPUT_BYTES >> 20} MB and was stopped. "
                    "Check that it prints only a model's answer.",
                )
            if child.returncode is not None:
                return
            if time.monotonic() > self._deadline:
                raise ModelError(
                    "timed_out",
                    f"`{self.name}` gave no answer in {self._seconds:g} seconds and was stopped. "
                    "Check that it is logged in and can reach its model, then try again.",
                )


def _found(program: str) -> str:
    """Never from the working folder unless a path says so: a checkout could hold a `claude`."""
    folders = [""] if os.path.isabs(program) else filter(os.path.isabs, os.get_exec_path())
    for folder in folders:
        if found := shutil.which(os.path.join(folder, program)):
            return found
    raise ModelError(
        "missing",
        f"`{program}` was not found, or is not executable. Install it and put it on the PATH, "
        "or name another program with --with.",
    )


def _end(child: subprocess.Popen[bytes]) -> None:
    """With its children: two of the clients are launchers for the real program."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform != "win32":
            os.killpg(child.pid, signal.SIGKILL)
        elif child.poll() is None:
            taskkill = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill")
            words = [str(taskkill), "/F", "/T", "/PID", str(child.pid)]
            subprocess.run(words, capture_output=True, timeout=10, creationflags=NO_WINDOW)
    child.kill()
    child.wait()
