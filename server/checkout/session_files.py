"""Small files in the store's cache, each about one session in one checkout.

It loads nothing, so a silent hook can use it. Losing a file costs time, or one turn's shell
changes, and so no error is raised.
"""

import os
import time
from contextlib import suppress
from zlib import crc32

_KEPT_DAYS = {"quiet": 1}
_OTHERS_KEPT_DAYS = 30


class SessionFiles:
    """`root` is a checkout's folder, and `kind` a file's suffix."""

    def __init__(self, store_folder: "os.PathLike[str] | str") -> None:
        self.folder = os.path.join(store_folder, "cache", "sessions")

    def path(self, session: str, root: str, kind: str) -> str:
        checkout = crc32(root.encode(errors="surrogatepass"))
        return os.path.join(self.folder, f"{session}.{checkout:08x}.{kind}")

    def all(self, kind: str, session: str = "") -> list[str]:
        """The paths of one session's files of a kind, or of all sessions', the newest first."""
        with suppress(OSError), os.scandir(self.folder) as entries:
            of_the_kind = [entry for entry in entries if entry.name.endswith(kind)]
            wanted = [entry for entry in of_the_kind if entry.name.startswith(session)]
            return [entry.path for entry in sorted(wanted, key=_written, reverse=True)]
        return []

    def write(self, path: str, data: bytes = b"") -> bool:
        """Replace the file whole or not at all, without syncing it. Returns whether it did."""
        from pathlib import Path

        from journal import disk

        draft = Path(f"{path}.{os.urandom(8).hex()}")
        with suppress(OSError):
            disk.make_folder(draft.parent)
            with disk.opened(draft, os.O_WRONLY | os.O_CREAT) as file:
                disk.write(file, data)
            os.replace(draft, path)
            return True
        remove(str(draft))
        return False

    def remove_old(self) -> None:
        with suppress(OSError), os.scandir(self.folder) as entries:
            for entry in entries:
                kind = entry.name.rpartition(".")[2]
                days = _KEPT_DAYS.get(kind, _OTHERS_KEPT_DAYS)
                if time.time() - _written(entry) > days * 86_400:
                    remove(entry.path)


def read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


def _written(entry: os.DirEntry[str]) -> float:
    with suppress(OSError):
        return entry.stat().st_mtime
    return 0.0
