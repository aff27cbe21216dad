"""The projects under which 0.1.0 stored learnings, so that today's projects can inherit them."""

import ntpath
import os
import posixpath
import time
from collections.abc import Iterator

from journal.facts.projects import KnownBy
from projections import projects
from projections.state import State
from server.callers import folders, git_names, remotes, workspace
from server.callers.folders import Folder
from server.callers.workspace import WINDOWS_PATH, Workspace, digest, storable

_SEARCH_SECONDS, _FIRST_COMMIT_SECONDS = 2.0, 0.25


def as_spelled(given: str, place: Workspace) -> str | None:
    """Each spelling of a path on Windows was a project of its own."""
    is_usual = workspace.usual_spelling(given, git_bash=True) == given
    if is_usual or not WINDOWS_PATH.match(place.checkout_path):
        return None
    return digest((ntpath if WINDOWS_PATH.match(given) else posixpath).normpath(given))


def of_missing_subfolder(given: str) -> list[str]:
    """A subfolder that was not there was a project of its own."""
    return [workspace.as_text(given).project] if given and not os.path.exists(given) else []


def on_a_shared_log(folder: Folder) -> str:
    """There, a project was its given name or its last remote's URL, as written."""
    config = git_names.config_of(folder)
    if given := storable(config.given):
        return digest(remotes.host_and_path(given) or given.lower())
    url = storable(config.last_url)
    return digest(remotes.host_and_path(f"file://{url}" if url.startswith("/") else url) or "")


def at_other_paths(state: State, name: str, by: KnownBy) -> Iterator[str]:
    """On a personal store a project was its path, so each clone of a repository had its own."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    for project in projects.never_seen(state):
        if time.monotonic() > deadline:
            break
        path = projects.name_of(state, project)
        if digest(path) == project and _name_at(path, by) == name:
            yield project


def _name_at(path: str, by: KnownBy) -> str:
    """Of the repository whose main checkout is at this path, if there is one."""
    folder = None if remotes.on_the_network(path) else folders.find(path)
    if not folder or folder.checkout != path or not folders.clone_mark(folder):
        return ""
    names = git_names.names(folder, ask_git=False)
    if names.given or names.remote or by != "commit":
        return names.given or names.remote
    return git_names.commit_name(names, _FIRST_COMMIT_SECONDS)
