"""Who is calling, and so which project and which lane a `workspace_path` stands for."""

import getpass
import os
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from journal.store import Store
from server.arguments.screening import well_formed
from server.callers import remotes, workspace
from server.callers.workspace import Workspace
from server.refusal import Invalid

USER_VARIABLE, PROJECT_VARIABLE = "REASONING_USER", "REASONING_PROJECT"
_NAME = re.compile(r"\w[\w .@+~/-]*")


@dataclass(frozen=True)
class Identity:
    locate: Callable[[str], Workspace] = workspace.resolve
    user: str = ""
    """Empty on a personal store, where there is only one."""


def on(store: Store) -> Identity:
    """Of this process. Every server, command and hook that uses the store takes it from here."""
    if not store.shared:
        return Identity()
    user = well_formed(os.environ.get(USER_VARIABLE) or f"{_login()}@{machine()}")
    return _identity(user, partial(_here, named=well_formed(os.environ.get(PROJECT_VARIABLE, ""))))


def remote(user: str) -> Identity:
    """Of a caller whose files are not ours, so that its paths are only text."""
    return _identity(user, workspace.as_text)


def machine() -> str:
    # macOS changes the domain with the network.
    return platform.node().partition(".")[0] or "unknown"


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number with no name.
        return "unknown"


def _identity(user: str, locate_path: Callable[[str], Workspace]) -> Identity:
    def locate(given: str) -> Workspace:
        try:
            place = locate_path(given)
        except Invalid:
            if not (name := _project_name(given)):
                raise
            place = Workspace(name, name)
        return replace(place, owner=user)

    return Identity(locate, user)


def _project_name(given: str) -> str | None:
    if "\0" in given:
        return None
    return remotes.canonical(given) or (
        given.lower().rstrip("/") if _NAME.fullmatch(given) else None
    )


def _here(given: str, named: str) -> Workspace:
    place = workspace.resolve(given)
    name = remotes.canonical(named) or named.lower()
    if not name and (git_folder := workspace.git_folder(place)):
        name = remotes.name_in(git_folder) or ""
    return replace(place, project_path=name, known_before_as=place.project_path) if name else place
