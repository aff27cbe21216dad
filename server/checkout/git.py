"""The one way to run git in a user's repository.

Only commands that read are allowed. None takes a lock, reaches the network, or starts a program
that the repository's config or attributes name.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from journal.child import NO_WINDOW as NO_WINDOW
from server.checkout import files

_NO_DRIVERS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
# Each command, and the options that it always gets. `git diff` is left out: it rewrites the index.
_COMMANDS: dict[str, tuple[str, ...]] = {
    "blame": ("--no-textconv", "--no-ignore-revs-file"),
    "cat-file": (),
    "check-ignore": (),
    "config --get": (),
    "config --get-all": (),
    "config --get-regexp": (),
    "config --list": (),
    "diff-files": _NO_DRIVERS,
    "diff-index": _NO_DRIVERS,
    "diff-tree": _NO_DRIVERS,
    "for-each-ref": (),
    "grep": ("--no-textconv", "--no-recurse-submodules", "--no-color"),
    "log": (*_NO_DRIVERS, "--no-show-signature", "--no-color"),
    "ls-files": (),
    "ls-tree": (),
    "merge-base": (),
    "remote -v": (),
    "remote get-url": (),
    "rev-list": (),
    "rev-parse": (),
    "status": ("--ignore-submodules=all",),
    "symbolic-ref --quiet": (),
}
# These read working files, which git would pass through the filters that the config names.
_READS_FILES = frozenset({"blame", "diff-files", "diff-index", "grep", "ls-files", "status"})
_ONLY_NAMES = frozenset({"-z", "-t", "--cached", "--others", "--exclude-standard"})
_OUTPUT_BYTES = 32 * 1024 * 1024
_SETTINGS = (
    "core.bigFileThreshold=1m",  # A larger file counts as binary, which bounds a patch.
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "credential.helper=",
    "i18n.logOutputEncoding=UTF-8",
    "log.showRoot=true",
    "log.showSignature=false",
    "protocol.allow=never",
)
_CONFIG_FILES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM")
"""The only variables of git's that are passed on. Others could lead to another repository."""
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # For a git that does not know GIT_NO_LAZY_FETCH.
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class Git:
    """One look at a repository. All its commands share a limit of `seconds`.

    An answer of None means unknown: there is no git or no repository, the command failed or
    printed too much, or the time ran out. For commands that read working files, `folder` must be
    the top of the checkout.
    """

    def __init__(self, folder: str | os.PathLike[str], seconds: float = 1.0) -> None:
        self.folder = os.fspath(folder)
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def run(
        self,
        command: str,
        *options: str,
        names: Sequence[str] = (),
        paths: Sequence[str] = (),
        stdin: bytes = b"",
        ok: Sequence[int] = (0,),
    ) -> bytes | None:
        """What the command printed, if it exited with a status in `ok`.

        `options` are the program's own words. What came from a user, a log or the repository goes
        in `names` (revisions, remotes, keys), `paths` or `stdin`, where it cannot be an option.
        """
        words = [*command.split(), *_COMMANDS[command], *options, *names]
        if any(name.startswith("-") for name in names):
            return None
        if paths:
            words += ["--", *paths]
        if command in _READS_FILES:
            only_names = command == "ls-files" and _ONLY_NAMES.issuperset(options)
            no_filters = [] if only_names else self._no_filters
            if no_filters is None:
                return None
            # The option overrides core.worktree, which could name any folder.
            words = [*no_filters, "--work-tree=.", *words]
        elif command == "check-ignore":  # It refuses literal paths, and takes none as a pattern.
            words = ["--no-literal-pathspecs", "--work-tree=.", *words]
        return self._start(words, stdin, ok)

    def text(
        self,
        command: str,
        *options: str,
        names: Sequence[str] = (),
        paths: Sequence[str] = (),
        ok: Sequence[int] = (0,),
    ) -> str | None:
        """As `run`, decoded as file names are, and without the last line's end."""
        output = self.run(command, *options, names=names, paths=paths, ok=ok)
        return None if output is None else decoded(output).removesuffix("\n")

    def own_file(self, name: str) -> str | None:
        """A file in git's own folder, such as MERGE_HEAD, read without starting git."""
        content = files.read(self._own_folder, name)
        return None if content is None else decoded(content).strip()

    def own_ref(self, name: str) -> str | None:
        """The commit of a ref such as CHERRY_PICK_HEAD, which is a file unless reftable has it."""
        if self._uses_reftable:
            return self.text("rev-parse", "--verify", "--quiet", names=[name])
        return self.own_file(name)

    @property
    def may_have_a_stash(self) -> bool:
        """False where that can be told without starting git."""
        shared = os.path.join(self._own_folder, self.own_file("commondir") or "")
        return self._uses_reftable or os.path.exists(os.path.join(shared, "logs/refs/stash"))

    @property
    def added_at(self) -> float | None:
        """When `git worktree add` made this checkout. None for a main one."""
        pointer = files.info(self._own_folder, "commondir")
        return pointer.st_mtime if pointer else None

    @cached_property
    def _uses_reftable(self) -> bool:
        return self.own_file("reftable/tables.list") is not None

    @cached_property
    def _own_folder(self) -> str:
        entry = os.path.join(self.folder, ".git")
        if os.path.isfile(entry):  # As in a worktree or a submodule.
            with suppress(OSError), open(entry, "rb") as file:
                target = decoded(file.readline(4096)).removeprefix("gitdir:").strip()
                return os.path.join(self.folder, target)
        return entry

    @cached_property
    def _no_filters(self) -> list[str] | None:
        """Options that turn off each filter. Git has no one switch for them."""
        keys = self.text("config --get-regexp", "-z", "--name-only", r"^filter\.", ok=(0, 1))
        if keys is None or "=" in keys:  # `-c` cannot name a key that holds one.
            return None
        filters = sorted({key.rpartition(".")[0] for key in keys.split("\0") if key})
        parts = ("clean=", "smudge=", "process=", "required=false")
        return _as_options([f"{name}.{part}" for name in filters for part in parts])

    def _start(self, words: list[str], stdin: bytes, ok: Sequence[int]) -> bytes | None:
        import subprocess

        git = program()
        if git is None or not self.seconds_left:
            return None
        settings = _as_options([*_safe_directories(), *_SETTINGS])
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in _CONFIG_FILES or not name.upper().startswith("GIT_")
        }
        try:
            done = subprocess.run(
                [git, "--no-pager", "-C", self.folder, *settings, *words],
                input=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=inherited | _ENVIRONMENT,
                timeout=self.seconds_left,
                creationflags=NO_WINDOW,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return None
        return done.stdout if done.returncode in ok and len(done.stdout) <= _OUTPUT_BYTES else None


def _as_options(settings: list[str]) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


def _safe_directories() -> list[str]:
    """The `safe.directory` settings in the environment, where containers and CI jobs put them."""
    import shlex

    count = os.environ.get("GIT_CONFIG_COUNT", "")
    numbers = range(min(int(count), len(os.environ)) if count.isdecimal() else 0)
    settings = [
        f"{os.environ.get(f'GIT_CONFIG_KEY_{n}')}={os.environ.get(f'GIT_CONFIG_VALUE_{n}', '')}"
        for n in numbers
    ]
    with suppress(ValueError):
        settings += shlex.split(os.environ.get("GIT_CONFIG_PARAMETERS", ""))
    return [setting for setting in settings if setting.lower().startswith("safe.directory=")]


def program() -> str | None:
    """Git, from PATH. Unlike `shutil.which`, never from the working folder, which is a checkout."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in os.get_exec_path():
        file = os.path.join(folder, name)
        if os.path.isabs(folder) and os.path.isfile(file) and os.access(file, os.X_OK):
            return file
    return None


def decoded(output: bytes) -> str:
    """Git's output as text. Its names are UTF-8 on Windows, and the file system's elsewhere."""
    return output.decode(errors="replace") if os.name == "nt" else os.fsdecode(output)
