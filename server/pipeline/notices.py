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
from server.callers import shell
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
    """`named` is the call's ticket if the caller said that it works under it."""
    state, client = call.state, call.client
    held = [t for id_ in client.tickets if (t := cycle.ticket(state, id_)) and t.is_open]
    own = cycle.ticket(state, named) if named else None
    # Agents that share a connection are told apart by their tickets.
    tickets = [own] if own and own.is_open else [t for t in held if t.id == call.ticket]
    tickets = tickets or (held if len(held) == 1 else [])
    audience = Audience(client.actor, tickets, client.connection([each.id for each in held]))
    # A call that names no workspace is taken to be in its client's last.
    visible = visible_to(call.role, call.users, state, client.place or call.place)
    return _due(visible, audience, [client.actor] if len(held) < 2 else [])


def for_session(visible: Visible, session: str, inherited: Sequence[Item] = ()) -> Notices:
    audience = withdrawals.of_session(visible.state, session, inherited)
    return _due(visible, audience, {each.actor for each in audience.tickets})


def _due(visible: Visible, audience: Audience, own_actors: Collection[str]) -> Notices:
    state = visible.state
    by_event: dict[tuple[int, str], list[Item]] = defaultdict(list)
    for each in withdrawals.owed(visible, audience):
        if seq := visible.hidden_at(each):
            status = visible.status(each)
            if not _is_own_doing(state.event(seq).head, status, audience, own_actors):
                by_event[seq, status].append(each)
    texts, ids = [], []
    corrections: list[Item] = []
    for (seq, status), hidden in sorted(by_event.items())[:_NOTICES]:
        ids += (named := [each.id for each in hidden[:_IDS]])
        # It may have been found by a search of every project.
        reader = visible if hidden[0] in visible else visible.in_projects(None)
        newer = reader.correction(hidden[0])
        corrections += filter(None, [newer])
        own = all(each.ticket in audience.names for each in hidden)
        # A correction's reason is as private as its text.
        reason = state.text(seq, "reason") if newer or status != "superseded" else ""
        texts.append(_text(state, named, _how(state, status, seq), reason, newer, own=own))
    for each in withdrawals.restored(visible, audience)[: _NOTICES - len(texts)]:
        said = quoting.quoted(learnings.text(state, each), _CORRECTION_CHARACTERS)
        texts.append(f"Restored: learning {quoting.named(each.id)} holds again: {said}")
        corrections.append(each)  # The record that it was shown ends the notice.
    if not ids:
        return Notices(tuple(texts), (), tuple(corrections))
    # Mark only the ticket as told, so that other agents on its connection still get the notice.
    alone = bool(own_actors) or not audience.tickets
    to = audience.names if alone else audience.names[1:]
    return Notices(tuple(texts), (WithdrawalTold(tuple(ids), to),), tuple(corrections))


def _is_own_doing(head: Head, status: str, audience: Audience, actors: Collection[str]) -> bool:
    if status == "superseded" and head.ticket:
        if head.ticket in audience.names:
            return True
        # Two tickets that were open at once are two agents, even on one connection.
        if any(each.is_open and each.opened < head.seq for each in audience.tickets):
            return False
    return head.actor in actors


def _how(state: State, status: str, seq: int) -> str:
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
        said = quoting.quoted(learnings.text(state, newer), _CORRECTION_CHARACTERS)
        text += f" The correction is {quoting.named(newer.id)}: {said}"
    return text
