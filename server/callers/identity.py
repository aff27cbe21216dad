"""Who is calling, and so which project and which lane a `workspace_path` stands for."""

import os
from dataclasses import dataclass
from functools import lru_cache

from journal import known_logs
from journal.store import Store
from projections.learnings import privacy
from projections.state import State
from server.callers.locating import Locator
from server.callers.workspace import Workspace

USER_VARIABLE, PROJECT_VARIABLE = "REASONING_USER", "REASONING_PROJECT"


@dataclass(frozen=True)
class Identity:
    user: str = ""
    """Empty on a personal store, where there is only one."""
    local: bool = True
    project_name: str = ""

    def locate(self, given: str, state: State, *, quick: bool = False) -> Workspace:
        """May run git, so call it outside the lock. Raises `Invalid`.

        `quick` is for a hook that only looks whether it has anything to say.
        """
        return Locator(state, self.user, self.local, self.project_name, quick).locate(given)

    def names(self, state: State) -> tuple[str, ...]:
        """The names under which this log can have the caller's private learnings.

        A log can be copied from a personal store, whose owner has no name, to a shared one and
        back. They stay that person's either way.
        """
        if not (self.local and privacy.has_users_besides(state, self.user)):
            return (self.user,)
        if not self.user:
            return "", _own_name()
        had_it = privacy.has_marked_any(state, "") and _began_here(state)
        return (self.user, "") if had_it else (self.user,)


def on(store: Store) -> Identity:
    """Of this process. Every server, command and hook that uses the store takes it from here."""
    name = _storable(os.environ.get(PROJECT_VARIABLE, "")).strip()
    if not store.shared:
        return Identity(project_name=name)
    return Identity(_own_name(), project_name=name)


def _own_name() -> str:
    return _storable(os.environ.get(USER_VARIABLE) or f"{_login()}@{machine()}")


@lru_cache(maxsize=1)
def _began_here(state: State) -> bool:
    return state.has_event(1) and known_logs.began_here(state.event(1).hash)


def remote(user: str) -> Identity:
    """Of a caller whose files are not ours, so that its paths are only text."""
    return Identity(user, local=False)


def machine() -> str:
    import platform

    # macOS changes the domain with the network.
    return platform.node().partition(".")[0] or "unknown"


def _storable(text: str) -> str:
    if text.isascii():
        return text
    from server.arguments.screening import well_formed  # Slow to load, for a hook.

    return well_formed(text)


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number with no name.
        return "unknown"
