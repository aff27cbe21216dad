"""One sync of one project with one target: fetch, take in, and then publish.

Taking in comes first, from every target, so that each checkpoint covers this sync's own events and
the next has nothing to do. Every step can be done again, which is all the recovery there is.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import msgspec

from journal import limits
from journal.errors import JournalError
from journal.facts.learnings import GLOBAL
from journal.feeds import feed as feeds
from journal.feeds import keys
from journal.feeds.entries import MINE, Inheritance, Learning, Statement, Text
from journal.feeds.feed import BadFeed, Feed
from journal.line import timestamp
from journal.store import Store
from projections.systems import incidents, sync
from server.callers import identity
from server.refusal import Refusal
from server.sync import arrivals, masking, separation, shares, telling
from server.sync.arrivals import Arrival
from server.sync.folder import Folder
from server.sync.git import Repository
from server.sync.installation import SyncError
from server.sync.merging import Intake
from server.sync.own_feed import OwnFeed
from server.sync.session import SyncSession
from server.sync.shares import Seen, Share
from server.sync.target import Target

_AT_A_TIME = 200
"""Learnings in one batch, so that no call waits long for the log's lock."""
_UNREAD = 100


class Leaving(msgspec.Struct, frozen=True):
    id: str
    text: Text


class Report(msgspec.Struct):
    project: str
    target: str
    published: dict[str, int] = {}
    taken: dict[str, int] = {}
    """By noun."""
    texts: list[Leaving] = []
    private: list[str] = []
    """In a dry run, the texts that would leave and the ids of the learnings that are private."""
    unknown_writers: list[str] = []
    notes: list[str] = []
    problems: list[str] = []
    mine: bool = False


def target_of(store: Store, share: Share, *, prompts: bool) -> Target:
    if share.address.kind == "folder":
        return Folder(share.address.place, share.project)
    return Repository(share, shares.folder(store, share), prompts=prompts)


