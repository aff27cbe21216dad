"""What git says a repository is: its given name, its remote, its first commit, its parent.

A usual repository costs one run of git. A server keeps each answer until its files change.
"""

import os
import re
import time
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from server.callers import folders, remotes
from server.callers.folders import Folder
from server.callers.workspace import storable
from server.checkout.git import Git

_KEYS = r"^(core\.(bare|worktree)|journal\.(project|hooks)|remote\..*\.url|url\..*\.insteadof)$"
_SECTION = re.compile(r'\[\s*(\w+)(?:\s+"(.*)")?\s*\]')
_SETTING = re.compile(r'(\w+)\s*=\s*"?([^"#;]*)')
_CONFIG_BYTES = 1024 * 1024
_CONFIG_SECONDS = 2.0
_KEPT_ANSWERS = 256
_KEPT_SECONDS = 60
_CLONES_FOLLOWED = 4


class Names(NamedTuple):
    """What a repository is called. It has at most one of `given` and `remote`."""

    source: Folder
    """Where to ask for the first commit: for a clone of a checkout on this machine, that one."""
    given: str = ""
    """The name that a person gave it, in `journal.project`."""
    remote: str = ""
    remote_missing: bool = False
    """Its remote is a folder that is not there now."""


class _Config(NamedTuple):
    given: str
    """`journal.project`."""
    remote: str
    """`origin`, else the first."""
    url: str
    """As git would fetch from it."""
    last_url: str
    """As written. It differs if the remote has several, or `insteadOf` rewrites it."""
    worktree: str
    hooks: str = ""
    """`journal.hooks`, from any of git's files."""


def names(folder: Folder, *, ask_git: bool = True) -> Names:
    """The repository's given name or its remote. A clone of a local checkout has that one's.

    Without `ask_git` this reads the config itself. That misses includes and `insteadOf`, but shows
    whether a known name still stands.
    """
    for _ in range(_CLONES_FOLLOWED):
        config = config_of(folder) if ask_git else _config_from(_read_without_git(folder))
        if config.given:
            return Names(folder, given=remotes.given_name(storable(config.given)))
        local = remotes.local_path(config.url)
        if not local:
            return Names(folder, remote=remotes.canonical(storable(config.url)) or "")
        if remotes.on_the_network(local):
            return Names(folder, remote="file:" + storable(local).replace("\\", "/").lower())
        path = os.path.realpath(os.path.join(folder.main, os.path.expanduser(local)))
        top = os.path.dirname(path) if os.path.basename(path) == ".git" else path
        source = folders.around(top)
        if source is None or source.checkout != top:
            for bare_repository in (path, f"{path}.git"):
                if os.path.isdir(bare_repository):
                    return Names(folder, remote=f"file://{storable(bare_repository)}")
            return Names(folder, remote_missing=True)
        folder = source
    return Names(folder)


def first_commit(folder: Folder, seconds: float) -> str:
    """The id of the first commit. Empty if there is none yet, or a shallow clone lacks it.

    It is slow in a long history.
    """
    if os.path.exists(os.path.join(folder.git, "shallow")):
        return ""
    # Each commit, reset and checkout makes a lock file in one of these folders.
    stamp = _stamp(folder.git, os.path.join(folder.git, "refs", "heads"))
    return _first_commit(folder, stamp, seconds)


def parent(folder: Folder) -> Folder | None:
    """The checkout that has this one, or its main checkout, as a submodule."""
    has_own_git_folder = folder.git == os.path.join(folder.main, ".git")
    worktree = "" if has_own_git_folder else config_of(folder).worktree
    top = os.path.realpath(os.path.join(folder.git, worktree)) if worktree else folder.main
    above = folders.around(os.path.dirname(top))
    if above is None or above.checkout == top or above.git == folder.git:
        return None
    gitmodules = os.path.join(above.checkout, ".gitmodules")
    if not os.path.isfile(gitmodules):
        return None
    # Git keeps a submodule's repository inside its parent's, unless it was there before.
    if worktree and folder.git.startswith(os.path.join(above.git, "")):
        return above
    path = os.path.relpath(top, above.checkout).replace(os.sep, "/")
    return above if path in _submodules(above.checkout, _stamp(gitmodules)) else None


