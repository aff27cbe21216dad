"""What leaves this machine. Nothing enters a feed but through here."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Literal

import msgspec

from journal import limits
from journal.code.records import Code, code_in
from journal.feeds import entries
from journal.feeds.entries import Learning, Lift, Mark, Statement, Text
from journal.feeds.feed import Feed
from projections import projects
from projections.items import Item
from projections.learnings import learnings, set_aside
from projections.state import State, text_in
from projections.systems import cycle, sync
from projections.systems.sync import Said
from server.pipeline.stale import screened
from server.sync.gate import Gate

_NOUNS = {
    "forgotten": "withdrawal",
    "reverted": "withdrawal",
    "pinned": "pin",
    "helped": "vote",
    "misled": "vote",
    "echo": "echo",
}
_LIFTED = {"withdrawal": "restore", "pin": "unpin"}


class Outgoing:
    """One share's."""

    def __init__(self, state: State, gate: Gate) -> None:
        self._state, self._gate = state, gate
        self._root, self._scopes = gate.share.root, gate.scopes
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
        for each in sync.own(self._state, self._scopes):
            if each.id in published:
                if each.tag and not published[each.id]:
                    self.counts["outcome"] += 1
                    yield self._entry(each), self.text(each)
            elif why := self._gate.why_it_stays(each):
                if why == "private" and each.live and self._gate.is_of_this_project(each):
                    self.private.append(each.id)
            elif _is_id(each.id):
                entry = self._entry(each)
                published[each.id] = entry.outcome
                self.counts["correction" if entry.supersedes else "learning"] += 1
                yield entry, self.text(each)
        ids = sync.with_marks(self._state, self._scopes)
        said, known = sync.said(self._state, ids), sync.named(self._state, ids)
        for id_ in ids:
            if more := (unrecorded or {}).get(id_):
                said[id_].claims += more.claims
                said[id_].lifts |= more.lifts
            teammates = said[id_].holders - {""}
            if id_ in published or (teammates and self._gate.is_of_this_project(known[id_])):
                yield from self._marks(id_, said[id_], tokens)

    def _marks(
        self, id_: str, said: Said, published: set[tuple[type, str]]
    ) -> Iterator[tuple[Statement, Text]]:
        for (kind, of), token, writer, seq in said.claims:
            if not writer and (Mark, token) not in published and (not of or _is_id(of)):
                self.counts[_NOUNS[kind]] += 1
                yield Mark(id_, token, kind, of or None), self.reason(seq)
        for token, writer in sorted(said.lifts):
            if not writer and (Lift, token) not in published:
                kinds = (_NOUNS[each.mark.kind] for each in said.claims if each.token == token)
                noun = next(kinds, "withdrawal")
                self.counts[_LIFTED.get(noun, noun)] += 1
                yield Lift(id_, token), Text()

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
        older = set_aside.all_replaced(state, learning.id, limits.LIST_ITEMS)
        known = sync.named(state, older) if older else {}
        foreign = {id_ for id_, each in known.items() if each.scope not in self._scopes}
        by: Literal["agent", "person", "import"] = "import" if learning.source else "agent"
        at = datetime.fromisoformat(learning.ts)
        entry = {
            "id": learning.id,
            "at": at if at.tzinfo else at.replace(tzinfo=UTC),
            "by": "person" if marks.person else by,
            "supersedes": [id_ for id_ in older if id_ not in foreign and _is_id(id_)],
            "outcome": learning.tag,
            "quiet": bool(marks.quiet),
        }
        return msgspec.convert(entry, Learning)

    def _sources(self, learning: Item) -> list[int]:
        """The events that hold its text and its task."""
        ticket = cycle.ticket(self._state, learning.ticket)
        return [learning.seq, ticket.opened] if ticket else [learning.seq]

    def text(self, learning: Item) -> Text:
        state = self._state
        bodies = [state.event(seq).body for seq in self._sources(learning)]
        roots = [text_in(body, key) for body in bodies for key in ("project", "checkout")]
        code = code_in(bodies[0]) or Code()
        text = Text(
            self._relative(learnings.text(state, learning), roots),
            self._relative(learnings.task(state, learning), roots),
            tuple(learnings.files(state, learning)),
            code.commit or "" if code.cites else "",
            code.cites,
        )
        return _screened(text)

    def reason(self, seq: int) -> Text:
        reason = self._state.text(seq, "reason") if seq else ""
        return _screened(Text(reason=self._relative(reason, [])))

    def _relative(self, text: str, roots: Iterable[str]) -> str:
        """Paths into the checkout or the home folder name this machine, and fit no other."""
        for root in sorted({self._root, *roots}, key=len, reverse=True):
            if root in text and (pattern := _folder(root)):
                text = pattern.sub(lambda found: "" if found[1] else ".", text)
        home = _folder(os.path.expanduser("~"))
        return home.sub(lambda found: "~" + (found[1] or ""), text) if home else text


@cache
def _folder(path: str) -> re.Pattern[str] | None:
    """None for one so short that it could be something else, as /app could be a route."""
    if not projects.is_path(path) or len(re.findall(r"[/\\][^/\\]", path)) < 2:
        return None
    end = r"(?:([/\\])(?=[\w.])|(?![\w-]|\.\w))"
    return re.compile(rf"(?<![\w.-])(?:file://)?{re.escape(path)}{end}")


def _screened(text: Text) -> Text:
    return entries.portable(msgspec.convert(screened(text), Text))


def _is_id(given: str) -> bool:
    return re.fullmatch(entries.ID, given) is not None
