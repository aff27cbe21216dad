"""Running the user's own git, with their settings and credentials, to carry feeds.

`server.checkout.git` is for looking, and switches off all that this needs.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

from journal import limits
from server.checkout.git import NO_WINDOW, decoded, program
from server.sync.installation import SyncError

# A sync that runs in a git hook inherits these, and they would lead to the user's repository.
_OF_A_REPOSITORY = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_NO_PROMPTS = {
    "GCM_INTERACTIVE": "never",
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
}
_ERROR_BYTES = 4000


@dataclass(frozen=True)
class Done:
    ok: bool
    out: bytes
    error: str

    @property
    def text(self) -> str:
        return decoded(self.out).strip()


def run(
    words: Sequence[str],
    *,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
    prompts: bool = False,
) -> Done:
    """Without `prompts`, neither git nor ssh has a terminal to ask at."""
    git = program()
    if git is None:
        raise SyncError("git is not on the PATH. Install it, or share through a folder.")
    inherited = {k: v for k, v in os.environ.items() if k.upper() not in _OF_A_REPOSITORY}
    # Files, because a pipe would stay open for as long as an ssh master or a helper lives.
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as error:
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            [git, *words],
            stdin=given,
            stdout=out,
            stderr=error,
            env=inherited | ({} if prompts else _NO_PROMPTS) | dict(environment or {}),
            start_new_session=not prompts,
            creationflags=0 if prompts else NO_WINDOW,
        ) as child:
            try:
                status = child.wait(limits.SYNC_GIT_SECONDS)
            except BaseException as stop:
                if sys.platform != "win32" and not prompts:
                    with suppress(OSError):
                        os.killpg(child.pid, signal.SIGKILL)
                child.kill()
                if isinstance(stop, subprocess.TimeoutExpired):
                    return Done(False, b"", f"no answer in {limits.SYNC_GIT_SECONDS:g} seconds")
                raise
        out.seek(0)
        error.seek(0)
        return Done(status == 0, out.read(), error.read(_ERROR_BYTES).decode(errors="replace"))
