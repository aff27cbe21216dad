"""Where the user wants nothing said or recorded unasked, and no conversation read."""

import os

VARIABLE = "REASONING_HOOKS"
_OFF = ("off", "false", "no", "0")


def is_off_everywhere() -> bool:
    """Whether the environment's variable turns hooks and `journal learn` off."""
    return os.environ.get(VARIABLE, "").strip().lower() in _OFF


def is_off(path: str) -> bool:
    """Whether `journal.hooks` is false in the repository around a path. May run git."""
    from server.callers import folders, git_names  # A silent hook does not wait for these.

    folder = folders.find(path)
    return bool(folder and folder.git and git_names.config_of(folder).hooks.lower() in _OFF)
