"""A text file in another program's folder, changed safely and with a backup."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from journal import disk

_LARGEST_BYTES = 64 * 1024 * 1024


class Unsafe(Exception):
    """The file is left alone. The message is the cause, as a sentence."""


class EditedFile:
    """Change `text`, and then `save`. The file's line ends and byte order mark are kept."""

    def __init__(self, path: Path) -> None:
        """A missing file is empty. Raises `Unsafe`."""
        self.path = path
        self.stored = _read(path)
        text = _decode(self.stored or b"")
        self._has_crlf = 0 < text.count("\r\n") == text.count("\n")
        self.first_text = text.replace("\r\n", "\n") if self._has_crlf else text
        self.text = self.first_text

    @property
    def changed(self) -> bool:
        return self.text != self.first_text

    def backups(self) -> Iterator[Path]:
        """The names that its backups take, in their order."""
        yield Path(f"{self.path}.journal-backup")
        for number in count(2):
            yield Path(f"{self.path}.journal-backup-{number}")

    def save(self) -> Path | None:
        """Returns the backup, if there was a file. No backup is ever overwritten."""
        # Through a link, as dotfile managers make them.
        target = Path(os.path.realpath(self.path))
        try:
            data = self._encoded()
            if self.stored is None:
                self._replace(target, data)
                return None
            mode = stat.S_IMODE(target.stat().st_mode)
            if not (mode & stat.S_IWUSR and os.access(target, os.W_OK)):
                raise Unsafe("It is read-only.")
            backup = next(name for name in self.backups() if not os.path.lexists(name))
            disk.replace(backup, [self.stored])
            self._replace(target, data)
            target.chmod(mode)
        except UnicodeEncodeError:
            raise Unsafe("A path in the entry is not Unicode text.") from None
        except OSError as error:
            raise Unsafe(f"It cannot be written: {error.strerror}.") from None
        return backup

    def _encoded(self) -> bytes:
        text = self.text.replace("\n", "\r\n") if self._has_crlf else self.text
        has_mark = self.stored is not None and self.stored.startswith(codecs.BOM_UTF8)
        return text.encode("utf-8-sig" if has_mark else "utf-8")

    def _replace(self, target: Path, data: bytes) -> None:
        if _read(self.path) != self.stored:
            raise Unsafe("Another program changed it just now. Close that program, and retry.")
        disk.replace(target, [data])


def _read(path: Path) -> bytes | None:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode) or found.st_size > _LARGEST_BYTES:
            raise Unsafe("It is not a plain file of at most 64 MiB.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Unsafe(f"It cannot be read: {error.strerror}.") from None


def _decode(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    raise Unsafe("It is not UTF-8 text, which clients expect. Save it as UTF-8.")
