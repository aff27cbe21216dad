"""Giving an old project the path that it has now."""

import os
import re
from dataclasses import dataclass, field

import typer


def _absolute(path: str) -> str:
    on_windows = re.match(r"[A-Za-z]:[\\/]|\\\\", path)
    return path if on_windows else os.path.abspath(os.path.expanduser(path))


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[\\/]+", path) if part]


@dataclass
class Remapping:
    pairs: list[tuple[str, str]]
    used: set[str] = field(default_factory=set)

    @classmethod
    def parse(cls, given: list[str]) -> "Remapping":
        pairs = [(old, new) for old, _, new in (each.partition("=") for each in given)]
        if not all(_parts(old) and new for old, new in pairs):
            raise typer.BadParameter("--remap takes OLD=NEW, such as /home/old/code=~/code.")
        return cls(sorted(pairs, key=lambda pair: -len(_parts(pair[0]))))

    def __call__(self, path: str) -> str:
        """Letter case is ignored, as agents spell a Windows path either way."""
        for old, new in self.pairs:
            start, parts = _parts(old.lower()), _parts(path)
            if [part.lower() for part in parts[: len(start)]] == start:
                self.used.add(old)
                return "/".join([_absolute(new), *parts[len(start) :]])
        return path

    def unused(self) -> list[str]:
        return [old for old, _ in self.pairs if old not in self.used]
