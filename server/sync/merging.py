"""The rule by which stores converge.

A learning exists if a writer that counts holds it. It has a mark (forgotten, reverted, pinned, a
vote, an echo) while some token that set the mark has not been lifted. Setting a mark makes a new
token; taking one off lifts the tokens that were known then. Those are unions of sets, so neither
order nor clocks can matter.

Each merge leaves a learning's marks here equal to what the tokens say. So any difference that the
next merge finds was made here, and becomes this store's own statement.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from journal.facts import Fact
from journal.facts import learnings as change
from journal.facts import sync as facts
from journal.facts.evidence import LearningEchoed, LearningUnvoted, LearningVoted
from journal.facts.items import ItemImported
from journal.feeds import entries
from journal.line import Event, timestamp
from projections.items import Item
from projections.learnings import learnings, set_aside, succession
from projections.state import State, text_in
from projections.systems import cycle, sync
from projections.systems.sync import Claim, Mark, Said
from server.arguments.shapes import Arguments
from server.learnings import writing
from server.learnings.writing import New
from server.pipeline.call import Call, Command, Decision, Row
from server.sync.arrivals import Arrival

FORGOTTEN, REVERTED, PINNED = Mark("forgotten"), Mark("reverted"), Mark("pinned")
_VOTES = ("helped", "misled")
_AGENTS_REVERT = "revert_reasoning_transaction"
_UNTRUSTED = "Its writer is no longer trusted."
_NOUNS: dict[type[Fact], str] = {
    change.LearningForgotten: "withdrawal",
    change.LearningReverted: "withdrawal",
    change.LearningRestored: "restore",
    change.LearningPinned: "pin",
    change.LearningUnpinned: "unpin",
    LearningVoted: "vote",
    LearningUnvoted: "vote",
    LearningEchoed: "echo",
}
_UNDOES = {"withdrawal": "restore", "restore": "withdrawal", "pin": "unpin", "unpin": "pin"}


@dataclass(frozen=True)
class Intake:
    """With a project alone, it only looks for what was changed here."""

    project: str = ""
    project_name: str = ""
    arrivals: Sequence[Arrival] = ()
    withdraw: str = ""
    admit: str = ""
    """The writer that stops counting, or counts again."""


@dataclass
class Plan:
    rows: list[Row] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    """For the call's own event."""
    moved: Counter[str] = field(default_factory=Counter)
    """What is taken in, by noun; or what had come from the writer that is withdrawn."""
    own: dict[str, Said] = field(default_factory=lambda: defaultdict(Said))
    """What this store now says for the first time."""


def plan(state: State, intake: Intake, new_uuid: Callable[[], UUID]) -> Plan:
    return _Merge(state, intake, new_uuid).run()


def marks_in_force(said: Said, withdrawn: Collection[str]) -> dict[Mark, list[Claim]]:
    """The marks that a learning has, each with the claims that keep it."""
    lifted = {token for token, writer in said.lifts if writer not in withdrawn}
    marks: dict[Mark, list[Claim]] = {}
    for claim in said.claims:
        if claim.writer not in withdrawn and claim.token not in lifted:
            marks.setdefault(claim.mark, []).append(claim)
    if _is_orphan(said, withdrawn):
        # Its votes would go on counting for other learnings with its text.
        return {REVERTED: []} | {m: c for m, c in marks.items() if m.kind not in _VOTES}
    # A voter has one vote.
    return {m: c for m, c in marks.items() if m.kind != "helped" or ("misled", m.of) not in marks}


def _is_orphan(said: Said, withdrawn: Collection[str]) -> bool:
    return all(each in withdrawn for each in said.holders)


