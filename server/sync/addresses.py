"""From what a person types as a target to where that is."""

import os
import re
from pathlib import Path

from server.callers import remotes
from server.checkout.git import program
from server.refusal import excerpt
from server.sync import git_runner
from server.sync.installation import SyncError
from server.sync.shares import Address

_CREDENTIALS = re.compile(r"(?<=://).*@")
_HELPERS_THAT_RUN = re.compile("(?i)(?:ext|fd)::")


def resolve(given: str, root: str) -> Address:
    """A remote of the checkout at `root`, a URL or a folder. It is fixed now, so that changing a
    remote later cannot send learnings somewhere else."""
    _check(given)
    if url := _remote(root, given):
        url, push = (_absolute(each, root) for each in (url, _remote(root, given, "--push") or url))
        return Address("git", url, label(url), given, "" if push == url else push)
    if given.startswith("file://") or remotes.local_path(given) is None:
        return Address("git", given, label(given))
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects"):
        return Address("git", str(path), str(path))
    spelled_as_a_path = re.search(r"[/\\]", given) and not given.rstrip("/\\").endswith(".git")
    new = spelled_as_a_path and not os.path.lexists(path) and os.path.isdir(path.parent)
    if os.path.isdir(path) or new:
        return Address("folder", str(path), str(path))
    raise SyncError(
        f"“{excerpt(label(given), 200)}” is no remote of this checkout, git URL or folder. "
        "`git remote` lists the remotes; make a folder or a repository first."
    )


def checkout_around(address: Address) -> str:
    """The working tree that a folder lies in, if any. One at the home folder does not count."""
    path, home = Path(address.place), Path(os.path.expanduser("~"))
    around = (path, *path.parents) if address.kind == "folder" else ()
    return next((str(e) for e in around if e != home and os.path.exists(e / ".git")), "")


def _check(given: str) -> None:
    if not given.strip() or given.startswith("-") or not given.isprintable():
        raise SyncError("A target is a remote's name, a git URL or a folder. Give one of those.")
    if _HELPERS_THAT_RUN.match(given):
        raise SyncError("An ext:: or fd:: URL is a command. Give an SSH or HTTPS URL, or a folder.")


def _remote(root: str, name: str, *options: str) -> str:
    if not (root and program()):
        return ""
    done = git_runner.run(["-C", root, "remote", "get-url", *options, "--", name])
    return done.text if done.ok else ""


def remotes_of(root: str) -> list[str]:
    """Where the checkout fetches from and pushes to."""
    done = git_runner.run(["-C", root, "remote", "--verbose"]) if program() else None
    urls = re.findall(r"(?m)^\S+\t(.+) \(\w+\)", done.text) if done and done.ok else []
    return [_absolute(url, root) for url in urls if not _HELPERS_THAT_RUN.match(url)]


def _absolute(url: str, root: str) -> str:
    _check(url)
    if url.startswith("file://") or remotes.local_path(url) is None:
        return url
    return os.path.abspath(os.path.join(root, os.path.expanduser(url)))


def label(url: str) -> str:
    return _CREDENTIALS.sub("", url).partition("?")[0]
