"""The caches in a store that this installation does not use.

They come from another home folder, from a path that the store had before, or from another release.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from projections import replay

KEPT_DAYS = 30
_CACHE = re.compile(r"[0-9a-f]{24}$|void-")
_OTHER_VERSION = re.compile(rf"(?:state|index)-(?!{replay.VERSION}\D)\d")


class Leftover(NamedTuple):
    path: Path
    size: int
    written: float
    """When anything in it last changed."""


def find(cache_root: Path, own: Path | None) -> list[Leftover]:
    paths = [path for path in _inside(cache_root) if path != own and _CACHE.match(path.name)]
    paths += [path for path in (_inside(own) if own else []) if _OTHER_VERSION.match(path.name)]
    found = []
    for path in paths:
        with suppress(OSError):
            below = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
            stats = [file.lstat() for file in (path, *below)]
            size = sum(stat.st_size for stat in stats)
            found.append(Leftover(path, size, max(stat.st_mtime for stat in stats)))
    return found


def remove_idle(own: Path) -> None:
    for leftover in find(own.parent, own):
        if time.time() - leftover.written > KEPT_DAYS * 86_400:
            shutil.rmtree(leftover.path, ignore_errors=True)
            with suppress(OSError):
                leftover.path.unlink()


def _inside(folder: Path) -> list[Path]:
    """Not through a link, which may lead to files that are no cache."""
    try:
        return [] if folder.is_symlink() else sorted(folder.iterdir())
    except OSError:
        return []
