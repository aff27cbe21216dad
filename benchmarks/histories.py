"""A scratch clone of a real repository, to move through its history."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


def git(folder: Path, *words: str) -> str:
    output = subprocess.check_output(["git", *_IDENTITY, "-C", str(folder), *words])
    return output.decode(errors="replace")


@contextmanager
def cloned(repository: Path) -> Iterator[tuple[Path, list[str]]]:
    """The clone, and the commits of its main line, oldest first."""
    with tempfile.TemporaryDirectory(prefix="journal-history-") as scratch:
        clone = Path(scratch).resolve() / "clone"
        git(Path(), "clone", "--quiet", "--shared", str(repository), str(clone))
        yield clone, git(clone, "rev-list", "--first-parent", "--reverse", "HEAD").split()
