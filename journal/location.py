"""Where the store and the user's settings are. It loads nothing, so a silent hook can use it."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

VARIABLE = "REASONING_STORAGE"
DEFAULT = "~/.reasoning_storage"


def chosen(location: "str | os.PathLike[str] | None") -> str:
    """The store that is meant: `location`, else the one in the variable, else the default.

    The working directory is never a default: clients start servers in `/`, and a cloned
    repository must not be able to plant memories.
    """
    return os.fspath(location or os.environ.get(VARIABLE) or DEFAULT)


def state_folder() -> "Path":
    """The user's folder for what must not travel with a store: keys, trust and consent."""
    from platformdirs import user_state_path

    return user_state_path("reasoning-journal", appauthor=False)
