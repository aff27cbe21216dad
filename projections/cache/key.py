"""Telling this installation's caches from any other.

A store can come from someone else, and Whoosh unpickles what it opens. So a cache lies in a folder
whose name only the holder of a key can work out, and index files are signed with that key. The key
is kept outside every store.
"""

import hmac
import os
from pathlib import Path

from journal import disk
from journal.location import state_folder

_KEY_BYTES = 32


def key_path() -> Path:
    return state_folder() / "cache.key"


def find_key(*, create: bool) -> bytes | None:
    """None where there is no key and none may or can be made: then no cache is kept."""
    path = key_path()
    try:
        if create and not path.exists():
            _make_key(path)
        return path.read_bytes() or None
    except OSError:
        return None


def _make_key(path: Path) -> None:
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    disk.replace(draft, [os.urandom(_KEY_BYTES)])
    try:
        # Of several servers starting at once one wins, and none reads half a key.
        os.link(draft, path)
    except FileExistsError:
        pass
    finally:
        draft.unlink()


def sign(key: bytes, message: bytes) -> str:
    return hmac.new(key, message, "sha256").hexdigest()


def cache_folder(key: bytes, store_folder: Path) -> Path:
    return store_folder / "cache" / sign(key, os.fsencode(store_folder))[:24]
