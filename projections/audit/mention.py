"""How an audit names an item, and whoever made a call."""

import msgspec

from journal.line import Event
from projections import catalog
from projections.items import Item
from projections.learnings import learnings, succession
from projections.state import State, text_in
from projections.systems import cycle, theories

THOUGHTS = ("thought", "concern", "node", "reasoning")


class Mention(msgspec.Struct, frozen=True, gc=False):
    """One version of an item, and what has become of it."""

    kind: str
    id: str
    seq: int
    ticket: str | None
    text: str
    tag: str | None
    """The outcome of a learning's task, a theory's tier, a proposal's verdict."""
    status: str = msgspec.field(name="standing")
    since: int | None
    """The seq at which it was reverted, forgotten or superseded."""
    superseded_by: str | None
    imported_from: str | None
    only_for: str | None = None
    """Set if it is still live for others: the project or user for whom it has this `status`."""


class Caller(msgspec.Struct, frozen=True, gc=False):
    actor: str
    client: str | None
    user: str | None

    @property
    def name(self) -> str:
        if self.user and self.client:
            return f"{self.user} ({self.client})"
        return self.user or self.client or self.actor


def caller(event: Event) -> Caller:
    body = event.body
    return Caller(event.head.actor, text_in(body, "client") or None, text_in(body, "user") or None)


def client_of(event: Event) -> Caller:
    """The client whose hook made the event."""
    by = caller(event)
    return msgspec.structs.replace(by, client=by.client and by.client.removesuffix(" hook"))


def mention(state: State, item: Item) -> Mention:
    status = catalog.status(state, item)
    since, by = None, None
    if item.kind == "learning":
        since = learnings.hidden_at(state, item)
        newer = succession.successor(state, item.id) if status == "superseded" else None
        by = newer.id if newer else None
    elif status == "reverted":
        since = cycle.need_ticket(state, item.ticket).reverted
    elif status == "superseded" and (successor := _successor(state, item)):
        since, by = successor.seq, successor.id
    tag = None if item.kind in THOUGHTS else item.tag
    text = catalog.summary(state, item)
    return Mention(
        item.kind, item.id, item.seq, item.ticket, text, tag, status, since, by, item.source
    )


def _successor(state: State, item: Item) -> Item | None:
    later = theories.versions(state, item.id) if item.kind == "theory" else []
    return next((each for each in reversed(later) if each.n > item.n), None)
