"""Keeping the target of `sync add --mine` apart from whatever other people can read."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from journal.feeds.entries import MINE
from projections import projects
from projections.state import State, text_in
from server.callers import remotes
from server.callers.workspace import digest
from server.sync import addresses, shares
from server.sync.installation import SyncError
from server.sync.shares import Address, Share
from server.sync.target import Target

_CHOOSE_ANOTHER = "Use a folder or a private repository that is for this alone."
_CHECKOUTS_ASKED = 200
_CLOCK_SLACK = timedelta(seconds=2)
"""Some file systems round their times."""


def check_against_shares(share: Share) -> None:
    """Raise unless this installation uses the target only for the same kind of share."""
    others = (other for other in shares.listed(None) if other.is_mine != share.is_mine)
    if any(_overlap(share.address, other.address) for other in others):
        raise _used_otherwise(share)


def check_against_feeds(share: Share, target: Target) -> None:
    """Raise if someone has published the other kind of feed there."""
    if any((project == MINE) != share.is_mine for project in target.projects()):
        raise _used_otherwise(share)


def _used_otherwise(share: Share) -> SyncError:
    label = share.address.label
    if share.is_mine:
        return SyncError(f"{label} is used for a team, who could read it all. {_CHOOSE_ANOTHER}")
    return SyncError(
        f"{label} holds someone's private learnings, through `sync add --mine`, and a team could "
        "read those. Use another target."
    )


def check_against_projects(state: State, share: Share) -> None:
    """Raise if the target is the remote by which a project is known, or lies in a checkout."""
    address = share.address
    name = remotes.canonical(address.place) if address.kind == "git" else None
    if address.remote or (name and projects.is_known(state, digest(name))):
        raise _a_projects_remote(address)
    if checkout := addresses.checkout_around(address):
        raise SyncError(
            f"{address.label} lies in the checkout {checkout}, from where it could be committed. "
            f"{_CHOOSE_ANOTHER}"
        )


def check_against_checkouts(state: State, share: Share, here: str) -> None:
    """Raise if any checkout that the log knows, or the one at `here`, has it as a remote.

    Git is asked only about those whose settings have changed since the last sync.
    """
    if share.address.kind != "git":
        return
    bodies = (state.event(seq).body for seq, _ in projects.sightings(state)[::-1])
    roots = dict.fromkeys([here, *(text_in(body, "project") for body in bodies)])
    checkouts = [root for root in roots if root and _may_have_new_remotes(root, share.synced)]
    for root in checkouts[:_CHECKOUTS_ASKED]:
        if _place_of(share.address.place) in map(_place_of, addresses.remotes_of(root)):
            raise _a_projects_remote(share.address)


def _may_have_new_remotes(root: str, since: str | None) -> bool:
    git = Path(root, ".git")
    with suppress(OSError):
        changed = datetime.fromtimestamp((git / "config").stat().st_mtime, UTC)
        return not since or changed >= datetime.fromisoformat(since) - _CLOCK_SLACK
    return os.path.exists(git)  # A worktree or a submodule keeps its settings elsewhere.


def _a_projects_remote(address: Address) -> SyncError:
    return SyncError(
        f"{address.label} is a project's remote, which others may read. {_CHOOSE_ANOTHER}"
    )


def _overlap(one: Address, other: Address) -> bool:
    """Whether they are the same repository, or one folder lies in the other."""
    first, second = Path(_place_of(one.place)), Path(_place_of(other.place))
    return first.is_relative_to(second) or second.is_relative_to(first)


def _place_of(url: str) -> str:
    """One spelling for all the ways to name a repository or a folder."""
    if (path := remotes.local_path(url)) is not None:
        return os.path.realpath(path)
    return remotes.canonical(url) or url