def _stamp(*paths: str) -> tuple[object, ...]:
    """A value that changes whenever one of these files does. It keys the caches here."""
    stamps: list[object] = []
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)
            stamps.append((path, stat.st_ino, stat.st_mtime_ns, stat.st_size))
    return tuple(stamps)


def config_of(folder: Folder) -> _Config:
    """The settings that we use from the repository's config. May run git."""
    files = _stamp(os.path.join(folder.git, "config"), os.path.expanduser("~/.gitconfig"))
    # The clock stands in for the files that these two include.
    return _read_config(folder, (files, time.monotonic() // _KEPT_SECONDS))


@lru_cache(_KEPT_ANSWERS)
def _read_config(folder: Folder, stamp: object) -> _Config:
    git = Git(folder.checkout, _CONFIG_SECONDS)
    output = git.text("config --get-regexp", "-z", "--show-scope", _KEYS) or ""
    words = output.split("\0")  # Each setting is its scope, and then "KEY\nVALUE".
    everywhere, local = [], []
    for scope, setting in zip(words[::2], words[1::2], strict=False):
        key, _, value = setting.partition("\n")
        everywhere.append((key, value))
        if scope == "local":
            local.append((key, value))
    config = _config_from(local or _read_without_git(folder))
    config = config._replace(hooks=dict(everywhere).get("journal.hooks", config.hooks))
    rewritten_starts = tuple(value for key, value in everywhere if key.endswith(".insteadof"))
    if config.url.startswith(rewritten_starts):
        return config._replace(url=git.text("remote get-url", names=[config.remote]) or config.url)
    return config


def _config_from(settings: list[tuple[str, str]]) -> _Config:
    urls = [(key, url) for key, url in settings if re.fullmatch(r"remote\..*\.url", key) and url]
    origins = [(key, url) for key, url in urls if key == "remote.origin.url"]
    key, url = next(iter(origins or urls), ("", ""))
    last = dict(settings)
    return _Config(
        given=last.get("journal.project", "").strip(),
        remote=key.removeprefix("remote.").removesuffix(".url"),
        url=url,
        last_url=last.get(key, ""),
        worktree=last.get("core.worktree", ""),
        hooks=last.get("journal.hooks", ""),
    )


def _read_without_git(folder: Folder) -> list[tuple[str, str]]:
    """The plain settings of a config, for when git is missing or distrusts the folder's owner."""
    path = os.path.join(folder.git, "config")
    settings = []
    section = ""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                for line in map(str.strip, file.readlines(_CONFIG_BYTES)):
                    if heading := _SECTION.match(line):
                        section = ".".join(filter(None, (heading[1].lower(), heading[2])))
                    elif setting := _SETTING.match(line.replace("\0", "")):
                        settings.append((f"{section}.{setting[1].lower()}", setting[2].strip()))
    return settings


@lru_cache(_KEPT_ANSWERS)
def _first_commit(folder: Folder, stamp: object, seconds: float) -> str:
    git = Git(folder.checkout, seconds)
    heads = ["main-worktree/HEAD"]  # So that all worktrees agree.
    if folder.main != folder.checkout:
        heads.append("HEAD")
    for head in heads:
        # Merging in another history leaves the first parents alone.
        if commit := git.text("rev-list", "--max-parents=0", "--first-parent", head, "--"):
            return commit
    return ""


@lru_cache(_KEPT_ANSWERS)
def _submodules(checkout: str, stamp: object) -> list[str]:
    """The paths that the checkout's .gitmodules lists."""
    options = ("-z", "--file", ".gitmodules", r"^submodule\..*\.path$")
    rows = Git(checkout, _CONFIG_SECONDS).text("config --get-regexp", *options) or ""
    return [row.partition("\n")[2] for row in rows.split("\0")]


def commit_name(names: Names, seconds: float) -> str:
    """The name of a repository that is known by its first commit. Empty if it has none.

    No path, remote or given name can be spelled so.
    """
    commit = first_commit(names.source, seconds)
    return f"Commit {commit}" if commit else ""
