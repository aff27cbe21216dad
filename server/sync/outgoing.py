"""What leaves this machine. Nothing enters a feed but through here."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Literal

import msgspec

from journal import limits
from journal.code.records import Code, code_in
from journal.feeds import entries
from journal.feeds.entries import Inheritance, Learning, Lift, Mark, Statement, Text
from journal.feeds.feed import Feed
from projections import projects
from projections.items import Item
from projections.learnings import learnings, rules, set_aside, succession
from projections.state import State, text_in
from projections.systems import cycle, sync
from projections.systems.sync import Said
from server.learnings.instructed import is_from_an_instruction_file
from server.pipeline.stale import screened
from server.policy.leaving import without_local_paths
from server.sync import own_marks
from server.sync.gate import Gate
from server.sync.marks import FORGOTTEN, marks_in_force

_NOUNS = {
    "forgotten": "withdrawal",
    "reverted": "withdrawal",
    "pinned": "pin",
    "helped": "vote",
    "misled": "vote",
    "echo": "echo",
    "set_aside": "withdrawal",
    "rule": "rule",
    "moved": "move",
}
_LIFTED = {"withdrawal": "restore", "pin": "unpin", "rule": "move"}


class Outgoing:
    """One share's."""

    def __init__(self, state: State, gate: Gate) -> None:
        self._state, self._gate = state, gate
        self._root, self._scopes = gate.share.root, gate.scopes
        self._is_mine = gate.share.is_mine
        self.private: list[str] = []
        """The live learnings that `news` has held back for being private."""
        self.counts: Counter[str] = Counter()
        """Of what `news` has given, by noun."""

    def news(
        self, feed: Feed | None, unrecorded: Mapping[str, Said] | None = None
    ) -> Iterator[tuple[Statement, Text]]:
        """What the feed lacks. `unrecorded` has statements that the log does not hold yet."""
        told = [each.entry for each in feed.lines] if feed else []
        published = {e.id: e.outcome for e in told if isinstance(e, Learning)}
        tokens = {(type(e), e.token) for e in told if isinstance(e, Mark | Lift)}
        self._gate.published = set(published)
        marked = self._gate.with_marks()
        said = sync.said(self._state, marked)
        for id_, more in (unrecorded or {}).items():
            said[id_].claims += more.claims
            said[id_].lifts |= more.lifts
        for learning in self._gate.candidates():
            if learning.id in published:
                if learning.tag and not published[learning.id]:
                    self.counts["outcome"] += 1
                    yield self._entry(learning), self.text(learning)
            elif why := self._gate.why_it_stays(learning):
                if why == "private" and learning.live and self._gate.is_of_this_project(learning):
                    self.private.append(learning.id)
            elif _is_id(learning.id) and self._has_its_marks_ready(learning, said[learning.id]):
                entry = self._entry(learning)
                published[learning.id] = entry.outcome
                self.counts["correction" if entry.supersedes else "learning"] += 1
                yield entry, self.text(learning)
        known = sync.named(self._state, marked)
        for id_ in marked:
            if not said[id_].has_own_changes():
                continue
            if id_ in published or self._gate.has_a_say_in(known[id_]):
                yield from self._marks(id_, said[id_], tokens)
        if self._is_mine:
            yield from self._inheritances(told)

    def _has_its_marks_ready(self, learning: Item, said: Said) -> bool:
        """One that was written since this sync's merge must not go ahead of its private mark."""
        is_private = own_marks.PRIVATE in self._gate.own_marks.get(learning.id, ())
        return not is_private or own_marks.PRIVATE in marks_in_force(said, ())

    def _inheritances(self, told: list[entries.Entry]) -> Iterator[tuple[Statement, Text]]:
        """Without these, a project that was renamed would start empty on another machine."""
        state = self._state
        sent = {(entry.id, entry.former) for entry in told if isinstance(entry, Inheritance)}
        for heir, former, seq in state.run("SELECT project, former, seq FROM splits").fetchall():
            head = state.event(seq).head
            if (heir, former) not in sent and head.tool != "sync":
                entry = Inheritance(heir, former, datetime.fromisoformat(head.ts))
                yield entry, _screened(Text(project=self._name_of(heir)))

    def _name_of(self, project: str) -> str:
        return without_local_paths(projects.name_of(self._state, project), [])

    def _marks(
        self, id_: str, said: Said, published: set[tuple[type, str]]
    ) -> Iterator[tuple[Statement, Text]]:
        travelling = {claim.token: self._as_it_travels(claim.mark) for claim in said.claims}
        for (_, of), token, writer, seq in said.claims:
            mark = travelling[token]
            if mark and not writer and (Mark, token) not in published and (not of or _is_id(of)):
                self._count(_NOUNS.get(mark.kind))
                yield Mark(id_, token, mark.kind, mark.of or None), self.reason(seq)
        for token, writer in sorted(said.lifts):
            mark = travelling.get(token, FORGOTTEN)
            if mark and not writer and (Lift, token) not in published:
                noun = _NOUNS.get(mark.kind)
                self._count(noun and _LIFTED.get(noun, noun))
                yield Lift(id_, token), Text()

    def _as_it_travels(self, mark: sync.Mark) -> sync.Mark | None:
        """None for one that this feed does not carry."""
        if self._is_mine:
            return mark
        if mark.kind == "set_aside":  # To the team of the heir that did so, it is forgotten.
            return FORGOTTEN if mark.of in self._scopes else None
        return None if mark.kind in own_marks.KINDS else mark

    def _count(self, noun: str | None) -> None:
        if noun:
            self.counts[noun] += 1

    def redactions(self, feed: Feed) -> Iterator[tuple[int, Text]]:
        """The lines whose text has since been masked in the log, and how each reads now."""
        state, masked = self._state, sync.redacted(self._state)
        said = sync.said(state, {e.entry.id for e in feed.lines if isinstance(e.entry, Mark)})
        for at, line in enumerate(list(feed.lines)):
            now = None
            if isinstance(entry := line.entry, Learning):
                learning = learnings.find(state, entry.id)
                if learning and masked.intersection(self._sources(learning)):
                    now = self.text(learning)
            elif isinstance(entry, Mark):
                for each in said[entry.id].claims:
                    if (each.token, each.writer) == (entry.token, "") and each.seq in masked:
                        now = self.reason(each.seq)
            if now is not None and now != line.text:
                self.counts["redaction"] += 1
                yield at, now

    def _entry(self, learning: Item) -> Learning:
        state = self._state
        marks = learnings.marks_of(state, learning)
        older = self._replaced_by(learning)
        known = sync.named(state, older) if older else {}
        foreign = {id_ for id_, each in known.items() if each.scope not in self._scopes}
        older = [id_ for id_ in older if id_ not in foreign and _is_id(id_)]
        superseded = set(succession.all_below(state, learning.id) if self._is_mine else older)
        chain = (learning.id, *older) if self._is_mine else ()
        aside = {id_ for newer in chain for id_ in set_aside.corrected_by(state, newer)}
        by: Literal["agent", "person", "import"] = "import" if learning.source else "agent"
        at = datetime.fromisoformat(learning.ts)
        entry = {
            "id": learning.id,
            "at": at if at.tzinfo else at.replace(tzinfo=UTC),
            "by": "person" if marks.person else by,
            "supersedes": [id_ for id_ in older if id_ in superseded],
            "sets_aside": [id_ for id_ in older if id_ in aside and id_ not in superseded],
            "outcome": learning.tag,
            # A feed has no file's name, and an instruction file's line must fill no briefing.
            "quiet": bool(marks.quiet) or is_from_an_instruction_file(state, learning),
            "rule": rules.is_rule(state, learning) and not self._is_mine,
            "project": learning.scope if self._is_mine else None,
        }
        return msgspec.convert(entry, Learning)

    def _replaced_by(self, learning: Item) -> list[str]:
        """The ids of what it replaces, directly or not, or as many as an entry can hold.

        Of a longer chain it names the nearest, and then those that a teammate may have. The entries
        of these name what lies beyond them.
        """
        older = set_aside.all_replaced(self._state, learning.id)
        if len(older) <= limits.LIST_ITEMS:
            return older
        nearest = limits.LIST_ITEMS // 2
        shared_first = sorted(older[nearest:], key=self._gate.is_shared, reverse=True)
        return [*older[:nearest], *shared_first][: limits.LIST_ITEMS]

    def _sources(self, learning: Item) -> list[int]:
        """The events that hold its text and its task."""
        ticket = cycle.ticket(self._state, learning.ticket)
        return [learning.seq, ticket.opened] if ticket else [learning.seq]

    def text(self, learning: Item) -> Text:
        state = self._state
        bodies = [state.event(seq).body for seq in self._sources(learning)]
        roots = [text_in(body, key) for body in bodies for key in ("project", "checkout")]
        roots.append(self._root)
        code = code_in(bodies[0]) or Code()
        text = Text(
            without_local_paths(learnings.text(state, learning), roots),
            without_local_paths(learnings.task(state, learning), roots),
            tuple(learnings.files(state, learning)),
            code.commit or "" if code.cites else "",
            code.cites,
            project=self._name_of(learning.scope or "") if self._is_mine else "",
        )
        return _screened(text)

    def reason(self, seq: int) -> Text:
        """The text of a mark, which this event has set."""
        if not seq:
            return Text()
        body = self._state.event(seq).body
        reason = without_local_paths(self._state.text(seq, "reason"), [self._root])
        if not self._is_mine:
            return _screened(Text(reason=reason))
        project = without_local_paths(text_in(body, "project"), [])
        return _screened(Text(reason=reason, project=project, said_at=text_in(body, rules.SAID_AT)))


def _screened(text: Text) -> Text:
    return entries.portable(msgspec.convert(screened(text), Text))


def _is_id(given: str) -> bool:
    return re.fullmatch(entries.ID, given) is not None
