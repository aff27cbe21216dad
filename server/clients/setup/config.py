"""Another program's config file, changed in one place and otherwise left byte for byte."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from server.clients.setup import jsonc, toml
from server.clients.setup.edited_file import EditedFile, Unsafe

Keys = Sequence[str | int]


def dump(path: Path, value: Any) -> str:
    """A value as it would stand in that file."""
    return toml.dump(value) if path.suffix == ".toml" else jsonc.dump(value)


class Config(EditedFile):
    """Every edit is read back, and kept only if nothing else has changed its meaning."""

    def __init__(self, path: Path, *, is_toml: bool | None = None) -> None:
        super().__init__(path)
        self._is_toml = path.suffix == ".toml" if is_toml is None else is_toml
        self._syntax = toml if self._is_toml else jsonc
        try:
            self._data = self._syntax.load(self.text)
        except (ValueError, RecursionError) as error:
            raise Unsafe(f"It is not {'TOML' if self._is_toml else 'JSON'}: {error}.") from None
        if not isinstance(self._data, dict):
            raise Unsafe("It does not hold a JSON object.")

    @property
    def is_plain_json(self) -> bool:
        """False with comments or trailing commas, which only some clients take."""
        try:
            json.loads(self.first_text.strip() or "{}")
        except ValueError:
            return False
        return True

    def get(self, *keys: str | int) -> Any:
        """The value at the end of these keys, or None if there is none."""
        return _at(self._data, keys)

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, and make what is missing on the way to it. Raises `Unsafe`."""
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
        self._adopt(self._syntax.put(self.text, keys, value), expected)

    def append(self, keys: Keys, value: Any) -> None:
        listed = self.get(*keys)
        self.put((*keys, len(listed) if isinstance(listed, list) else 0), value)

    def remove(self, keys: Keys) -> None:
        allowed = [_without(self._data, keys)]
        # In TOML, a table or a list that was only implied goes with its last member.
        for length in range(len(keys) - 1, 0, -1) if self._is_toml else ():
            if _at(allowed[-1], keys[:length]):
                break
            allowed.append(_without(allowed[-1], keys[:length]))
        self._adopt(self._syntax.remove(self.text, keys), *allowed)

    def prune(self, keys: Keys) -> None:
        """Remove an empty list or object, if the first backup shows that we made it."""
        if self.get(*keys) in ({}, []):
            with suppress(Unsafe):
                original = Config(next(self.backups()), is_toml=self._is_toml)
                # Some clients reject a file without their key, so a file that we made keeps it.
                if original.get(*keys) is None and (original.stored or keys[0] == "hooks"):
                    self.remove(keys)

    def _adopt(self, candidates: Iterator[str], *expected: Any) -> None:
        """Take the first of the texts that means one of the expected things. Raises `Unsafe`."""
        try:
            for text in candidates:
                with suppress(ValueError):
                    if (data := self._syntax.load(text)) in expected:
                        self.text, self._data = text, data
                        return
        except (ValueError, KeyError) as error:
            raise Unsafe(f"{error}.") from None
        raise Unsafe("Its layout is such that the edit would change something else.")


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(value, list) and isinstance(key, int):
            value = value[key] if key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _without(data: Any, keys: Keys) -> Any:
    """A copy of the data that lacks the value at the end of these keys."""
    changed = copy.deepcopy(data)
    del _at(changed, keys[:-1])[keys[-1]]
    return changed
