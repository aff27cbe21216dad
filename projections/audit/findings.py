"""What an audit looks for. Each rule reads structure; none judges what a text means."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec

from journal.line import short_id
from projections import items, projects
from projections.audit import calibration, inheritance
from projections.audit.mention import THOUGHTS, caller
from projections.audit.selection import Selection
from projections.items import Item
from projections.learnings import learnings
from projections.shown import sessions
from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket

_CONFIDENT = 0.8
_WORK = (*THOUGHTS, "plan", "answer")


class Finding(msgspec.Struct, frozen=True, gc=False):
    kind: str
    ticket: str | None
    seqs: list[int]
    message: str
    task: str | None
    by: str
    related: list[str]
    """Other tickets, or learnings, that it is about."""
    learning: str | None
    session: str | None = None
    """The agent session that wrote `learning` outside any ticket, or whose subagent did."""


class _Case(msgspec.Struct, frozen=True, gc=False):
    ticket: Ticket | None
    seqs: list[int]
    message: str
    related: list[str] = []
    learning: str | None = None
    grade: int = 0
    """Stronger evidence has a lower one."""
    session: str | None = None


@dataclass
class Audited:
    """The tickets to judge. Imported ones were made under other rules, and are left out."""

    state: State
    selection: Selection
    tickets: Mapping[str, Ticket]

    @cached_property
    def unreverted(self) -> dict[str, Ticket]:
        """A revert has already dealt with the others."""
        return {id_: each for id_, each in self.tickets.items() if not each.reverted}

    @cached_property
    def work(self) -> dict[str | None, list[Item]]:
        made = defaultdict(list)
        for item in items.select(self.state, "WHERE source IS NULL ORDER BY n"):
            if item.kind in _WORK:
                made[item.ticket].append(item)
        return made

    @cached_property
    def tested(self) -> set[int]:
        return set(self.state.column("SELECT n FROM nodes WHERE tested"))

    @cached_property
    def forecasts(self) -> list[calibration.Forecast]:
        return list(calibration.forecasts(self.state, self.tickets))


def _after_withdrawn(audited: Audited) -> Iterator[_Case]:
    for each in inheritance.heirs(audited.state):
        learning = each.learning
        ticket = audited.unreverted.get(learning.ticket or "")
        if ticket or (learning.ticket is None and audited.selection.takes_loose(learning.ts)):
            own = "" if learning.id == learning.ticket else f"learning {short_id(learning.id)}: "
            seqs, message = sorted({each.seq, learning.seq}), own + each.message
            writer = sessions.writer_of(audited.state, learning.n)
            session = sessions.root_of(audited.state, writer) if writer else None
            yield _Case(ticket, seqs, message, [each.withdrawn], learning.id, each.grade, session)


def _repeated_failures(audited: Audited) -> Iterator[_Case]:
    state = audited.state
    failed = [each for each in audited.unreverted.values() if each.outcome == "failure"]
    groups: dict[object, list[Ticket]] = {}
    for ticket in sorted(failed, key=lambda each: each.closed or 0):
        project = min(projects.linked(state, ticket.project))
        keys = [(project, key) for key in _likenesses(state, ticket)]
        group = next((groups[key] for key in keys if key in groups), [])
        group.append(ticket)
        groups |= dict.fromkeys(keys, group)
    for group in {id(each): each for each in groups.values()}.values():
        if len(group) > 1:
            message = f"failed {len(group)} times, with the same task or much the same learning"
            earlier = [each.id for each in group[:-1]]
            yield _Case(group[-1], [each.closed or 0 for each in group], message, earlier)


def _likenesses(state: State, ticket: Ticket) -> Iterator[str | int]:
    """Its task, and the numbers of its learning's text and of those it was told were near it."""
    if task := learnings.plain(cycle.task(state, ticket)).casefold():
        yield task
    yield from state.column(
        """SELECT number FROM items WHERE id = :id AND +kind = 'learning' UNION ALL
           SELECT number FROM shown CROSS JOIN items USING (n)
           WHERE shown.ticket = :id AND shown.seq = :closed
           AND kind = 'learning' AND tag = 'failure'""",
        id=ticket.id,
        closed=ticket.closed,
    )


def _overconfident(audited: Audited) -> Iterator[_Case]:
    for each in audited.forecasts:
        if each.confidence >= _CONFIDENT and not each.held and not each.ticket.reverted:
            message = f"last stated a confidence of {each.confidence:g}, and failed"
            yield _Case(each.ticket, [each.seq, each.ticket.closed or 0], message)


