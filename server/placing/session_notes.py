"""What only a hook can know of a session: that hooks were off, or which provider it used.

The notes are lines of one file in the user's state folder, since a session with hooks off must
leave nothing in a store. Each has the session's digest, and no text of the conversation.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from journal import JournalError, disk
from journal.location import state_folder
from server.hooks.input import digest

OFF = "off"


def add(session_id: str, note: str) -> None:
    """Note `OFF`, or a provider's name. A hook must go on if that fails."""
    if not session_id:
        return
    with suppress(OSError):
        disk.make_folder(_file().parent)
        with _file().open("ab", buffering=0) as file:
            # The line starts with the break, so that one cut short by a full disk spoils no other.
            file.write(f"\n{digest(session_id)} {' '.join(note.split())}".encode(errors="replace"))


def by_session() -> dict[str, set[str]]:
    """The notes on each session, by its digest. Raises JournalError."""
    try:
        lines = _file().read_text("utf-8", "replace").splitlines()
    except FileNotFoundError:
        return {}
    except OSError as error:
        problem = f"{_file()} cannot be read: {error.strerror}."
        raise JournalError(
            problem, "It lists the sessions not to read. Check its permissions."
        ) from None
    notes = defaultdict(set)
    for line in lines:
        session, _, note = line.partition(" ")
        notes[session].add(note)
    return dict(notes)


def _file() -> Path:
    return state_folder() / "sessions.txt"
