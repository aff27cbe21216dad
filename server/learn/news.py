"""Telling the user what the runs in the background have saved.

The notice is made from the log when it is given. So it cannot hold a secret that has been redacted,
and a run that is killed saves nothing that goes untold. A file in the state folder has only the
seq up to which the user has been told.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from journal import JournalError, disk
from journal.line import short_id
from journal.location import state_folder
from journal.store import Store
from projections.items import Item
from projections.learnings import learnings, readings, rules
from projections.state import State
from server.callers import identity
from server.text.quoting import quoted

_TOLD, _TOLD_CHARACTERS, _FOLDER_CHARACTERS = 5, 160, 200
_WAITS = " (waits for you)"


def start(store: Store) -> None:
    """Call before a run saves anything. Raises OSError."""
    from projections.snapshot import answer_even_if_new

    newest = answer_even_if_new(store, lambda state: state.tip().seq)
    told = _told_up_to(_file(store))
    if told is None or told > newest:
        disk.replace(_file(store), [str(newest).encode()])


def take(store: Store) -> list[str]:
    """A notice for each run that has saved something since the last call."""
    files = list(state_folder().glob("learned-*.txt"))
    with suppress(OSError, JournalError):
        for file in files:
            if _told_up_to(file) is None:
                file.unlink()  # 0.3.0 kept a notice's text in it.
        if _file(store) in files:
            return _take_once(store)
    return []


def _take_once(store: Store) -> list[str]:
    """Of the hooks that run together, one gets the notices. Raises OSError in the others."""
    from filelock import FileLock

    from projections.snapshot import answer_even_if_new

    with FileLock(state_folder() / "learned.lock", timeout=0):
        told = _told_up_to(_file(store)) or 0
        notices, newest = answer_even_if_new(
            store, lambda state: (_notices(store, state, told), state.tip().seq)
        )
        if notices:
            with suppress(OSError):  # On a full disk it is better to tell twice than never.
                disk.replace(_file(store), [str(newest).encode()])
        return notices


def _notices(store: Store, state: State, told: int) -> list[str]:
    requests = readings.newest(state, identity.on(store).names(state), after=told)
    folders = {made.run: made.folder for made in requests if made.reading.unasked}
    notices = []
    for run, folder in reversed(folders.items()):
        saved = [new for new in learnings.of_batch(state, run) if new.live and new.seq > told]
        if saved:
            notices.append(_notice(run, folder, [_line(state, new) for new in saved]))
    return notices


def _line(state: State, learning: Item) -> str:
    line = f"- {quoted(learnings.text(state, learning), _TOLD_CHARACTERS)}"
    return line + _WAITS if rules.is_waiting(state, learning) else line


def _notice(run: str, folder: str, saved: list[str]) -> str:
    lines = [f"Saved from your conversations in {quoted(folder, _FOLDER_CHARACTERS)}:"]
    lines += saved[:_TOLD]
    if len(saved) > _TOLD:
        lines.append(f"- and {len(saved) - _TOLD} more")
    if waiting := sum(line.endswith(_WAITS) for line in saved):
        lines.append(
            f"No agent is shown {waiting} of them until you agree: journal learnings review"
        )
    return "\n".join([*lines, f"To undo it: journal learn --undo {short_id(run)}"])


def _told_up_to(file: Path) -> int | None:
    with suppress(FileNotFoundError, ValueError):
        return int(file.read_bytes())
    return None


def _file(store: Store) -> Path:
    name = sha256(os.fsencode(store.folder)).hexdigest()[:16]
    return state_folder() / f"learned-{name}.txt"