class Exchange:
    def __init__(self, session: SyncSession, share: Share) -> None:
        self._session, self._share = session, share
        self._names = session.names_for(share)
        self._report = Report(share.name, share.address.label, mine=share.is_mine)
        self._taken: Counter[str] = Counter()
        self._own = OwnFeed(session, share)
        self._keep_copies = True
        self._versions: dict[str, str] | None = None
        """Of the feeds there, once they are taken in."""
        self._target = target_of(session.store, share, prompts=session.prompts)

    def take_in(self) -> None:
        self._share.tried = timestamp(datetime.now(UTC))
        session, project = self._session, self._share.project
        with self._reporting():
            self._check_that_it_is_private()
            pins = session.ask(telling.pins, project)
            rules = session.ask(telling.own_rules, project, identity.on(session.store))
            try:
                self._own.redo_redactions()
                versions = self._fetch()
                self._take_in(versions)
            finally:
                if not self._share.is_mine:  # The owner knows what they did on another machine.
                    self._share.unread += session.ask(telling.pin_changes, project, pins)
                    self._share.unread += session.ask(telling.lost_rules, rules)
            self._versions = versions

    def _check_that_it_is_private(self) -> None:
        """A target can become a project's remote, or a team's, after it was added."""
        if self._share.is_mine:
            self._session.ask(separation.check_against_projects, self._share)
            self._session.ask(separation.check_against_checkouts, self._share, "")
            separation.check_against_feeds(self._share, self._target)

    def publish(self, *, watched: bool) -> Report:
        """Unless a person has `watched`, the notes for the owner are kept for the next sync."""
        session, share, report = self._session, self._share, self._report
        if self._versions is not None:
            with self._reporting():
                self._publish(self._versions)
                share.unread += self._own.wrongly_published()
                share.checked = True
                keep = self._keep_copies and not session.ask(sync.has_redacted_a_copy)
                self._target.close(keep=keep)
                share.synced = share.tried
        report.taken = dict(self._taken)
        report.notes += [*self._own.notes, *share.unread]
        share.unread = [] if watched else share.unread[-_UNREAD:]
        if not session.dry_run:
            share.problems = report.problems
            shares.save(session.store, share)
        return report

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (JournalError, OSError) as error:
            fix = "" if isinstance(error, JournalError) else ". Fix that, and sync again."
            self._report.problems.append(f"{error}{fix}")
            self._target.close(keep=False)

    def _fetch(self) -> dict[str, str]:
        try:
            return self._target.fetch()
        except SyncError:
            self._own.redact()  # Offline, the secret still leaves this machine's copy.
            raise

    def _take_in(self, versions: dict[str, str]) -> None:
        session, share = self._session, self._share
        if not (share.tip and session.holds(*share.tip)):
            for seen in share.feeds.values():
                seen.taken = False
        redacted = session.ask(incidents.last_redaction) > (share.tip[0] if share.tip else 0)
        self._forget_those_gone(versions)
        self._taken += session.admit_the_trusted()
        fresh = dict(self._changed(versions))
        self._mask(fresh)
        news = [each for name, feed in fresh.items() for each in self._arrivals(name, feed)]
        news = session.ask(masking.without_redacted_tasks, news)
        for group in [*_by_learning(news, None if session.dry_run else _AT_A_TIME), []]:
            if not group:  # The last merge finds what was changed here, up to this event at least.
                self._own.forget_what_is_hidden_only_here()
                share.tip = session.tip()
            intake = Intake(share.project, share.name, group)
            self._taken += session.merge(intake, target=share.address.label)
        if not (share.is_mine or session.dry_run):
            share.unread += session.ask(telling.rules_that_stay, news)
        for name in fresh:
            share.feeds[name].taken = True
        unknown = {each.key for each in share.feeds.values()} - {"", *self._names}
        self._report.unknown_writers = sorted(unknown - session.former)
        self._note_what_is_out_of_reach(versions.keys() - {self._own.name}, redacted)

    def _note_what_is_out_of_reach(self, others: set[str], redacted: bool) -> None:
        session, known = self._session, self._share.feeds
        alone = not others and known.keys() <= {self._own.name}
        if (
            alone
            and self._names.keys() - {session.key}
            and self._share.project not in (GLOBAL, MINE)
        ):
            self._report.notes.append(
                "Nobody else has published this project there. If a teammate has synced, see that "
                "`journal projects` names it alike on both machines."
            )
        for name in sorted(others & known.keys()) if redacted else ():
            if known[name].key == session.key:
                self._report.notes.append(
                    f"A redaction here does not reach the feed {name}, which has this "
                    "installation's key too. If it holds the secret, redact that in the store "
                    "that writes it, or delete the feed there."
                )

    def _forget_those_gone(self, versions: dict[str, str]) -> None:
        """A trusted writer's is remembered: it could come back older, and it is a witness."""
        for name, seen in list(self._share.feeds.items()):
            if name not in versions and name != self._share.own and seen.fault != "gone":
                self._keep_copies = False
                if seen.key in self._names and seen.lines:
                    seen.version, seen.fault, seen.problem = "", "gone", ""
                    self._report.notes.append(
                        f"{self._whose(name)} is gone. What it brought stays."
                    )
                else:
                    del self._share.feeds[name]

    def _changed(self, versions: dict[str, str]) -> Iterator[tuple[str, Feed]]:
        """The trusted feeds that may hold something new."""
        known, names = self._share.feeds, self._names
        ordered = sorted(versions, key=lambda name: (name not in known, name))
        if len(ordered) > limits.FEEDS:
            self._report.problems.append(
                f"The project has {len(ordered):,} feeds there; the limit is {limits.FEEDS}, and "
                "the rest are not read. Delete those that nobody writes any more."
            )
        for name in ordered[: limits.FEEDS]:
            if name == self._own.name:
                continue
            seen = known.setdefault(name, Seen())
            if seen.version == versions[name] and (seen.taken or seen.key not in names):
                continue
            feed = self._read(name, seen, versions[name])
            if feed and seen.key in names and not self._own.take_up(feed):
                yield name, feed

    def _read(self, name: str, seen: Seen, version: str) -> Feed | None:
        try:
            data = self._target.read(name)
            seen.key = seen.key or feeds.claimed_key(data, name)
            feed = feeds.read(data)
            _check(feed, name, self._share.project, seen)
        except BadFeed as bad:
            seen.version, seen.fault = "", bad.fault
            seen.problem = f"{self._whose(name)} {bad}"
            if not seen.key or seen.key in self._names:
                self._report.problems.append(seen.problem)
            return None
        redactions = seen.redactions
        seen.note(feed, version)
        self._keep_copies &= seen.redactions == redactions
        return feed

    def _whose(self, name: str) -> str:
        called = self._names.get(self._share.feeds[name].key)
        return f"The feed of {called} ({name})" if called else f"The feed {name}"

    def _mask(self, fresh: dict[str, Feed]) -> None:
        session = self._session
        for name, feed in fresh.items():
            if feed.start.key == session.key and (again := session.redact_again(self._share, feed)):
                self._taken["redaction"] += again
            if lines := session.ask(masking.unmasked, feed):
                called = self._names[feed.start.key]
                for at in range(0, len(lines), _AT_A_TIME):
                    session.mask(lines[at : at + _AT_A_TIME], f"Redacted by {called}.")
                self._taken["redaction"] += len(lines)
                are = "would be" if session.dry_run else "are"
                self._report.notes.append(
                    f"{self._whose(name)} has a secret masked, and its copies here {are} masked "
                    "too, as are corrections and echoes. If anyone here has quoted it elsewhere, "
                    "run `journal redact` as well."
                )

    def _arrivals(self, name: str, feed: Feed) -> Iterator[Arrival]:
        key, session = feed.start.key, self._session
        taken, skipped = session.taken(feed), []
        writer, called, mine = keys.writer_of(key), self._names[key], self._share.is_mine
        for number, line in enumerate(feed.lines, 1):
            if isinstance(line.entry, Statement) and line.name not in taken:
                try:
                    yield arrivals.admit(line, line.entry, writer, called, mine=mine)
                except Refusal as refusal:
                    skipped.append(f"line {number}: {refusal}")
        if skipped:
            self._report.notes.append(
                f"{self._whose(name)} has entries that are skipped, {len(skipped)} in all. "
                f"The first is on {skipped[0]}"
            )

    def _publish(self, versions: dict[str, str]) -> None:
        own = self._own
        self._report.published, afresh = own.publish(self._target, versions.get(own.name))
        self._keep_copies &= not afresh
        if self._session.dry_run:
            counts, news, self._report.private = own.waiting()
            self._report.published = dict(counts)
            self._report.texts = [Leaving(told.id, text) for told, text in news if _has_words(text)]


