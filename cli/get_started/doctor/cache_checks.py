"""What is wrong in a store's cache/ folder. These checks are silent when nothing is."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cli.get_started.doctor.check import Check
from journal.files.work_lock import is_stalled
from journal.store import Store
from projections.cache import key, leftovers
from server.text.display import counted


def findings(store: Store) -> Iterator[Check]:
    root, secret = store.folder / "cache", key.find_key(create=False)
    own = key.cache_folder(secret, store.folder) if secret else None
    if closed := next(filter(_is_closed, filter(None, [root, own])), None):
        detail = f"{closed} is not a folder that you can use, so every start replays the log"
        yield Check("cache folder", "warning", detail, "Delete it. It is rebuilt from the log.")
        return
    if own:
        yield from _stalled(own)
    if old := leftovers.find(root, own):
        yield Check(
            "old caches",
            "warning",
            f"{counted(len(old), 'item')} in {root} came from another home folder, path "
            f"or release: {sum(each.size for each in old) / 1e6:,.1f} MB",
            f"A rebuild deletes those idle for {leftovers.KEPT_DAYS} days. Or delete them now: "
            + shlex.join(str(each.path.relative_to(root)) for each in old),
        )


def _is_closed(folder: Path) -> bool:
    usable = os.path.isdir(folder) and os.access(folder, os.R_OK | os.W_OK | os.X_OK)
    return os.path.lexists(folder) and not usable


def _stalled(folder: Path) -> Iterator[Check]:
    for lock in (folder / "build.lock", folder / "index.lock"):
        with suppress(OSError):
            if is_stalled(lock):
                yield Check(
                    "rebuild",
                    "problem",
                    f"A process holds {lock.name} and makes no progress, as a suspended "
                    "`journal replay` does",
                    f"Resume or end it: `fuser {shlex.quote(str(lock))}` names it. A server that "
                    "needs the work done takes it over.",
                )
