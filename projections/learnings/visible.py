"""Which learnings a reader sees. Every list, search and look-up of learnings goes through here.

A reader does not see:

- those of other projects, but for the global ones;
- what a former project wrote after its heir had parted from it;
- those that are private to another user.

Of the rest, some do not *show*: the withdrawn ones, those that are set aside for this reader, the
spare copies of a line that several machines imported, and for an agent those that wait for their
owner. A reader can still name these by id.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from projections import items, projects
from projections.items import Item
from projections.learnings import copies, evidence, learnings, privacy, rules, set_aside, succession
from projections.learnings.rules import Proposal, Quote
from projections.learnings.set_aside import SetAside
from projections.state import State, json_list

_IN_THE_PROJECTS = "(? IS NULL OR scope IN (SELECT value FROM json_each(?)))"


@dataclass(frozen=True)
class Visible:
    """It keeps what it has worked out, so make another once the state has changed."""

    state: State
    projects: tuple[str, ...] | None
    """The reader's own project first. None stands for every project."""
    users: tuple[str, ...] | None
    """The names under which the reader writes. None is for `ignoring_privacy`."""
    by_a_person: bool = False

    def in_projects(self, projects: tuple[str, ...] | None) -> "Visible":
        """What the same reader sees from these projects, or with None of all."""
        return replace(self, projects=projects)

    def __contains__(self, learning: Item) -> bool:
        in_the_projects = self.projects is None or learning.scope in self.projects
        return in_the_projects and learning.n not in self.out_of_sight

    def shows(self, learning: Item) -> bool:
        return bool(learning.live) and learning in self and learning.n not in self.not_showing

    def find(self, id_: str) -> Item | None:
        """The learning with this whole id, whether or not it shows."""
        learning = learnings.find(self.state, id_)
        return learning if learning and learning in self else None

    def status(self, learning: Item) -> str:
        """One of live, forgotten, reverted and superseded."""
        if learning.live and (aside := self.set_aside.get(learning.n)):
            return aside.status
        return learnings.status(self.state, learning)

    def hidden_at(self, learning: Item) -> int | None:
        """The seq of the event that withdrew it for this reader, if one has."""
        if learning.live and (aside := self.set_aside.get(learning.n)):
            return aside.seq
        return learnings.hidden_at(self.state, learning)

    def correction(self, learning: Item) -> Item | None:
        """The newest learning that shows in its place."""
        if learning.live and (aside := self.set_aside.get(learning.n)):
            newer = self.find(aside.correction)
        else:
            newer = succession.correction(self.state, learning.id)
        if newer is None or newer not in self:
            return None
        return newer if self.shows(newer) else self.correction(newer)

    def every(self, *, withdrawn_too: bool = False) -> list[Item]:
        """Newest first. This scans, so it is for commands and not for tools."""
        live = "" if withdrawn_too else "AND live"
        clauses = f"WHERE kind = 'learning' AND {_IN_THE_PROJECTS} {live} ORDER BY ts DESC, n DESC"
        left_out = self.out_of_sight if withdrawn_too else self.not_showing
        found = items.select(self.state, clauses, *self._projects_in_sql)
        return [learning for learning in found if learning.n not in left_out]

    def latest(self, limit: int) -> list[Item]:
        """At least the last `limit` that each project was given, newest first."""
        most = limit + len(self.not_showing)
        found = self._showing(
            learning
            for project in self.projects or ()
            for learning in items.latest(self.state, "learning", project, most)
        )
        # By time and not by seq, because an import brings old ones last.
        return sorted(found, key=lambda learning: learning.ts, reverse=True)

    def pins(self) -> list[Item]:
        """In the order that they were pinned."""
        sql = f"""SELECT n FROM learning_marks CROSS JOIN items USING (n)
                  WHERE pinned IS NOT NULL AND live AND {_IN_THE_PROJECTS} ORDER BY pinned, n"""
        numbers = self.state.column(sql, *self._projects_in_sql)
        return self._showing(items.at(self.state, n) for n in numbers)

    def ever_pinned(self) -> list[Item]:
        """Those that are pins, and those that were: withdrawn, replaced or unpinned since."""
        clauses = "WHERE n IN (SELECT n FROM learning_marks WHERE was_pinned)"
        return [learning for learning in items.select(self.state, clauses) if learning in self]

    def rules(self) -> list[Item]:
        """The reader's own, pinned or not: most often said first, and then most lately."""
        return self._showing(rules.of_users(self.state, self.users or (), self.projects))

    def pins_and_rules(self) -> list[Item]:
        """As `pins` and `rules`, without the cost of putting the rules in order."""
        own = rules.last_said_by(self.state, self.users or (), self.projects)
        return [*self.pins(), *self._showing(own)]

    def is_own_rule(self, learning: Item) -> bool:
        return rules.is_rule_of(self.state, learning, self.users or ())

    def is_own(self, learning: Item) -> bool:
        """Whether the reader, or one of their agents, put it in this log."""
        return self.users is None or privacy.user_of(self.state.event(learning.seq)) in self.users

    def quotes(self, learning: Item) -> list[Quote]:
        """The reader's own words behind it. Sharing a rule does not share those."""
        return rules.quotes(self.state, learning, self.users)

    def proposals(self) -> list[Proposal]:
        """The rules that the reader's agents have proposed, and no hook has found typed."""
        found = rules.proposals(self.state, self.users or ())
        return [proposal for proposal in found if proposal.learning in self]

    def declined(self) -> list[Item]:
        """Those that were forgotten or reverted, newest first."""
        withdrawn = (
            learning for learning in self.every(withdrawn_too=True) if not self.shows(learning)
        )
        return [
            learning for learning in withdrawn if self.status(learning) in ("forgotten", "reverted")
        ]

    def with_text(self, text: str) -> Item | None:
        """The first learning that shows with this text, white space aside."""
        first = learnings.same_learning(self.state, text)
        return next(reversed(self.twins(first)), None) if first else None

    def twins(self, learning: Item) -> list[Item]:
        """Those that show with its text, newest first. It is among them if it shows itself."""
        numbers = sorted(learnings.with_its_text(self.state, learning), reverse=True)
        return self._showing(items.at(self.state, n) for n in numbers)

    def pushable(self, learning: Item, *, though_search_only: bool = False) -> bool:
        """Whether one that shows may be handed to an agent that did not ask."""
        state = self.state
        marks = learnings.marks_of(state, learning)
        if marks.pinned or self.is_own_rule(learning):
            return True
        return not (
            (marks.quiet and not though_search_only)
            or evidence.record(state, learning).disputed
            or succession.pins_corrected_by(state, learning.id)
            or evidence.withdrawn_originals(state, learning)
        )

    @cached_property
    def private_to_others(self) -> frozenset[int]:
        if self.users is None:
            return frozenset()
        return frozenset(privacy.private_to_others(self.state, self.users))

    @cached_property
    def out_of_sight(self) -> frozenset[int]:
        """The `n` of each learning in the reader's projects that they do not see."""
        return self.private_to_others.union(self._written_after_the_split())

    @cached_property
    def never_listed(self) -> frozenset[int]:
        """The `n` of those that stay out even of a list or a search that has withdrawn ones."""
        waiting = () if self.by_a_person else rules.waiting(self.state)
        return self.out_of_sight.union(waiting, self.spare_copies)

    @cached_property
    def spare_copies(self) -> frozenset[int]:
        """The `n` of each copy of an imported line for which another machine's stands."""
        return frozenset(copies.spare(self.state, self.out_of_sight))

    @cached_property
    def not_showing(self) -> frozenset[int]:
        """The `n` of each live learning there that does not show, for a search to leave out."""
        return self.never_listed.union(self.set_aside)

    @cached_property
    def set_aside(self) -> dict[int, SetAside]:
        """By `n`, the learnings that are set aside for this reader."""
        own = [aside for aside in set_aside.every(self.state) if self._applies(aside)]
        later = {newer.n: aside for aside in own for newer in self._later_corrections(aside)}
        return later | {aside.n: aside for aside in own}

    def _later_corrections(self, aside: SetAside) -> list[Item]:
        """What a former project has written in place of a learning since its heir put that away.

        These must not bring it back. But an agent may have put an ordinary learning away, and so
        that hides no pin or rule.
        """
        state = self.state
        older = items.at(state, aside.n)
        if older.live or not self.projects or older.scope == self.projects[0]:
            return []
        newer = [learnings.find(state, id_) for id_ in succession.superseders(state, older.id)]
        inherited = [each for each in newer if each and each.scope == older.scope]
        if any(each.seq < aside.seq for each in inherited):
            return []  # The heir had seen it corrected already.
        if self._is_a_pin_or_a_rule(older):
            return inherited
        return [each for each in inherited if not self._is_a_pin_or_a_rule(each)]

    def _is_a_pin_or_a_rule(self, learning: Item) -> bool:
        is_pinned = learnings.marks_of(self.state, learning).pinned
        return bool(is_pinned) or rules.is_rule(self.state, learning)

    def _applies(self, aside: SetAside) -> bool:
        state = self.state
        if aside.project:
            return aside.project in (self.projects or ())
        correction = self.find(aside.correction)
        if correction is None:
            return False
        if self.projects is None and correction.scope != items.at(state, aside.n).scope:
            return False  # Its own project still has it.
        is_reverted = succession.reverted_at(state, correction.id)
        return not is_reverted or succession.successor(state, correction.id) is not None

    def _written_after_the_split(self) -> set[int]:
        """The `n` of each learning that the reader's project does not see in its former ones.

        An heir sees what its former project had when they parted, the reflections of tasks that
        were under way then, and corrections of those.
        """
        state, unseen = self.state, set()
        sql = """SELECT n, id, id IN (SELECT newer FROM supersedes)
                            OR id IN (SELECT correction FROM set_aside)
                 FROM items WHERE kind = 'learning' AND scope = ? AND n > ?
                 AND NOT EXISTS (SELECT 1 FROM tickets WHERE id = items.id AND opened <= ?)"""
        moved_there = """SELECT n FROM moves CROSS JOIN items USING (n)
                         WHERE scope = ? AND moves.seq > ?"""
        for former, (last_n, last_seq) in projects.parted_at(state, self.projects or ()).items():
            unseen.update(state.column(moved_there, former, last_seq))
            for n, id_, is_correction in state.run(sql, former, last_n, last_seq).fetchall():
                older = set_aside.all_replaced(state, id_) if is_correction else ()
                corrected = filter(None, (learnings.find(state, older_id) for older_id in older))
                if all(learning.n > last_n for learning in corrected):
                    unseen.add(n)
        return unseen

    @property
    def _projects_in_sql(self) -> tuple[str | None, str | None]:
        listed = None if self.projects is None else json_list(self.projects)
        return listed, listed

    def _showing(self, found: Iterable[Item]) -> list[Item]:
        return [learning for learning in found if self.shows(learning)]


def ignoring_privacy(state: State, projects: Collection[str] | None) -> Visible:
    """What these projects hold, whoever it is private to.

    This is for the audit, which withholds texts by `withholding`, and for sync, which asks the
    policy what may leave.
    """
    return Visible(state, None if projects is None else tuple(projects), None, by_a_person=True)