def _has_words(text: Text) -> bool:
    return bool(text.learning or text.reason)


def _check(feed: Feed, name: str, project: str, seen: Seen) -> None:
    if (feed.name, feed.start.project) != (name, project):
        message = "was replaced by another feed. Its writer's next sync puts it right."
        raise BadFeed("altered", message)
    if feed.holds(seen.lines, seen.hash):
        return
    if len(feed.lines) < seen.lines and (
        feed.seal and seen.seal and feed.seal.seq <= seen.seal.seq
    ):
        raise BadFeed(
            "rolled back",
            f"was rolled back: it has {len(feed.lines)} lines, and had {seen.lines}. "
            "Its writer's next sync puts it right.",
        )
    raise BadFeed(
        "forked",
        "is forked: it does not continue what was fetched before, as when a home folder is copied "
        "to a second machine. Once its writer has fixed that, run `journal sync remove` and "
        "`journal sync add` here.",
    )


def _by_learning(news: Sequence[Arrival], size: int | None) -> Iterator[list[Arrival]]:
    """In batches, oldest learning first. All that is said of one arrives together.

    An inheritance ends a batch, since an heir sees only the learnings that came before it.
    """
    dated = (arrival.statement for arrival in news)
    times = {told.id: told.at for told in dated if isinstance(told, Learning | Inheritance)}
    grouped: dict[str, list[Arrival]] = {id_: [] for id_ in sorted(times, key=times.__getitem__)}
    for arrival in news:
        grouped.setdefault(arrival.statement.id, []).append(arrival)
    batch, learnings = list[Arrival](), 0
    for group in grouped.values():
        batch += group
        learnings += 1
        if size and (learnings == size or isinstance(group[0].statement, Inheritance)):
            yield batch
            batch, learnings = [], 0
    if batch:
        yield batch
