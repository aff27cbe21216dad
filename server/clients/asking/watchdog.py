"""Ends a model's program, with its children, even if the process that started it is killed.

Run as a script, it waits for its standard input to close, which a parent's death brings about.
It imports only the standard library, so that it starts quickly.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

NO_WINDOW = 0x08000000 if os.name == "nt" else 0


def end_with_children(process_id: int) -> None:
    """Two of the clients are only launchers for the real program."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform == "win32":
            system = os.environ.get("SYSTEMROOT", r"C:\Windows")
            words = [os.path.join(system, "System32", "taskkill"), "/F", "/T", "/PID"]
            words.append(str(process_id))
            done = subprocess.run(words, capture_output=True, timeout=10, creationflags=NO_WINDOW)
            if done.returncode:  # Then at least the program itself.
                os.kill(process_id, signal.SIGTERM)
        else:
            os.killpg(process_id, signal.SIGKILL)


if __name__ == "__main__":
    # The last line is the id of the program that is running, or is empty if none is.
    running = ["", *sys.stdin][-1].strip()
    if running:
        end_with_children(int(running))
    shutil.rmtree(sys.argv[1], ignore_errors=True)
