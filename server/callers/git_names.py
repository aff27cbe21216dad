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
_KEPT, _KEPT_SECONDS = 256, 60
_CLONES_FOLLOWED = 4


class Names(NamedTuple):
    source: Folder
    """Where to ask for the first commit: for a clone of a checkout on this machine, that one."""
    given: str = ""
    remote: str = ""
    remote_missing: bool = False
    """Its remote is a folder that is not there now."""


class _Config(NamedTuple):
    given: str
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
    """Without git it misses includes and `insteadOf`, but shows whether a known name stands."""
    for _ in range(_CLONES_FOLLOWED):
        config = config_of(folder) if ask_git else _parsed(_unaided(folder))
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
            bare = next(filter(os.path.isdir, (path, f"{path}.git")), "")
            remote = f"file://{storable(bare)}" if bare else ""
            return Names(folder, remote=remote, remote_missing=not bare)
        folder = source
    return Names(folder)


def first_commit(folder: Folder, seconds: float) -> str:
    """Empty if there is none yet, or a shallow clone lacks it. Slow in a long history."""
    if os.path.exists(os.path.join(folder.git, "shallow")):
        return ""
    # Each commit, reset and checkout makes a lock file in one of these folders.
    stamp = _stamp(folder.git, os.path.join(folder.git, "refs", "heads"))
    return _first_commit(folder, stamp, seconds)


def parent(folder: Folder) -> Folder | None:
    """The checkout that has this one, or its main checkout, as a submodule."""
    inside = folder.git == os.path.join(folder.main, ".git")
    worktree = "" if inside else config_of(folder).worktree
    top = os.path.realpath(os.path.join(folder.git, worktree)) if worktree else folder.main
    above = folders.around(os.path.dirname(top))
    if above is None or above.checkout == top or above.git == folder.git:
        return None
    listing = os.path.join(above.checkout, ".gitmodules")
    if not os.path.isfile(listing):
        return None
    # Git keeps a submodule's repository inside its parent's, unless it was there before.
    if worktree and folder.git.startswith(os.path.join(above.git, "")):
        return above
    path = os.path.relpath(top, above.checkout).replace(os.sep, "/")
    return above if path in _submodules(above.checkout, _stamp(listing)) else None


def _stamp(*paths: str) -> tuple[object, ...]:
    """Differs once one of the files has changed."""
    found: list[object] = []
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)
            found.append((path, stat.st_ino, stat.st_mtime_ns, stat.st_size))
    return tuple(found)


def config_of(folder: Folder) -> _Config:
    files = _stamp(os.path.join(folder.git, "config"), os.path.expanduser("~/.gitconfig"))
    # The clock stands in for the files that these two include.
    return _read_config(folder, (files, time.monotonic() // _KEPT_SECONDS))


@lru_cache(_KEPT)
def _read_config(folder: Folder, stamp: object) -> _Config:
    git = Git(folder.checkout, _CONFIG_SECONDS)
    words = (git.text("config --get-regexp", "-z", "--show-scope", _KEYS) or "").split("\0")
    rows = [
        (scope, *row.partition("\n")[::2])
        for scope, row in zip(words[::2], words[1::2], strict=False)
    ]
    config = _parsed([(k, v) for scope, k, v in rows if scope == "local"] or _unaided(folder))
    config = config._replace(hooks={k: v for _, k, v in rows}.get("journal.hooks", config.hooks))
    if any(key.endswith(".insteadof") and config.url.startswith(start) for _, key, start in rows):
        return config._replace(url=git.text("remote get-url", names=[config.remote]) or config.url)
    return config


def _parsed(settings: list[tuple[str, str]]) -> _Config:
    urls = [(key, url) for key, url in settings if re.fullmatch(r"remote\..*\.url", key) and url]
    key, url = min(urls, key=lambda each: each[0] != "remote.origin.url", default=("", ""))
    last = dict(settings)
    return _Config(
        given=last.get("journal.project", "").strip(),
        remote=key.removeprefix("remote.").removesuffix(".url"),
        url=url,
        last_url=last.get(key, ""),
        worktree=last.get("core.worktree", ""),
        hooks=last.get("journal.hooks", ""),
    )


def _unaided(folder: Folder) -> list[tuple[str, str]]:
    """The plain settings of a config, for when git is missing or distrusts the folder's owner."""
    path = os.path.join(folder.git, "config")
    found, section = [], ""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                for line in map(str.strip, file.readlines(_CONFIG_BYTES)):
                    if head := _SECTION.match(line):
                        section = ".".join(filter(None, (head[1].lower(), head[2])))
                    elif setting := _SETTING.match(line.replace("\0", "")):
                        found.append((f"{section}.{setting[1].lower()}", setting[2].strip()))
    return found


@lru_cache(_KEPT)
def _first_commit(folder: Folder, stamp: object, seconds: float) -> str:
    git = Git(folder.checkout, seconds)
    # All worktrees go by the main one. Merging in another history leaves the first parents alone.
    for head in ("main-worktree/HEAD", "HEAD")[: 1 if folder.main == folder.checkout else 2]:
        if found := git.text("rev-list", "--max-parents=0", "--first-parent", head, "--"):
            return found
    return ""


@lru_cache(_KEPT)
def _submodules(checkout: str, stamp: object) -> list[str]:
    options = ("-z", "--file", ".gitmodules", r"^submodule\..*\.path$")
    rows = Git(checkout, _CONFIG_SECONDS).text("config --get-regexp", *options) or ""
    return [row.partition("\n")[2] for row in rows.split("\0")]


def commit_name(names: Names, seconds: float) -> str:
    """No path, remote or given name can be spelled so."""
    commit = first_commit(names.source, seconds)
    return f"Commit {commit}" if commit else ""
