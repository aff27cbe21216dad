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
    """A caller: a user, and what settles which project their paths mean."""

    user: str = ""
    """Empty on a personal store, where there is only one."""
    local: bool = True
    """Whether the caller's files are on this machine."""
    project_name: str = ""
    """The project of every folder, if the environment names one."""

    def locate(self, workspace_path: str, state: State, *, quick: bool = False) -> Workspace:
        """The project and checkout that a `workspace_path` stands for. Raises `Invalid`.

        It may run git, so call it outside the lock. `quick` is for a hook that only looks whether
        it has anything to say.
        """
        return Locator(state, self.user, self.local, self.project_name, quick).locate(
            workspace_path
        )

    def names(self, state: State) -> tuple[str, ...]:
        """The names under which this log can have the caller's private learnings.

        A log can be copied from a personal store, whose owner has no name, to a shared one and
        back. They stay that person's either way.
        """
        if not (self.local and privacy.has_users_besides(state, self.user)):
            return (self.user,)
        if not self.user:
            return "", _own_name()
        was_their_personal_log = privacy.has_marked_any(state, "") and _began_here(state)
        return (self.user, "") if was_their_personal_log else (self.user,)


def on(store: Store) -> Identity:
    """This process's identity on the store, for every server, command and hook."""
    name = _well_formed(os.environ.get(PROJECT_VARIABLE, "")).strip()
    if not store.shared:
        return Identity(project_name=name)
    return Identity(_own_name(), project_name=name)


def _own_name() -> str:
    """This user's name on a shared log: `login@machine`, unless the variable gives another."""
    return _well_formed(os.environ.get(USER_VARIABLE) or f"{_login()}@{machine()}")


@lru_cache(maxsize=1)
def _began_here(state: State) -> bool:
    """Whether this log was once this user's personal one."""
    return state.has_event(1) and known_logs.began_here(state.event(1).hash)


def remote(user: str) -> Identity:
    """The identity of a caller whose files are not ours, so that its paths are only text."""
    return Identity(user, local=False)


def machine() -> str:
    import platform

    # macOS changes the domain with the network.
    return platform.node().partition(".")[0] or "unknown"


def _well_formed(text: str) -> str:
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
