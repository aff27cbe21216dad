"""The learnings that a person should look at, with the evidence against each."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from journal import limits
from journal.line import short_id
from projections.items import Item
from projections.learnings import evidence, learnings, privacy, rules, succession
from projections.learnings.visible import Visible
from projections.state import State, text_in
from projections.systems import cycle, sync
from server.learnings import likeness
from server.learnings.proposals import WHY_IT_WAITS
from server.learnings.rules import words_of
from server.pipeline.stale import Staleness
from server.refusal import excerpt

_BALLOTS = 3
_CHARACTERS = 160


class Doubt(msgspec.Struct, frozen=True):
    kind: str
    """rule, waiting, exported, wording, replaces, offered, pin, stale, disputed, echo, rival or
    duplicate."""
    evidence: str
    related: str | None = None
    """The learning or the ticket that the evidence comes from."""


def doubts(visible: Visible, staleness: Staleness) -> dict[Item, list[Doubt]]:
    """Of the learnings that show to the reader. The most serious kinds come first."""
    state, live = visible.state, visible.every()
    found: dict[Item, list[Doubt]] = defaultdict(list)
    for learning in live:
        for doubt in (*_unsettled_proposal(visible, learning), *_offered(visible, learning)):
            found[learning].append(doubt)
    for learning in live:
        if stale := staleness.of(learning):
            found[learning] += [Doubt("stale", change.phrase()) for change in stale]
    for rule in (_about_a_pin, _disputed, _echoed):
        for learning in live:
            for doubt in rule(state, learning):
                found[learning].append(doubt)
    for newer, doubt in (*_rivals(state, live), *_duplicates(state, live)):
        if all(earlier.related != doubt.related for earlier in found.get(newer, ())):
            found[newer].append(doubt)
    return dict(found)


def _said(state: State, learning: Item) -> str:
    return f"{short_id(learning.id)}: {excerpt(learnings.text(state, learning), _CHARACTERS)}"


def _unsettled_proposal(visible: Visible, learning: Item) -> Iterator[Doubt]:
    state = visible.state
    heard = rules.unsettled(state, learning) if visible.is_own_rule(learning) else None
    if heard:
        wording = excerpt(learnings.text(state, heard.wording), limits.QUOTE_CHARACTERS)
        said = f"these are your words. The agent's, {short_id(heard.wording.id)}, are: {wording}"
        if words_of(wording) != words_of(learnings.text(state, learning)):
            yield Doubt("wording", said, heard.wording.id)
    elif not rules.is_waiting(state, learning):
        return
    elif learning.source:
        yield Doubt("exported", "the file that it came from says that it was your rule")
    elif learnings.marks_of(state, learning).batch:
        kind = "rule" if rules.is_proposed_as_a_rule(state, learning) else "waiting"
        yield Doubt(kind, f"it {WHY_IT_WAITS}")
    elif typed := visible.quotes(learning):
        yield Doubt("rule", f"it is an agent's wording of “{typed[-1].text}”, which you typed")
    else:
        quote = excerpt(state.text(learning.seq, "quote"), _CHARACTERS)
        source = f"quoting “{quote}”" if quote else "with no quote"
        yield Doubt("rule", f"an agent proposed it as your rule, {source}. Keeping it makes it one")
    for older in map(visible.find, rules.would_replace(state, learning)):
        if older and visible.shows(older):
            yield Doubt("replaces", f"keeping it withdraws {_said(state, older)}", older.id)


def _offered(visible: Visible, learning: Item) -> Iterator[Doubt]:
    """A rule that a teammate has shared, until the reader has made it theirs or has kept it."""
    state = visible.state
    if visible.is_own_rule(learning) or learnings.marks_of(state, learning).pinned:
        return
    body = state.event(learning.seq).body
    if not (body.get("rule") is True or rules.is_rule(state, learning)):
        return
    confirmed = evidence.confirmed(state, learning)
    if not (confirmed and privacy.user_of(state.event(confirmed)) in (visible.users or ())):
        whose = text_in(body, "writer") or text_in(body, "user") or "a teammate"
        yield Doubt("offered", f"it is a rule of {whose}'s. If you only keep it, it stays a note")


def _about_a_pin(state: State, learning: Item) -> Iterator[Doubt]:
    """An agent's correction of a pin, and a teammate's pin or correction of one, until kept."""
    confirmed, marks = evidence.confirmed(state, learning), learnings.marks_of(state, learning)
    writer = text_in(state.event(learning.seq).body, "writer")
    older = [] if confirmed else succession.all_below(state, learning.id)
    for pin in sync.named(state, older).values() if older else ():
        if learnings.marks_of(state, pin).pinned and pin.live:
            said = f"it corrects a pin, which stays until you unpin it: {_said(state, pin)}"
            yield Doubt("pin", said, pin.id)
        elif learnings.marks_of(state, pin).pinned and writer and marks.person:
            yield Doubt(
                "pin", f"it is {writer}'s correction of the pin {_said(state, pin)}", pin.id
            )
    pinned = marks.pinned or 0
    is_new = pinned > confirmed and state.event(pinned).head.tool == "sync"
    if is_new and (teammate := learnings.pinned_by(state, learning)):
        yield Doubt("pin", f"{teammate} pinned it")


def _disputed(state: State, learning: Item) -> Iterator[Doubt]:
    if (record := evidence.record(state, learning)).disputed:
        yield Doubt("disputed", f"it misled {record.misled} tickets, and helped {record.helped}")
        against = [
            ballot for ballot in evidence.ballots(state, learning) if ballot.vote == "misled"
        ]
        for ballot in against[-_BALLOTS:]:
            if ticket := cycle.ticket(state, ballot.voter):
                task = excerpt(cycle.task(state, ticket), _CHARACTERS)
                yield Doubt(
                    "disputed", f"it misled ticket {short_id(ticket.id)}: {task}", ticket.id
                )


def _echoed(state: State, learning: Item) -> Iterator[Doubt]:
    withdrawn = evidence.withdrawn_originals(state, learning)
    unanswered = [] if evidence.confirmed(state, learning) else evidence.originals(state, learning)
    for original in withdrawn or unanswered:
        status = learnings.status(state, original)
        yield Doubt("echo", f"it repeats the {status} {_said(state, original)}", original.id)
    if newer := evidence.correction_of(state, learning):
        yield Doubt("echo", f"that was corrected by {_said(state, newer)}", newer.id)


def _unsettled(state: State, one: Item, other: Item) -> bool:
    """Keeping either of a pair, once both exist, says that both should stay."""
    return max(evidence.confirmed(state, learning) for learning in (one, other)) < max(
        one.seq, other.seq
    )


def _rivals(state: State, live: list[Item]) -> Iterator[tuple[Item, Doubt]]:
    newest: dict[str, Item] = {}
    for learning in live:
        for older in succession.all_below(state, learning.id):
            rival = newest.setdefault(older, learning)
            if rival != learning and _unsettled(state, rival, learning):
                said = f"{short_id(older)} was also corrected by {_said(state, learning)}"
                yield rival, Doubt("rival", said, learning.id)


def _duplicates(state: State, live: list[Item]) -> Iterator[tuple[Item, Doubt]]:
    """Two lines of instruction files are no doubt: forgetting one would not change its file."""
    for at, other in likeness.similar_pairs([learnings.text(state, learning) for learning in live]):
        newer, older = live[at], live[other]
        are_search_only = all(learnings.marks_of(state, one).quiet for one in (newer, older))
        if not are_search_only and _unsettled(state, newer, older):
            yield newer, Doubt("duplicate", f"it is much like {_said(state, older)}", older.id)
