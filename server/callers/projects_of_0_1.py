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


def as_spelled(path: str, place: Workspace) -> str | None:
    """0.1.0's project for an unusual spelling of a Windows path, each of which had its own."""
    is_usual = workspace.usual_spelling(path, git_bash=True) == path
    if is_usual or not WINDOWS_PATH.match(place.checkout_path):
        return None
    normalise = ntpath.normpath if WINDOWS_PATH.match(path) else posixpath.normpath
    return digest(normalise(path))


def of_missing_subfolder(path: str) -> list[str]:
    """0.1.0's project for a subfolder that is not there, which had its own. Empty otherwise."""
    return [workspace.as_text(path).project] if path and not os.path.exists(path) else []


def on_a_shared_log(folder: Folder) -> str:
    """0.1.0's project for this folder on a shared log: its given name or last URL, as written."""
    config = git_names.config_of(folder)
    if name := storable(config.given):
        return digest(remotes.host_and_path(name) or name.lower())
    url = storable(config.last_url)
    return digest(remotes.host_and_path(f"file://{url}" if url.startswith("/") else url) or "")


def at_other_paths(state: State, name: str, by: KnownBy) -> Iterator[str]:
    """0.1.0's projects for the other clones of the repository with this name.

    On a personal store a project was its path, so each clone had its own.
    """
    deadline = time.monotonic() + _SEARCH_SECONDS
    for project in projects.never_seen(state):
        if time.monotonic() > deadline:
            break
        path = projects.name_of(state, project)
        if digest(path) == project and _name_at(path, by) == name:
            yield project


def _name_at(path: str, by: KnownBy) -> str:
    """The name of the repository whose main checkout is at this path. Empty if there is none."""
    folder = None if remotes.on_the_network(path) else folders.find(path)
    if not folder or folder.checkout != path or not folders.clone_mark(folder):
        return ""
    names = git_names.names(folder, ask_git=False)
    if names.given or names.remote or by != "commit":
        return names.given or names.remote
    return git_names.commit_name(names, _FIRST_COMMIT_SECONDS)
