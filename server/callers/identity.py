"""Who is calling, and so which project and which lane a `workspace_path` stands for."""

import os
from dataclasses import dataclass

from journal.store import Store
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

        From here on, the state answers for this user.

        `quick` is for a hook that only looks whether it has anything to say.
        """
        state.reader = self.user
        return Locator(state, self.user, self.local, self.project_name, quick).locate(given)


def on(store: Store) -> Identity:
    """Of this process. Every server, command and hook that uses the store takes it from here."""
    name = _storable(os.environ.get(PROJECT_VARIABLE, "")).strip()
    if not store.shared:
        return Identity(project_name=name)
    user = _storable(os.environ.get(USER_VARIABLE) or f"{_login()}@{machine()}")
    return Identity(user, project_name=name)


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
