"""Telling an agent, once, that a learning that it was shown has been withdrawn, or is back."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from journal.facts import Fact
from journal.facts.evidence import WithdrawalTold
from journal.line import Head, short_id
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.visible import Visible
from projections.shown import withdrawals
from projections.shown.withdrawals import Audience
from projections.state import State, text_in
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.clients import shell
from server.pipeline import ticketing
from server.pipeline.call import Call, visible_to
from server.text import quoting

_NOTICES, _IDS, _WHOLE_IDS = 2, 12, 3
"""As many as a reply's notes have room for. The rest come with the next."""
_REASON_CHARACTERS, _CORRECTION_CHARACTERS = 100, 240
_NAME_CHARACTERS = 60


@dataclass(frozen=True)
class Notices:
    texts: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()
    corrections: tuple[Item, ...] = ()
    """The learnings that the texts show."""


def for_call(call: Call, named: str | None) -> Notices:
    """What an MCP client is owed. `named` is the ticket that it said it works under, if any."""
    state, client = call.state, call.client
    held = ticketing.held(call)
    connection = client.connection([ticket.id for ticket in held])
    audience = Audience(client.actor, _callers_tickets(call, named, held), connection)
    # A call that names no workspace is taken to be in its client's last.
    visible = visible_to(call.role, call.users, state, client.place or call.place)
    return _due(visible, audience, [client.actor] if len(held) < 2 else [])


def _callers_tickets(call: Call, named: str | None, held: list[Ticket]) -> list[Ticket]:
    """The ticket of the agent that is calling, which tells it from others on its connection."""
    own = cycle.ticket(call.state, named) if named else None
    if own and own.is_open:
        return [own]
    if len(held) == 1:
        return held
    return [ticket for ticket in held if ticket.id == call.ticket]


def for_session(visible: Visible, session: str, inherited: Sequence[Item] = ()) -> Notices:
    """What an agent session is owed. It counts as having been shown what it `inherited`."""
    audience = withdrawals.of_session(visible.state, session, inherited)
    return _due(visible, audience, {ticket.actor for ticket in audience.tickets})


def _due(visible: Visible, audience: Audience, own_actors: Collection[str]) -> Notices:
    """The first notices that it is owed. It is not told of what `own_actors` did themselves."""
    state = visible.state
    texts: list[str] = []
    ids: list[str] = []
    corrections: list[Item] = []
    for (seq, status), hidden in sorted(_withdrawn(visible, audience, own_actors).items())[
        :_NOTICES
    ]:
        named = [learning.id for learning in hidden[:_IDS]]
        ids += named
        # It may have been found by a search of every project.
        reader = visible if hidden[0] in visible else visible.in_projects(None)
        if newer := reader.correction(hidden[0]):
            corrections.append(newer)
        own = all(learning.ticket in audience.names for learning in hidden)
        # A correction's reason is as private as its text.
        reason = state.text(seq, "reason") if newer or status != "superseded" else ""
        texts.append(_text(state, named, _how(state, status, seq), reason, newer, own=own))
    for learning in withdrawals.restored(visible, audience)[: _NOTICES - len(texts)]:
        text = quoting.quoted(learnings.text(state, learning), _CORRECTION_CHARACTERS)
        texts.append(f"Restored: learning {quoting.named(learning.id)} holds again: {text}")
        corrections.append(learning)  # The record that it was shown ends the notice.
    if not ids:
        return Notices(tuple(texts), (), tuple(corrections))
    # Mark only the ticket as told, so that other agents on its connection still get the notice.
    is_alone = bool(own_actors) or not audience.tickets
    told = audience.names if is_alone else audience.names[1:]
    return Notices(tuple(texts), (WithdrawalTold(tuple(ids), told),), tuple(corrections))


def _withdrawn(
    visible: Visible, audience: Audience, own_actors: Collection[str]
) -> dict[tuple[int, str], list[Item]]:
    """The learnings that others withdrew, by the seq of the event that did so and their status."""
    by_event: dict[tuple[int, str], list[Item]] = defaultdict(list)
    for learning in withdrawals.owed(visible, audience):
        if seq := visible.hidden_at(learning):
            status = visible.status(learning)
            if not _is_own_doing(visible.state.event(seq).head, status, audience, own_actors):
                by_event[seq, status].append(learning)
    return by_event


def _is_own_doing(head: Head, status: str, audience: Audience, actors: Collection[str]) -> bool:
    """Whether the audience itself made the event that withdrew a learning."""
    if status == "superseded" and head.ticket:
        if head.ticket in audience.names:
            return True
        # Two tickets that were open at once are two agents, even on one connection.
        if any(ticket.is_open and ticket.opened < head.seq for ticket in audience.tickets):
            return False
    return head.actor in actors


def _how(state: State, status: str, seq: int) -> str:
    """The status, with who brought it about where that is known: "forgotten by a person", say."""
    body = state.event(seq).body
    if teammate := text_in(body, "writer") or text_in(body, "user"):
        return f"{status} by {quoting.quoted(teammate, _NAME_CHARACTERS)}"
    by_agent = shell.is_a_callers_name(text_in(body, "client"))
    return "forgotten by a person" if status == "forgotten" and not by_agent else status


def _text(
    state: State, ids: list[str], how: str, reason: str, newer: Item | None, *, own: bool
) -> str:
    listed = ", ".join(
        quoting.named(id_ if len(ids) <= _WHOLE_IDS else short_id(id_)) for id_ in ids
    )
    subject, verb = ("learning", "was") if len(ids) == 1 else ("learnings", "were")
    known = "wrote" if own else "were shown"
    text = f"Withdrawn: {subject} {listed}, which you {known}, {verb} {how}. Do not rely on it."
    if reason:
        text += f" Reason: {quoting.quoted(reason, _REASON_CHARACTERS)}."
    if newer:
        correction = quoting.quoted(learnings.text(state, newer), _CORRECTION_CHARACTERS)
        text += f" The correction is {quoting.named(newer.id)}: {correction}"
    return text
