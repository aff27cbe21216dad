"""All that a tool hook does about a shell command: it touches an empty file.

The file says that the turn ran a command, and its time says when the turn was last at work, which
is the only end that a killed session has. It loads nothing, so a silent hook can use it.
"""

import os


def turn_file(store_folder: "os.PathLike[str] | str", session: str, suffix: str) -> str:
    return os.path.join(store_folder, "cache", "turns", session + suffix)


def mark(store_folder: "os.PathLike[str] | str", session: str, *, ran: bool) -> None:
    """Note the time of a call that wrote. Only a command makes the turn worth a look."""
    marker = turn_file(store_folder, session, ".ran")
    try:
        if ran and os.path.exists(turn_file(store_folder, session, ".json")):
            os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(marker)
    except OSError:
        return
