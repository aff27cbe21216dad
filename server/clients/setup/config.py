"""Another program's config file, changed in one place and otherwise left byte for byte."""

import codecs
import copy
import json
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from journal import disk
from server.clients.setup import jsonc, toml

Keys = Sequence[str | int]
_LARGEST_BYTES = 64 * 1024 * 1024


class Unsafe(Exception):
    """The file is left alone. The message is the cause, as a sentence."""


def dump(path: Path, value: Any) -> str:
    """A value as it would stand in that file."""
    return toml.dump(value) if path.suffix == ".toml" else jsonc.dump(value)


class Config:
    """Every edit is read back, and kept only if nothing else has changed its meaning."""

    def __init__(self, path: Path, *, is_toml: bool | None = None) -> None:
        self.path = path
        self._is_toml = path.suffix == ".toml" if is_toml is None else is_toml
        self._syntax = toml if self._is_toml else jsonc
        self._stored = _read(path)
        text = _decode(self._stored or b"")
        self._crlf = 0 < text.count("\r\n") == text.count("\n")
        self._text = self._first = text.replace("\r\n", "\n") if self._crlf else text
        try:
            self._data = self._syntax.load(self._text)
        except (ValueError, RecursionError) as error:
            raise Unsafe(f"It is not {'TOML' if self._is_toml else 'JSON'}: {error}.") from None
        if not isinstance(self._data, dict):
            raise Unsafe("It does not hold a JSON object.")

    @property
    def changed(self) -> bool:
        return self._text != self._first

    @property
    def is_plain_json(self) -> bool:
        """False with comments or trailing commas, which only some clients take."""
        try:
            json.loads(self._first.strip() or "{}")
        except ValueError:
            return False
        return True

    def get(self, *keys: str | int) -> Any:
        value = self._data
        for key in keys:
            if isinstance(value, list) and isinstance(key, int):
                value = value[key] if key < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def put(self, keys: Keys, value: Any) -> None:
        if value is not None and self.get(*keys) == value:
            return
        holder = expected = copy.deepcopy(self._data)
        for key, following in pairwise(keys):
            kind = list if isinstance(following, int) else dict
            holder = holder.setdefault(key, kind()) if isinstance(holder, dict) else holder[key]
            if not isinstance(holder, kind):
                raise Unsafe(f"Its “{key}” is not {'a list' if kind is list else 'an object'}.")
        if isinstance(holder, list) and keys[-1] == len(holder):
            holder.append(value)
        else:
            holder[keys[-1]] = value
        self._adopt(self._syntax.put(self._text, keys, value), expected)

    def append(self, keys: Keys, value: Any) -> None:
        listed = self.get(*keys)
        self.put((*keys, len(listed) if isinstance(listed, list) else 0), value)

    def remove(self, keys: Keys) -> None:
        holder = expected = copy.deepcopy(self._data)
        for key in keys[:-1]:
            holder = holder[key]
        del holder[keys[-1]]
        # In TOML, a table that was only implied goes with its last member.
        implied = {key: each for key, each in expected.items() if key != keys[0] or each}
        allowed = [expected, implied] if self._is_toml else [expected]
        self._adopt(self._syntax.remove(self._text, keys), *allowed)

    def prune(self, keys: Keys) -> None:
        """Remove an empty list or object, if the first backup shows that we made it."""
        if self.get(*keys) in ({}, []):
            with suppress(Unsafe):
                original = Config(next(self._backups()), is_toml=self._is_toml)
                # Some clients reject a file without their key, so a file that we made keeps it.
                if original.get(*keys) is None and (original._stored or keys[0] == "hooks"):
                    self.remove(keys)

    def _adopt(self, candidates: Iterator[str], *expected: Any) -> None:
        try:
            for text in candidates:
                with suppress(ValueError):
                    if (data := self._syntax.load(text)) in expected:
                        self._text, self._data = text, data
                        return
        except (ValueError, KeyError) as error:
            raise Unsafe(f"{error}.") from None
        raise Unsafe("Its layout is such that the edit would change something else.")

    def _backups(self) -> Iterator[Path]:
        suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
        return (Path(f"{self.path}.journal-backup{suffix}") for suffix in suffixes)

    def save(self) -> Path | None:
        """Returns the backup, if there was a file. The first backup is never overwritten."""
        text = self._text.replace("\n", "\r\n") if self._crlf else self._text
        mark = codecs.BOM_UTF8 if (self._stored or b"").startswith(codecs.BOM_UTF8) else b""
        # Through a link, as dotfile managers make them.
        target = Path(os.path.realpath(self.path))
        try:
            data = mark + text.encode()
            if self._stored is None:
                self._replace(target, data)
                return None
            mode = stat.S_IMODE(target.stat().st_mode)
            if not (mode & stat.S_IWUSR and os.access(target, os.W_OK)):
                raise Unsafe("It is read-only.")
            backup = next(each for each in self._backups() if not os.path.lexists(each))
            disk.replace(backup, [self._stored])
            self._replace(target, data)
            target.chmod(mode)
        except UnicodeEncodeError:
            raise Unsafe("A path in the entry is not Unicode text.") from None
        except OSError as error:
            raise Unsafe(f"It cannot be written: {error.strerror}.") from None
        return backup

    def _replace(self, target: Path, data: bytes) -> None:
        if _read(self.path) != self._stored:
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
