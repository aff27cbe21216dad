"""Taking in what other stores have said, by the rule in `marks`.

Each merge leaves a learning's marks here equal to what the tokens say. So any difference that the
next merge finds was made here, and becomes this store's own statement.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from journal.facts import Fact
from journal.facts import learnings as change
from journal.facts import sync as facts
from journal.facts.items import ItemImported
from journal.facts.projects import ProjectInherited
from journal.feeds import entries
from journal.line import Event, timestamp
from projections import projects
from projections.items import Item
from projections.learnings import learnings, rules, succession
from projections.state import State, text_in
from projections.systems import cycle, sync
from projections.systems.sync import Claim, Mark, Said
from server.arguments.shapes import Arguments
from server.callers.identity import Identity
from server.clients import shell
from server.learnings import writing
from server.learnings.writing import New
from server.pipeline.call import Call, Command, Decision, Row
from server.sync import own_marks
from server.sync.arrivals import Arrival
from server.sync.marks import (
    FORGOTTEN,
    NEVER_TAKEN_OFF,
    PINNED,
    REVERTED,
    is_orphan,
    marks_in_force,
    nouns,
    put_on,
    taken_off,
)
from server.sync.own_marks import OwnMarks

_AGENTS_REVERT = "revert_reasoning_transaction"
_UNTRUSTED = "Its writer is no longer trusted."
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
    own_writers: frozenset[str] = frozenset()
    """The owner's machines. Every other writer is a teammate."""

    @property
    def is_mine(self) -> bool:
        """Whether it comes from the owner's other machines."""
        return self.project == entries.MINE


@dataclass
class MergePlan:
    rows: list[Row] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    """For the call's own event."""
    moved: Counter[str] = field(default_factory=Counter)
    """What is taken in, by noun; or what had come from the writer that is withdrawn."""
    own: dict[str, Said] = field(default_factory=lambda: defaultdict(Said))
    """What this store now says for the first time."""


def plan(state: State, intake: Intake, new_uuid: Callable[[], UUID]) -> MergePlan:
    return _Merge(state, intake, new_uuid).run()


