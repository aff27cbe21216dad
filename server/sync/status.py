"""What is shared, with whom, and what is waiting. No target is asked, and nothing changes."""

from contextlib import closing

import msgspec

from journal.store import Store
from projections import projects
from projections.state import State
from projections.systems import sync
from server.sync import installation, shares
from server.sync.own_feed import OwnFeed
from server.sync.session import SyncSession
from server.sync.shares import Seen, Share


class Checkpoint(msgspec.Struct, frozen=True):
    """As `journal verify --checkpoint` takes one."""

    seq: int
    hash: str


class Writer(msgspec.Struct, frozen=True):
    name: str | None
    key: str
    feed: str
    state: str
    learnings: int
    checkpoint: Checkpoint | None


class Shared(msgspec.Struct, frozen=True):
    project: str
    target: str
    kind: str
    auto: bool
    synced: str | None
    waiting: dict[str, int]
    writers: list[Writer]
    unknown_writers: list[Writer]
    notes: list[str]
    problems: list[str]
    mine: bool


class SyncStatus(msgspec.Struct, frozen=True):
    key: str | None
    trusted: dict[str, str]
    targets: list[Shared]


def of(store: Store) -> SyncStatus:
    listed = shares.listed(store)
    with closing(SyncSession(store, dry_run=True)) as session:
        shared = [_shared(session, each, listed) for each in listed]
        return SyncStatus(session.key or None, installation.trust().trusted, shared)


def _shared(session: SyncSession, share: Share, every: list[Share]) -> Shared:
    writers = [_writer(session, share, *each) for each in sorted(share.feeds.items())]
    own = OwnFeed(session, share)
    return Shared(
        share.name,
        share.address.label,
        share.address.kind,
        share.auto,
        share.synced or None,
        dict(own.waiting().counts),
        sorted((each for each in writers if each.name), key=lambda each: each.name or ""),
        [each for each in writers if not each.name],
        [*session.ask(outgrown, share, every), *share.unread, *own.wrongly_published()],
        share.problems,
        share.is_mine,
    )


def _writer(session: SyncSession, share: Share, feed: str, seen: Seen) -> Writer:
    name = "this store" if feed == share.own else session.names_for(share).get(seen.key)
    if name:
        state = "published" if feed == share.own else "taken in" if seen.taken else "waiting"
    else:
        state = "untrusted" if seen.key in session.former else "unknown"
    seal = seen.seal
    checkpoint = Checkpoint(seal.seq, seal.hash) if seal else None
    return Writer(name, seen.key, feed, seen.fault or state, seen.learnings, checkpoint)


def outgrown(state: State, share: Share, every: list[Share]) -> list[str]:
    """A project that gets another remote is another project, and is not shared unasked."""
    covered = {
        scope for each in every if not each.is_mine for scope in sync.scopes(state, each.project)
    }
    return [
        f"{share.name} has become {projects.name_of(state, heir)}, whose learnings are not shared. "
        "To share them, run `journal sync add` there."
        for heir in projects.neighbours(state, share.project)
        if heir not in covered and share.project in sync.scopes(state, heir)
    ]
