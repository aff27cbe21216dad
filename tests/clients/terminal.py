"""A real client at a terminal, as a person starts it, so that its prompt counts as typed."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
import time

_SECONDS = 120
_SECONDS_TO_FINISH = 3
"""After the model's last answer, for the hooks and the transcript."""
_WHERE_IS_THE_CURSOR, _AT_THE_TOP = b"\x1b[6n", b"\x1b[1;1R"


def run(command, variables, folder, is_answered):
    """Runs the client until `is_answered()`, and closes its terminal. Returns what it showed."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    client = subprocess.Popen(
        list(map(str, command)),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env=os.environ | variables | {"TERM": "xterm-256color"},
        cwd=folder,
        start_new_session=True,
    )
    try:
        shown = _watch(screen, _SECONDS, lambda: is_answered() or client.poll() is not None)
        if not is_answered():
            sys.exit(f"The client stopped early at its terminal:\n{shown[-3000:]!r}")
        shown += _watch(screen, _SECONDS_TO_FINISH, lambda: False)
        return shown.decode(errors="replace")
    finally:
        if client.poll() is None:
            os.killpg(client.pid, signal.SIGKILL)
        client.wait()
        os.close(screen)
        os.close(terminal)


def _watch(screen, seconds, is_done):
    shown, deadline = b"", time.monotonic() + seconds
    while time.monotonic() < deadline and not is_done():
        if select.select([screen], [], [], 0.1)[0]:
            shown += (latest := os.read(screen, 65536))
            if _WHERE_IS_THE_CURSOR in latest:
                os.write(screen, _AT_THE_TOP)
    return shown