def _left_open(audited: Audited) -> Iterator[_Case]:
    for each in audited.unreverted.values():
        if each.is_open:
            yield _Case(each, [each.opened], f"has been open since {each.ts[:16]}Z")


def _research_skipped(audited: Audited) -> Iterator[_Case]:
    for each in audited.unreverted.values():
        if each.skipped:
            message = "searched only after it began" if each.researched else "never searched"
            yield _Case(each, [each.skipped], message)


def _no_thought(audited: Audited) -> Iterator[_Case]:
    """Only for a client that uses the thinking tools, since no instruction asks for them."""
    state = audited.state
    firsts = (made[:1] if ticket else made for ticket, made in audited.work.items())
    thinkers = {caller(state.event(item.seq)).name for made in firsts for item in made}
    for each in audited.unreverted.values() if thinkers else ():
        silent = each.ended and each.id not in audited.work
        if silent and caller(state.event(each.opened)).name in thinkers:
            message = f"ended as a {each.outcome} with no thought or plan"
            yield _Case(each, [each.opened, each.closed or 0], message)


def _unverified(audited: Audited) -> Iterator[_Case]:
    for each in audited.unreverted.values():
        work = audited.work.get(each.id, []) if each.ended else []
        # Reporting success is a conclusion too, when no thought was marked as one.
        last = _last_conclusion(work) or (work[0] if work and each.outcome == "success" else None)
        if last and not _is_checked(audited, last, work):
            seq = last.seq if _concludes(last) else each.closed or 0
            yield _Case(each, [seq], "no concern, test result or verification followed")
    for work in _loose_work(audited):
        if (last := _last_conclusion(work)) and not _is_checked(audited, last, work):
            yield _Case(None, [last.seq], "this client's last conclusion was never checked")


def _concludes(item: Item) -> bool:
    return item.tag == "final" or item.kind == "answer"


def _last_conclusion(work: list[Item]) -> Item | None:
    return next(filter(_concludes, reversed(work)), None)


def _is_checked(audited: Audited, conclusion: Item, work: list[Item]) -> bool:
    # A plan's answer is checked before it is given, so any check since the plan began counts.
    first = (conclusion.number or 0) if conclusion.kind == "answer" else conclusion.n
    return any(
        item.kind == "concern"
        or item.n in audited.tested
        or (item.kind == "answer" and audited.state.text(item.seq, "verification"))
        for item in work
        if item.n >= first
    )


def _loose_work(audited: Audited) -> Iterable[list[Item]]:
    """What was thought outside any ticket, by each client."""
    by_actor = defaultdict(list)
    for item in audited.work.get(None, []):
        if audited.selection.takes_loose(item.ts):
            by_actor[audited.state.event(item.seq).head.actor].append(item)
    return by_actor.values()


def _over_budget(audited: Audited) -> Iterator[_Case]:
    for each in audited.unreverted.values():
        if each.overrun:
            message = f"spent an estimated {each.spent} tokens of {each.budget}"
            yield _Case(each, [each.overrun], message)


_RULES: dict[str, tuple[str, Callable[[Audited], Iterator[_Case]]]] = {
    "after_withdrawn": ("Live learnings written after seeing a withdrawn one", _after_withdrawn),
    "repeated_failure": ("The same failure repeated", _repeated_failures),
    "overconfident": ("Confident, then failed", _overconfident),
    "left_open": ("Tickets left open", _left_open),
    "research_skipped": ("Research skipped", _research_skipped),
    "unverified": ("Conclusions never verified", _unverified),
    "no_thought": ("No thought recorded", _no_thought),
    "over_budget": ("Budgets overrun", _over_budget),
}
TITLES = {kind: title for kind, (title, _) in _RULES.items()}


def findings(audited: Audited) -> list[Finding]:
    """By kind, most serious first; within a kind, by the evidence and then newest first."""
    state = audited.state
    return [
        Finding(
            kind=kind,
            ticket=found.ticket.id if found.ticket else None,
            seqs=found.seqs,
            message=found.message,
            task=cycle.task(state, found.ticket) if found.ticket else None,
            by=caller(state.event(found.seqs[-1])).name,
            related=found.related,
            learning=found.learning,
            session=found.session,
        )
        for kind, (_, rule) in _RULES.items()
        for found in sorted(rule(audited), key=lambda each: (each.grade, -each.seqs[-1]))
    ]
