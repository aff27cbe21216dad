"""Deleting what was derived from text that has since been masked."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from journal import disk
from projections.state import State
from projections.systems import incidents


def void_caches(cache_folder: Path, state: State) -> None:
    """After a rebuild. Words survive in index files, ours and any other installation's.

    A mark is left, or two installations that share a store would purge each other for ever.
    """
    last = incidents.last_redaction(state)
    if not last or incidents.built_after(state) < last or not cache_folder.is_dir():
        return
    mark = f"purged-{last}-{state.event(last).hash[:16]}"
    if (cache_folder / mark).exists():
        return
    others = (path for path in cache_folder.parent.iterdir() if path != cache_folder)
    void = [
        *(path for path in others if not (path / mark).exists()),
        # A state holds no text, and is rebuilt by the release that it belongs to.
        *(path for path in cache_folder.iterdir() if not _is_state_or_lock(path)),
    ]
    removed = [_remove(path) for path in void]  # One that stays must not spare the rest.
    if all(removed):
        with suppress(OSError), disk.opened(cache_folder / mark, os.O_WRONLY | os.O_CREAT):
            pass


def _is_state_or_lock(path: Path) -> bool:
    return path.name.startswith("state-") or path.suffix == ".lock"


def _remove(path: Path) -> bool:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            # A committer that read the secret earlier goes on writing by name: take the name away.
            path = path.rename(path.with_name(f"void-{os.urandom(8).hex()}"))
        else:
            path.unlink()
    shutil.rmtree(path, ignore_errors=True)
    return not path.exists()
