"""Giving an old project the path that it has now."""

import os
import re
from collections.abc import Iterable


class Remapping:
    """A function from a project's path in the source to its path on this machine."""

    def __init__(self, options: Iterable[str] = ()) -> None:
        """Each option is OLD=NEW. Raises `ValueError` for one that is not."""
        self._moves: list[tuple[str, str]] = []
        self._used: set[str] = set()
        for option in options:
            old, _, new = option.partition("=")
            if not (_steps(old) and new):
                raise ValueError("--remap takes OLD=NEW, such as /home/old/code=~/code.")
            self._moves.append((old, new))
        # Where two apply, the one that names the deeper folder wins.
        self._moves.sort(key=lambda move: len(_steps(move[0])), reverse=True)

    def __call__(self, path: str) -> str:
        """Letter case is ignored, as agents spell a Windows path either way."""
        steps = _steps(path)
        for old, new in self._moves:
            start = _steps(old.lower())
            if [step.lower() for step in steps[: len(start)]] == start:
                self._used.add(old)
                return "/".join([_absolute(new), *steps[len(start) :]])
        return path

    def unused(self) -> list[str]:
        """The old folders under which no project has been found."""
        return [old for old, _ in self._moves if old not in self._used]


def _absolute(path: str) -> str:
    on_windows = re.match(r"[A-Za-z]:[\\/]|\\\\", path)
    return path if on_windows else os.path.abspath(os.path.expanduser(path))


def _steps(path: str) -> list[str]:
    return [step for step in re.split(r"[\\/]+", path) if step]