class _Merge:
    def __init__(self, state: State, intake: Intake, new_uuid: Callable[[], UUID]) -> None:
        self.state, self.intake, self.new_uuid = state, intake, new_uuid
        self.plan = MergePlan()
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
        self.arrived: set[str] = set()
        """The learnings that this merge makes."""
        self.replaced: dict[str, tuple[str, ...]] = {}
        """And what each of those replaces, if it is the owner's."""
        self.rules = rules.every_rule(state)
        self.own_marks = OwnMarks(state, Identity().names(state)).by_id if intake.is_mine else {}

    def run(self) -> MergePlan:
        state, intake = self.state, self.intake
        taken = sync.taken(state, (each.name for each in intake.arrivals))
        news: dict[str, list[Arrival]] = defaultdict(list)
        inheritances = []
        for arrival in intake.arrivals:
            if arrival.name in taken:
                continue
            if isinstance(arrival.statement, entries.Inheritance):
                inheritances.append((arrival, arrival.statement))
            else:
                news[arrival.statement.id].append(arrival)
        ids = list(news) if intake.arrivals else self._in_question()
        known, said = sync.named(state, ids), sync.said(state, ids)
        here = sync.marks_here(state, ids)
        for id_ in ids:
            here[id_] |= self.own_marks.get(id_, {})
            if not intake.is_mine:
                said[id_].claims = [
                    c for c in said[id_].claims if c.mark.kind not in own_marks.KINDS
                ]
            learning = known.get(id_)
            if learning and news[id_] and learning.scope not in self.scopes:
                continue  # A feed has no say in another project.
            if learning:
                self._note_own_changes(learning, said[id_], here[id_])
                if not learning.tag and any(map(_has_outcome, news[id_])):
                    self.plan.moved["outcome"] += 1
            for arrival in news[id_]:
                self._take(arrival, said[id_])
            if learning and PINNED in marks_in_force(said[id_], self.after):
                self._protect_pin(learning, said[id_], here[id_])
            elif learning and self._is_a_rule(learning):
                said[id_] = self._without_teammates_withdrawals(said[id_])
            if said[id_].holders:
                self._follow(id_, learning, said[id_], here[id_])
        for arrival, inheritance in inheritances:
            self._inherit(arrival, inheritance)
        return self.plan

    def _inherit(self, arrival: Arrival, told: entries.Inheritance) -> None:
        state, made, body = self.state, list[Fact](), arrival.body
        if told.id != told.former and projects.sees_directly(state, told.id, told.former) is None:
            made.append(ProjectInherited(told.id, told.former))
            if projects.is_known(state, told.id):
                body = body | {"project": projects.name_of(state, told.id)}
        self.plan.rows.append(Row([facts.EntryTaken(arrival.name, arrival.writer), *made], body))

    def _is_a_rule(self, learning: Item) -> bool:
        """One that is the owner's alone, so that no teammate can take it from them."""
        return learning.n in self.rules and not learnings.marks_of(self.state, learning).pinned

    def _without_teammates_withdrawals(self, said: Said) -> Said:
        own = {"", *self.intake.own_writers}
        withdrawals = (FORGOTTEN, REVERTED)
        kept = [
            claim for claim in said.claims if claim.writer in own or claim.mark not in withdrawals
        ]
        return replace(said, claims=kept)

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
        return list(dict.fromkeys([*sync.with_marks(self.state, self.scopes), *self.own_marks]))

    def _note_own_changes(self, learning: Item, said: Said, here: dict[Mark, int]) -> None:
        id_ = learning.id
        heeded = self._without_teammates_withdrawals(said) if self._is_a_rule(learning) else said
        agreed = marks_in_force(heeded, self.before)
        for mark in sorted(here.keys() - agreed.keys()):
            self._set(id_, said, mark, here[mark])
        gone = [mark for mark in agreed if mark not in here and mark.kind not in NEVER_TAKEN_OFF]
        tokens = sorted({claim.token for mark in gone for claim in agreed[mark]})
        self._lift(id_, said, tokens)
        if REVERTED in gone and is_orphan(said, self.before):
            said.holders.add("")  # Whoever restores an untrusted writer's learning vouches for it.
            self.plan.rows.append(Row([facts.LearningHeld(id_)], {}))

    def _set(self, id_: str, said: Said, mark: Mark, seq: int) -> None:
        claim = Claim(mark, self.new_uuid().hex, "", seq)
        said.claims.append(claim)
        self.plan.own[id_].claims.append(claim)
        is_a_withdrawal = mark in (FORGOTTEN, REVERTED) or mark.kind == "set_aside"
        reason = self.state.text(seq, "reason") if is_a_withdrawal else ""
        body = {"args": {"reason": reason}} if reason else own_marks.body_of(self.state, mark, seq)
        self.plan.rows.append(Row([facts.MarkSet(id_, claim.token, *mark)], body))

    def _take(self, arrival: Arrival, said: Said) -> None:
        told, writer, body = arrival.statement, arrival.writer, arrival.body
        made: list[Fact] = [facts.EntryTaken(arrival.name, writer)]
        if isinstance(told, entries.Learning):
            if said.holders:
                body = _whose(body)
            else:
                made += self._created(told, body["args"]["learning"], writer)
                body = {"project": self.intake.project_name} | body
                body |= {"rule": True} if told.rule else {}
            said.holders.add(writer)
            made.append(facts.LearningHeld(told.id, writer, timestamp(told.at), told.outcome))
        elif isinstance(told, entries.Mark):
            mark = Mark(told.kind, told.of or "")
            said.claims.append(Claim(mark, told.token, writer, 0))
            self.causes[told.token] = arrival
            made.append(facts.MarkSet(told.id, told.token, *mark, writer))
        elif isinstance(told, entries.Lift):
            said.lifts.add((told.token, writer))
            made.append(facts.MarkLifted(told.id, told.token, writer))
        self.plan.rows.append(Row(made, body))

    def _created(self, told: entries.Learning, text: str, writer: str) -> list[Fact]:
        state, project = self.state, told.project or self.intake.project
        known = sync.named(state, told.supersedes) if told.supersedes else {}
        staying = {told.id}
        if not self.intake.is_mine:
            homes = (project, *self.scopes)
            staying |= {id_ for id_, named in known.items() if named.scope not in homes}
        if writer not in self.intake.own_writers:
            staying |= {id_ for id_, named in known.items() if self._is_a_rule(named)}
        older = tuple(id_ for id_ in told.supersedes if id_ not in staying)
        for id_ in older:
            if id_ in known and learnings.marks_of(state, known[id_]).pinned:
                self._guard(id_)
        self.plan.moved["correction" if older else "learning"] += 1
        self.arrived.add(told.id)
        new = New(told.id, text, project, older, person=told.by == "person", quiet=told.quiet)
        written = writing.facts_as_given(state, new, self.twins)
        if self.intake.is_mine:
            here = {*sync.named(state, told.sets_aside), *self.arrived} - {told.id}
            aside = [id_ for id_ in told.sets_aside if id_ in here]
            written += [change.LearningSetAside(id_, by=told.id) for id_ in aside]
            self.replaced[told.id] = (*told.supersedes, *aside)
        return [ItemImported("feed"), *written] if told.by == "import" else written

    def _follow(self, id_: str, learning: Item | None, said: Said, here: dict[Mark, int]) -> None:
        """Give a learning the marks that the tokens say it has."""
        wanted = marks_in_force(said, self.after)
        goes_with_writer = is_orphan(said, self.before) != is_orphan(said, self.after)
        if goes_with_writer:
            self.plan.moved["learning"] += 1
        if self.intake.is_mine:
            self._follow_own_marks(id_, wanted, here, is_new=learning is None)
        gone = {mark for mark in here.keys() - wanted.keys() if mark.kind not in own_marks.KINDS}
        new = {mark for mark in wanted.keys() - here.keys() if mark.kind not in own_marks.KINDS}
        if not (gone or new):
            return
        made: list[Fact] = []
        with_ticket = self._reverted_with_its_ticket(learning)
        if with_ticket and REVERTED in gone:
            if id_ in self.spared and _is_an_agents(self.state.event(with_ticket)):
                made.append(change.LearningSpared(id_))
                with_ticket = None
            else:  # Only restoring the ticket brings it back.
                self._set(id_, said, REVERTED, with_ticket)
                gone.remove(REVERTED)
        made += dict.fromkeys(taken_off(id_, m) for m in sorted(gone) if m.kind != "echo")
        if gone & {FORGOTTEN, REVERTED}:  # A restore takes both off.
            new |= wanted.keys() & ({FORGOTTEN} if with_ticket else {FORGOTTEN, REVERTED})
        made += [fact for mark in sorted(new) if (fact := put_on(self.state, id_, mark))]
        if not goes_with_writer:
            undoes = _UNDOES if self.intake.withdraw else {}
            self.plan.moved.update(undoes.get(noun, noun) for noun in nouns(made))
        cause = next((wanted[mark] for mark in (FORGOTTEN, REVERTED) if mark in new), None)
        origin, body = ([], {}) if cause is None else self._reason(cause)
        if made:
            self.plan.rows.append(Row([*origin, *made], body))

    def _reverted_with_its_ticket(self, learning: Item | None) -> int | None:
        """The seq of its ticket's revert, if that hides it."""
        ticket = cycle.ticket(self.state, learning.ticket) if learning else None
        if not (learning and ticket and ticket.reverted):
            return None
        is_spared = (learnings.marks_of(self.state, learning).spared or 0) > ticket.reverted
        return None if is_spared else ticket.reverted

    def _follow_own_marks(
        self, id_: str, wanted: dict[Mark, list[Claim]], here: dict[Mark, int], *, is_new: bool
    ) -> None:
        """Each in an event of its own, as some bring text."""
        for mark in sorted(here.keys() - wanted.keys()):
            if fact := own_marks.taken_off(id_, mark):
                self.plan.rows.append(Row([fact], {}))
                self.plan.moved.update(nouns([fact]))
        replaced = self.replaced.get(id_, ())
        for mark in sorted(wanted.keys() - here.keys()):
            is_due = mark.kind in own_marks.KINDS and mark.of not in replaced
            if is_due and (fact := own_marks.put_on(self.state, id_, mark)):
                body = self._body_of(wanted[mark][0])
                kept = {key: text for key, text in body.items() if key in ("project", "said_at")}
                self.plan.rows.append(Row([fact], kept))
                self.plan.moved.update([] if is_new and mark.kind == "moved" else nouns([fact]))
        # What it corrects or echoes may be private here, although it is not itself.
        may_seem_private = replaced or any(mark.kind == "echo" for mark in wanted)
        if is_new and may_seem_private and own_marks.PRIVATE not in wanted:
            self.plan.rows.append(Row([change.LearningShared(id_)], {}))

    def _body_of(self, claim: Claim) -> dict[str, Any]:
        return self.state.event(claim.seq).body if claim.seq else self.causes[claim.token].body

    def _reason(self, claims: list[Claim]) -> tuple[list[Fact], dict[str, Any]]:
        """Agents are told a withdrawal's reason from the event that hides the learning."""
        if not claims:
            return [], {"args": {"reason": _UNTRUSTED}}
        claim = claims[0]
        entry = sync.entry_at(self.state, claim.seq) if claim.seq else self.causes[claim.token].name
        body = self._body_of(claim)
        kept = {"args": {"reason": text_in(body.get("args", {}), "reason")}}
        origin: list[Fact] = [facts.EntryTaken(entry, claim.writer)] if entry else []
        return origin, kept | _whose(body)


def _whose(body: dict[str, Any]) -> dict[str, Any]:
    """The part of an arrival's body that names a teammate, or a machine of the owner's."""
    return {key: body[key] for key in ("writer", "machine") if key in body}


def _is_an_agents(event: Event) -> bool:
    """Whether a withdrawal was made by a tool, or by a command in an agent's shell."""
    is_in_a_shell = shell.is_a_callers_name(text_in(event.body, "client"))
    return event.head.tool == _AGENTS_REVERT or is_in_a_shell


def _has_outcome(arrival: Arrival) -> bool:
    return isinstance(arrival.statement, entries.Learning) and bool(arrival.statement.outcome)


class Through(Arguments, kw_only=True, frozen=True):
    target: str | None = None
    untrusted: str | None = None


def _decide(call: Call[Intake], args: Through) -> Decision[dict[str, int]]:
    made = plan(call.state, call.observed, call.new_uuid)
    return Decision(made.facts, rows=made.rows, result=dict(made.moved))


MERGE = Command("sync", Through, _decide, role="sync")
