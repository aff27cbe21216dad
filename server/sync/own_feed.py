"""This store's feed for one share. The copy kept here is the true one, and fixes the target's."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

from journal import disk
from journal.feeds import feed as feeds
from journal.feeds.entries import Learning, Redaction, Statement, Text
from journal.feeds.feed import BadFeed, Feed
from projections.state import State
from projections.systems import incidents, sync
from server.learnings.changes import FORGET
from server.sync import installation, merging, shares, telling
from server.sync.gate import gate_of
from server.sync.installation import SyncError
from server.sync.merging import Intake
from server.sync.outgoing import Outgoing
from server.sync.session import SyncSession
from server.sync.shares import Seen, Share
from server.sync.target import Target

_START_ANEW = (
    "Nothing was published. To go on from here with a new feed, run `journal sync remove` and "
    "`journal sync add`; what the old feed holds is then taken in."
)


class Waiting(NamedTuple):
    counts: Counter[str]
    news: list[tuple[Statement, Text]]
    private: list[str]


class OwnFeed:
    def __init__(self, session: SyncSession, share: Share) -> None:
        self._session, self._share = session, share
        self._path = shares.folder(session.store, share) / "feed.jsonl"
        self.notes: list[str] = []
        self._feed: Feed | None = None
        with suppress(OSError, BadFeed):  # Then the target's copy is taken up, or a new feed begun.
            kept = feeds.read(self._path.read_bytes())
            self._feed = kept if kept.start.key == session.key else None

    @property
    def name(self) -> str:
        return self._feed.name if self._feed else ""

    def take_up(self, feed: Feed) -> bool:
        """Go on with a feed that this very log wrote, as after a move or a `remove`."""
        if self._feed or feed.start.key != self._session.key or not self._is_of_this_log(feed):
            return False
        self._feed = feed
        return True

    def _is_of_this_log(self, feed: Feed) -> bool:
        return feed.seal is None or self._session.holds(feed.seal.seq, feed.seal.hash)

    def waiting(self) -> Waiting:
        """What the target lacks, as far as is known without asking it."""
        seen = self._share.feeds.get(self.name, Seen())
        return self._session.ask(self._waiting, seen.lines)

    def _waiting(self, state: State, lines_there: int) -> Waiting:
        share, feed = self._share, self._feed
        unrecorded = merging.plan(state, Intake(share.project), uuid4).own
        outgoing = Outgoing(state, gate_of(state, share))
        there = feed and Feed(feed.start, feed.lines[:lines_there])
        if feed and _has_redaction_since(state, feed):
            list(outgoing.redactions(feed))
        news = list(outgoing.news(there, unrecorded))
        if feed and (unsent := len(feed.redactions) - len(there.redactions if there else ())):
            outgoing.counts["redaction"] += unsent
        return Waiting(outgoing.counts, news, outgoing.private)

    def wrongly_published(self) -> list[str]:
        feed, seen = self._feed, self._share.feeds.get(self.name, Seen())
        if feed is None or self._share.checked:
            return []
        there = Feed(feed.start, feed.lines[: seen.lines])
        return self._session.ask(telling.wrongly_published, self._share, there)

    def forget_what_is_hidden_only_here(self) -> None:
        """So that the others stop showing it too, without the text of its forgotten correction."""

        def hidden(state: State) -> list[str]:
            gate, told = gate_of(state, self._share), self._feed.lines if self._feed else []
            gate.published = {e.entry.id for e in told if isinstance(e.entry, Learning)}
            return gate.hidden_only_here()

        for id_ in () if self._session.dry_run else self._session.ask(hidden):
            self._session.call(FORGET, {"id": id_, "reason": "Its correction was forgotten."})

    def redo_redactions(self) -> None:
        """The copy kept here knows of those that a restored log has lost."""
        if self._feed and not self._is_of_this_log(self._feed):
            self._session.redact_again(self._share, self._feed)

    def redact(self) -> None:
        """Follow the log's redactions in the copy kept here."""
        session, feed = self._session, self._feed
        if feed and not session.dry_run and session.ask(_has_redaction_since, feed):
            with suppress(SyncError):
                self._bring_up_to_date(feed)

    def publish(self, target: Target, version: str | None) -> tuple[dict[str, int], bool]:
        """Returns what was sent, and whether the target's earlier versions were dropped."""
        session, share = self._session, self._share
        if not session.key:  # A dry run makes none.
            return {}, False
        self._feed = feed = self._feed or Feed.new(session.key, share.project)
        share.own = feed.name
        seen = share.feeds.setdefault(feed.name, Seen(session.key))
        sent = seen.lines
        there: Feed | None = Feed(feed.start, feed.lines[: seen.lines])
        if version != seen.version or not feed.holds(seen.lines, seen.hash):
            there = self._compare(feed, seen, target, version)
            seen.lines = len(there.lines) if there else 0
            seen.hash = there.lines[-1].hash if there else ""
            seen.version = version or "" if there else ""
        feed = self._feed
        if session.dry_run:
            self._check_log(feed)
            return {}, False
        self._check_log(feed)
        session.ask(self._drop_what_may_not_leave, feed, max(sent, seen.lines, 1))
        counts = self.waiting().counts if seen.lines < len(feed.lines) else None
        added = self._bring_up_to_date(feed)
        if seen.lines == len(feed.lines):
            return {}, False
        afresh = there is None or len(there.redactions) < len(feed.redactions)
        seen.note(feed, target.publish(feed.name, bytes(feed), afresh=afresh))
        if there and afresh:
            self.notes.append(_REDACTED[share.address.kind])
        return dict(added if counts is None else counts), afresh and version is not None

    def _drop_what_may_not_leave(self, state: State, feed: Feed, sent: int) -> None:
        """A failed push leaves lines that nobody has seen, and they may be corrected since."""
        unsent = [each.entry for each in feed.lines[sent:]]
        waiting = sync.named(state, (each.id for each in unsent if isinstance(each, Learning)))
        if any(map(gate_of(state, self._share).why_it_stays, waiting.values())):
            del feed.lines[sent:]
            kept = {each.hash for each in feed.lines}
            for each in unsent:
                if isinstance(each, Redaction) and each.line in kept:
                    feed.add(each)

    def _compare(self, feed: Feed, seen: Seen, target: Target, version: str | None) -> Feed | None:
        """The target's copy, or None if it must be replaced."""
        is_ = "would be" if self._session.dry_run else "is"
        try:
            there = feeds.read(target.read(feed.name)) if version else None
        except BadFeed as bad:
            if bad.fault == "newer":
                raise SyncError(f"This store's own feed {bad}") from None
            self.notes.append(f"This store's feed there was {bad.fault}, and {is_} replaced.")
            return None
        if there is None or there.name != feed.name:
            if seen.lines or there:
                self.notes.append(f"This store's feed was gone from there, and {is_} put back.")
            return None
        if feed.continues(there):
            if len(there.lines) < seen.lines:
                self.notes.append(f"This store's feed there was rolled back, and {is_} put right.")
        elif there.continues(feed) and self._is_of_this_log(there):
            self._feed = there
        else:
            seen.seal = there.seal
            raise SyncError(
                f"This store's feed ({feed.name}) is forked: the target has entries that this "
                "store did not write. Its home folder was copied to another machine, or put back "
                f"from a backup. {_START_ANEW}"
            )
        return there

    def _check_log(self, feed: Feed) -> None:
        if feed.seal and not self._is_of_this_log(feed):
            raise SyncError(
                f"The log no longer holds event {feed.seal.seq}, which its feed vouched for. It "
                f"was rolled back, rewritten or swapped: compare it with a backup. {_START_ANEW}"
            )

    def _bring_up_to_date(self, feed: Feed) -> Counter[str]:
        """It is kept here before it is sent, so that a line is never signed in two ways."""
        self._check_log(feed)
        outgoing = self._session.ask(self._extend, feed, list(feed.lines))
        data = bytes(feed)
        try:
            feeds.check_size(len(data))
        except BadFeed as bad:
            raise SyncError(f"This store's own feed {bad}") from None
        with installation.writing(self._path):
            if not (self._path.exists() and self._path.read_bytes() == data):
                for draft in self._path.parent.glob(".*.tmp"):
                    draft.unlink()
                disk.replace(self._path, [data])
        return outgoing.counts

    def _extend(self, state: State, feed: Feed, lines: list[feeds.Line]) -> Outgoing:
        feed.lines, tip = list(lines), state.tip()  # The question may be put twice.
        outgoing = Outgoing(state, gate_of(state, self._share))
        if (feed.seal.seq if feed.seal else 0) == tip.seq:
            return outgoing
        if incidents.unfinished(state):
            raise SyncError("A redaction is under way. Sync again when it has ended.")
        if _has_redaction_since(state, feed):
            for at, text in outgoing.redactions(feed):
                feed.redact(at, text)
        for entry, text in list(outgoing.news(feed)):
            feed.add(entry, text)
        feed.close(self._session.secret, sync.first_hash(state), tip.seq, tip.hash)
        return outgoing


_REDACTED = {
    "git": (
        "The feed was rewritten without the secret. The git host may keep the old commits, and "
        "serve them by id, until it collects them; mirrors and backups keep them too. Rotate it."
    ),
    "folder": (
        "The feed was rewritten without the secret. Whatever copies or backs up that folder may "
        "keep the old file. Rotate it."
    ),
}


def _has_redaction_since(state: State, feed: Feed) -> bool:
    return incidents.last_redaction(state) > (feed.seal.seq if feed.seal else 0)
