"""A checkout's status: its commit, its branch, and the files that differ from them."""

from dataclasses import dataclass, field

from journal.code.records import Code
from server.checkout.git import Git, decoded

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10}
"""In `git status --porcelain=v2`, for a changed file and for an unmerged one."""


@dataclass
class GitStatus:
    commit: str | None = None
    """None before the first commit."""
    branch: str | None = None
    tracked: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)


def status(git: Git) -> GitStatus | None:
    from concurrent.futures import ThreadPoolExecutor

    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    # Each half looks at every file, so they run side by side.
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(git.run, "ls-files", "-z", "--others", "--exclude-standard")
        output, others = git.run("status", *options, "--untracked-files=no"), listing.result()
    if output is None or others is None:
        return None
    # What ends in a slash is a repository of its own.
    untracked = [path for path in decoded(others).split("\0")[:-1] if not path.endswith("/")]
    now = GitStatus(untracked=untracked)
    for entry in decoded(output).split("\0"):
        kind, _, rest = entry.partition(" ")
        key, _, value = rest.partition(" ")
        if kind == "#" and key == "branch.oid" and value != "(initial)":
            now.commit = value
        elif kind == "#" and key == "branch.head" and value != "(detached)":
            now.branch = value
        elif kind in _FIELDS_BEFORE_PATH:
            now.tracked.append(entry.split(" ", _FIELDS_BEFORE_PATH[kind])[-1])
    return now


def head(git: Git) -> Code | None:
    """The commit and branch alone, which costs the same in a checkout of any size."""
    both = git.text("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
    if both is None:
        unborn = git.text("symbolic-ref --quiet", "--short", "HEAD")
        return Code(branch=unborn) if unborn else None
    commit, ref, *_ = both.split("\n")
    return Code(commit, ref.removeprefix("refs/heads/") if ref.startswith("refs/") else None)
