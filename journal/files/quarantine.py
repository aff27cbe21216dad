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
    """Keeping the same bytes again, as after a crash before the cut, adds nothing."""
    paths = (root / FOLDER / _torn_name(tip, number) for number in count(1))
    path = next(each for each in paths if not each.exists() or each.read_bytes() == torn)
    disk.replace(path, [torn])
    return LogRecovered(size=len(torn), kept=path.name)


def torn_after(root: Path, tip: Position) -> list[LogRecovered]:
    """What was set aside and is not recorded yet, since its record would have followed `tip`.

    The names are the only note of that debt, so it outlives the process that cut the log.
    """
    found: list[LogRecovered] = []
    while True:
        name = _torn_name(tip, len(found) + 1)
        try:
            found.append(LogRecovered(size=os.stat(f"{root}/{FOLDER}/{name}").st_size, kept=name))
        except OSError:
            return found
