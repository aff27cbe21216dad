"""Where bytes that leave the log are kept."""

import os
from itertools import count
from pathlib import Path

from journal import disk
from journal.facts.log import LogRecovered
from journal.line import Position

FOLDER = "quarantine"


def _torn_name(tip: Position, number: int) -> str:
    return f"torn-after-{tip.seq}-{tip.hash[:8]}-{number}.bin"


def keep_torn(root: Path, tip: Position, torn: bytes) -> LogRecovered:
    """Save the unfinished write that followed `tip`, and return the fact that records it.

    Keeping the same bytes again, as after a crash before the cut, adds nothing.
    """
    for number in count(1):
        path = root / FOLDER / _torn_name(tip, number)
        if not path.exists() or path.read_bytes() == torn:
            break
    disk.replace(path, [torn])
    return LogRecovered(size=len(torn), kept=path.name)


def torn_after(root: Path, tip: Position) -> list[LogRecovered]:
    """A fact for each write that was set aside after `tip`, the log's last event.

    None of them is in the log yet, since its event would have followed `tip`. The files' names are
    the only note of that, so it outlives the process that cut the log.
    """
    facts = []
    for number in count(1):
        name = _torn_name(tip, number)
        try:
            size = os.stat(f"{root}/{FOLDER}/{name}").st_size
        except OSError:
            break
        facts.append(LogRecovered(size=size, kept=name))
    return facts
