"""Run the real Claude Code, Codex, Gemini CLI, Copilot CLI and OpenCode against a scripted model.

Needs Linux and npm, which installs the pinned clients into build/clients/, or into the folder that
CLIENTS_CACHE names. Each client then runs with an empty environment, a temporary home and a made-up
key, in a network with only loopback.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from server.hooks.allowance import SECONDS_VARIABLE
from tests.clients.programs import INSTALLED, PACKAGES, PROGRAMS
from tests.support import npm

_OWN_PROCESSES = ("--pid", "--fork", "--kill-child", "--mount-proc")
"""So that a daemon which a client starts ends with its trial."""


def isolated(name):
    """Whether the client passes its trial."""
    path = os.pathsep.join(
        [str(Path(shutil.which("node")).parent), "/usr/sbin", "/usr/bin", "/bin"]
    )
    unshare = shutil.which("unshare") or sys.exit("This trial needs Linux's `unshare`.")
    with tempfile.TemporaryDirectory() as home:
        trial = [sys.executable, "-m", "tests.clients.trial", name]
        command = [unshare, "--map-root-user", "--net", *_OWN_PROCESSES, *trial]
        variables = {"HOME": home, "PATH": path, "CLIENTS_CACHE": str(INSTALLED.resolve())}
        if seconds := os.environ.get(SECONDS_VARIABLE):  # For a busy machine.
            variables[SECONDS_VARIABLE] = seconds
        return subprocess.run(command, env=variables).returncode == 0


def main():
    names = sys.argv[1:] or list(PROGRAMS)
    if unknown := set(names) - set(PROGRAMS):
        sys.exit(f"Name some of {', '.join(PROGRAMS)}; not {', '.join(unknown)}.")
    npm.install(INSTALLED, PACKAGES, "--ignore-scripts")
    failed = [name for name in names if not isolated(name)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main()
