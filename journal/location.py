"""Which store is meant. It loads nothing, so a silent hook can use it."""

import os

VARIABLE = "REASONING_STORAGE"
DEFAULT = "~/.reasoning_storage"


def chosen(location: "str | os.PathLike[str] | None") -> str:
    """The working directory is never a default: clients start servers in `/`, and a cloned
    repository must not be able to plant memories."""
    return os.fspath(location or os.environ.get(VARIABLE) or DEFAULT)