class _Merge:
    def __init__(self, state: State, intake: Intake, new_uuid: Callable[[], UUID]) -> None:
        self.state, self.intake, self.new_uuid = state, intake, new_uuid
        self.plan = Plan()
        self.scopes = sync.scopes(state, intake.project)
        self.before = sync.withdrawn(state)
        self.after = (self.before | {intake.withdraw}) - {intake.admit, ""}
        self.causes: dict[str, Arrival] = {}
        """The marks that arrive, by token."""
        self.twins: dict[str, str] = {}
        """The learnings that arrive, by text."""
        self.guarded: set[str] = set()
        self.spared: set[str] = set()
        """The pins whose withdrawal by an agent is undone."""

    def run(self) -> Plan:
        state, intake = self.state, self.intake
        taken = sync.taken(state, (each.name for each in intake.arrivals))
        news: dict[str, list[Arrival]] = defaultdict(list)
        for each in intake.arrivals:
            if each.name not in taken:
                news[each.statement.id].append(each)
        ids = list(news) if intake.arrivals else self._in_question()
        known, said = sync.named(state, ids), sync.said(state, ids)
        here = sync.marks_here(state, ids, self.scopes)
        for id_ in ids:
            learning = known.get(id_)
            if learning and news[id_] and learning.scope not in self.scopes:
                continue  # A feed has no say in another project.
            if learning:
                self._note_own_changes(id_, said[id_], here[id_])
                if not learning.tag and any(map(_has_outcome, news[id_])):
                    self.plan.moved["outcome"] += 1
            for arrival in news[id_]:
                self._take(arrival, said[id_])
            if learning and PINNED in marks_in_force(said[id_], self.after):
                self._protect_pin(learning, said[id_], here[id_])
            if said[id_].holders:
                self._follow(id_, learning, said[id_], here[id_])
        return self.plan

    def _protect_pin(self, pin: Item, said: Said, here: dict[Mark, int]) -> None:
        """From an agent that corrected or withdrew the learning before it knew of the pin."""
        if succession.successor(self.state, pin.id):
            self._guard(pin.id)
        if PINNED in here:
            return
        in_force = marks_in_force(said, self.after)
        for mark in (FORGOTTEN, REVERTED):
            if mark in here and _is_an_agents(self.state.event(here[mark])):
                self._lift(pin.id, said, [c.token for c in in_force.get(mark, ()) if not c.writer])
                self.spared.add(pin.id)

    def _guard(self, id_: str) -> None:
        if id_ not in self.guarded and not succession.is_guarded(self.state, id_):
            self.guarded.add(id_)
            self.plan.rows.append(Row([change.PinGuarded(id_)], {}))

    def _lift(self, id_: str, said: Said, tokens: Sequence[str]) -> None:
        for token in tokens:
            said.lifts.add((token, ""))
            self.plan.own[id_].lifts.add((token, ""))
        if tokens:
            self.plan.rows.append(Row([facts.MarkLifted(id_, token) for token in tokens], {}))

    def _in_question(self) -> list[str]:
        for writer in self.after ^ self.before:
            kind = facts.WriterWithdrawn if writer in self.after else facts.WriterAdmitted
            self.plan.facts.append(kind(writer))
            return sync.spoken_of(self.state, writer)
        return sync.with_marks(self.state, self.scopes)

    def _note_own_changes(self, id_: str, said: Said, here: dict[Mark, int]) -> None:
        agreed = marks_in_force(said, self.before)
        for mark in sorted(here.keys() - agreed.keys()):
            self._set(id_, said, mark, here[mark])
        # An echo is never taken off: it only waits for its original.
        gone = [mark for mark in agreed if mark not in here and mark.kind != "echo"]
        tokens = sorted({claim.token for mark in gone for claim in agreed[mark]})
        self._lift(id_, said, tokens)
        if REVERTED in gone and _is_orphan(said, self.before):
            said.holders.add("")  # Whoever restores an untrusted writer's learning vouches for it.
            self.plan.rows.append(Row([facts.LearningHeld(id_)], {}))

    def _set(self, id_: str, said: Said, mark: Mark, seq: int) -> None:
        claim = Claim(mark, self.new_uuid().hex, "", seq)
        said.claims.append(claim)
        self.plan.own[id_].claims.append(claim)
        reason = self.state.text(seq, "reason") if mark in (FORGOTTEN, REVERTED) else ""
        body = {"args": {"reason": reason}} if reason else {}
        self.plan.rows.append(Row([facts.MarkSet(id_, claim.token, *mark)], body))

    def _take(self, arrival: Arrival, said: Said) -> None:
        told, writer, body = arrival.statement, arrival.writer, arrival.body
        made: list[Fact] = [facts.EntryTaken(arrival.name, writer)]
        if isinstance(told, entries.Learning):
            if said.holders:
                body = {"writer": body["writer"]}
            else:
                made += self._created(told, body["args"]["learning"])
                body = body | {"project": self.intake.project_name}
            said.holders.add(writer)
            made.append(facts.LearningHeld(told.id, writer, timestamp(told.at), told.outcome))
        elif isinstance(told, entries.Mark):
            mark = Mark(told.kind, told.of or "")
            said.claims.append(Claim(mark, told.token, writer, 0))
            self.causes[told.token] = arrival
            made.append(facts.MarkSet(told.id, told.token, *mark, writer))
        else:
            said.lifts.add((told.token, writer))
            made.append(facts.MarkLifted(told.id, told.token, writer))
        self.plan.rows.append(Row(made, body))

    def _created(self, told: entries.Learning, text: str) -> list[Fact]:
        known = sync.named(self.state, told.supersedes) if told.supersedes else {}
        foreign = {id_ for id_, each in known.items() if each.scope not in self.scopes}
        older = tuple(id_ for id_ in told.supersedes if id_ != told.id and id_ not in foreign)
        for id_ in older:
            if id_ in known and learnings.marks_of(self.state, known[id_]).pinned:
                self._guard(id_)
        self.plan.moved["correction" if older else "learning"] += 1
        person = told.by == "person"
        new = New(told.id, text, self.intake.project, older, person=person, quiet=told.quiet)
        written = writing.facts_as_given(self.state, new, self.twins)
        return [ItemImported("feed"), *written] if told.by == "import" else written

    def _follow(self, id_: str, learning: Item | None, said: Said, here: dict[Mark, int]) -> None:
        """Give a learning the marks that the tokens say it has."""
        wanted = marks_in_force(said, self.after)
        goes_with_writer = _is_orphan(said, self.before) != _is_orphan(said, self.after)
        if goes_with_writer:
            self.plan.moved["learning"] += 1
        if wanted.keys() == here.keys():
            return
        ticket = cycle.ticket(self.state, learning.ticket) if learning else None
        with_ticket = ticket and ticket.reverted
        if learning and (learnings.marks_of(self.state, learning).spared or 0) > (with_ticket or 0):
            with_ticket = None
        gone, new = here.keys() - wanted.keys(), wanted.keys() - here.keys()
        made: list[Fact] = []
        if with_ticket and REVERTED in gone:
            if id_ in self.spared and _is_an_agents(self.state.event(with_ticket)):
                made.append(change.LearningSpared(id_))
                with_ticket = None
            else:  # Only restoring the ticket brings it back.
                self._set(id_, said, REVERTED, with_ticket)
                gone.remove(REVERTED)
        made += dict.fromkeys(_taken_off(id_, m) for m in sorted(gone) if m.kind != "echo")
        if gone & {FORGOTTEN, REVERTED}:
            made += [change.LearningTakenBack(id_, each) for each in self._set_aside_in(id_)]
        if gone & {FORGOTTEN, REVERTED}:  # A restore takes both off.
            new |= wanted.keys() & ({FORGOTTEN} if with_ticket else {FORGOTTEN, REVERTED})
        made += [fact for mark in sorted(new) if (fact := self._put_on(id_, mark))]
        if not goes_with_writer:
            undoes = _UNDOES if self.intake.withdraw else {}
            self.plan.moved.update(undoes.get(n, n) for n in _nouns(made))
        cause = next((wanted[mark] for mark in (FORGOTTEN, REVERTED) if mark in new), None)
        origin, body = ([], {}) if cause is None else self._reason(cause)
        if made:
            self.plan.rows.append(Row([*origin, *made], body))

    def _set_aside_in(self, id_: str) -> list[str]:
        """Those of this sync's projects that have withdrawn it for themselves."""
        return [each for each in set_aside.projects_of(self.state, id_) if each in self.scopes]

    def _put_on(self, id_: str, mark: Mark) -> Fact | None:
        match mark.kind:
            case "forgotten":
                return change.LearningForgotten(id_)
            case "reverted":
                return change.LearningReverted(id_)
            case "pinned":
                return change.LearningPinned(id_)
            case "echo":
                here = mark.of != id_ and learnings.find(self.state, mark.of)
                return LearningEchoed(id_, (mark.of,)) if here else None
            case "helped" | "misled":
                return LearningVoted(id_, mark.kind, mark.of)

    def _reason(self, claims: list[Claim]) -> tuple[list[Fact], dict[str, Any]]:
        """Agents are told a withdrawal's reason from the event that hides the learning."""
        if not claims:
            return [], {"args": {"reason": _UNTRUSTED}}
        claim, entry = claims[0], None
        if claim.seq:
            body, entry = self.state.event(claim.seq).body, sync.entry_at(self.state, claim.seq)
        else:
            body, entry = self.causes[claim.token].body, self.causes[claim.token].name
        kept = {"args": {"reason": text_in(body.get("args", {}), "reason")}}
        origin: list[Fact] = [facts.EntryTaken(entry, claim.writer)] if entry else []
        return origin, kept | ({"writer": body["writer"]} if "writer" in body else {})


def _is_an_agents(event: Event) -> bool:
    """Whether a withdrawal was made by a tool, or by a command in an agent's shell."""
    return event.head.tool == _AGENTS_REVERT or text_in(event.body, "client").endswith(" shell")


def _nouns(made: list[Fact]) -> list[str]:
    return [_NOUNS[type(fact)] for fact in made if type(fact) in _NOUNS]


def _has_outcome(arrival: Arrival) -> bool:
    return isinstance(arrival.statement, entries.Learning) and bool(arrival.statement.outcome)


def _taken_off(id_: str, mark: Mark) -> Fact:
    if mark == PINNED:
        return change.LearningUnpinned(id_)
    return LearningUnvoted(id_, mark.of) if mark.of else change.LearningRestored(id_)


class Through(Arguments, kw_only=True, frozen=True):
    target: str | None = None
    untrusted: str | None = None


def _decide(call: Call[Intake], args: Through) -> Decision[dict[str, int]]:
    made = plan(call.state, call.observed, call.new_uuid)
    return Decision(made.facts, rows=made.rows, result=dict(made.moved))


MERGE = Command("sync", Through, _decide, role="sync")
