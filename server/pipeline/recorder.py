"""The one way into the log: lock, catch up, recover, apply, append."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice

import msgspec

from journal import disk, known_logs, reader
from journal.errors import LogDamaged, TornTail, UpgradeNeeded, WriteFailed
from journal.facts import Fact
from journal.facts.log import LogRewound
from journal.files import quarantine
from journal.line import START, Draft, Event, Position, encode_body, frame, framed, timestamp
from journal.redaction import mask
from journal.store import Store
from projections import replay
from projections.cache import database
from projections.cache.lifecycle import Cache, backlog, follow, past
from projections.state import CACHE_FAULTS, StaleCache, State
from projections.systems import incidents
from server.pipeline.call import Row

_EVENTS_UNDER_THE_LOCK = 2000
"""A longer backlog is worked off in turns, so that nobody waits long for the lock."""
_WORTH_LEAVING_THE_LOCK = 40
"""Where the log allows it, a backlog of so many events is applied without the lock."""


class Recorder:
    """A store's log together with its cache, kept in step."""

    def __init__(self, store: Store, seconds: float) -> None:
        """`seconds` is how long to wait for the lock."""
        self.store = store
        self.cache = Cache(store, seconds=seconds)
        self._unmasked: WriteFailed | None = None
        """Why an announced redaction could not be applied, while that is so."""
        self.warnings: list[str] = []
        """What was found wrong with the log and put right, until a reply has told of it."""
        self._last_draft = Draft("", "", "ok", b"")
        self._newest = START
        """The last event that this process wrote."""
        self._compared: State | None = None
        """The state that is known to hold `_newest`, or to have been warned about."""
        self.warns_of_loss = False
        """Set where `warnings` are sure to be shown, since a lost log is warned of only once."""
        self._remembered: State | None = None
        """The state whose log has been put among the known logs."""

    def current(self) -> State:
        """The state with every answered call in it. Takes the lock only if it must."""
        state = self.cache.state()
        if next(self.store.log.lines(self.cache.check(state)), None):
            if self.store.log.final:
                self._catch_up_unlocked(state)
            else:
                with self.writing() as state:  # Entering it catches up.
                    pass
        return state

    def readable(self) -> State:
        """As much of the state as can be had when the log cannot be locked or written."""
        if self._unmasked:
            raise self._unmasked  # An answer could hold the secret.
        state = self.cache.state()
        self.cache.check(state)
        if not self.cache.shared:
            follow(state, past(None))
        return state

    @contextmanager
    def writing(self) -> Iterator[State]:
        """Take the lock, and give the state as of the log's last event. `commit` once at most."""
        most_under_the_lock = _WORTH_LEAVING_THE_LOCK
        # Each further turn has applied a backlog or recorded an incident, so this ends.
        while True:
            state = self.cache.state()
            with self.cache.locked():
                leaves_the_lock = self.store.log.final and self._is_behind(
                    state, most_under_the_lock
                )
                if not leaves_the_lock:
                    with state.transaction(writing=True):
                        try:
                            if self._made_ready(state):
                                yield state
                                return
                        finally:
                            state.staged = {}
                    continue
            self._catch_up_unlocked(state)
            most_under_the_lock = _EVENTS_UNDER_THE_LOCK

    def _made_ready(self, state: State) -> bool:
        """Catch up and recover. False if that takes another turn with the lock."""
        if not self._catch_up(state):
            return False
        self._finish_redaction(state)
        return not self._record_incidents(state)

    def _is_behind(self, state: State, events: int) -> bool:
        """Whether the log has more than so many events that the state lacks."""
        return any(islice(self.store.log.lines(state.tip()), events, None))

    def _catch_up_unlocked(self, state: State) -> None:
        """Apply the whole backlog without the lock, on a log whose events are final."""
        while True:
            before = state.tip()
            try:
                with state.transaction(writing=True):
                    if self._catch_up(state):
                        break
            except CACHE_FAULTS:
                # Waiting for SQLite's lock in vain is no fault while its holder does this work.
                if state.tip() == before:
                    raise
        self._finish_redaction(state)

    def _catch_up(self, state: State) -> bool:
        """Apply a turn's worth of the backlog. Returns whether that reached the log's end."""
        log = self.store.log
        events = backlog(state, self.cache.check(state))
        try:
            count = replay.apply(state, islice(events, _EVENTS_UNDER_THE_LOCK))
        except TornTail:
            # Once more before the cut, in case it was an editor's save that looked unfinished.
            try:
                next(reader.events(log, state.tip()), None)
            except TornTail:
                log.set_aside(state.tip())
                return True
            return False
        except (LogDamaged, UpgradeNeeded):
            state.db.commit()
            raise
        if count:
            log.sync()
        return count < _EVENTS_UNDER_THE_LOCK

    def _finish_redaction(self, state: State) -> None:
        """Mask what a redaction announced and left. The state must have caught up.

        Raises `StaleCache` to have the caches purged.
        """
        last = incidents.last_redaction(state)
        if not last:
            return
        self._unmasked = None
        try:
            finished = mask.finish(state.log, incidents.unfinished(state))
        except WriteFailed as error:
            self._unmasked = error
            raise
        if finished:
            raise StaleCache("A redaction was finished. Retry.")
        if incidents.built_after(state) < last:
            raise StaleCache("The cache is older than a redaction. Retry.")

    def _record_incidents(self, state: State) -> bool:
        """Append what recovery owes the log. Returns whether there was anything."""
        torn = quarantine.torn_after(self.store.folder, state.tip())
        lost = incidents.lost(state) or self._lost_with_its_cache(state)
        if not (torn or lost):
            return False
        facts = [*torn, *(self._keep_as_evidence(checkpoint) for checkpoint in lost)]
        draft = Draft("journal", "recover", "ok", encode_body({}), facts)
        self.stage(state, [draft], datetime.now(UTC))
        self.commit(state)
        self.warnings += [incidents.rewind_warning(checkpoint) for checkpoint in lost]
        if lost and not self.warns_of_loss:  # A hook or a sync would drop it unseen.
            known_logs.keep_warning(self.store, self.warnings[-1])
        return True

    def _lost_with_its_cache(self, state: State) -> list[Position]:
        """This process's last event, if the log has lost it and nobody has recorded that.

        When a whole store is swapped for an older one, only this process knows what it held.
        """
        if state is self._compared or not incidents.lacks(state, self._newest):
            self._compared = state
        elif incidents.rewound_from(state) < self._newest.seq:
            return [self._newest]
        else:  # Another process has recorded it.
            self._compared = state
            self.warnings.append(incidents.rewind_warning(self._newest))
        return []

    def _keep_as_evidence(self, checkpoint: Position) -> LogRewound:
        """Put a lost checkpoint in quarantine/, and return the fact that records the loss."""
        name = f"checkpoint-{checkpoint.seq}-{checkpoint.hash[:8]}.json"
        content = json.dumps({"seq": checkpoint.seq, "hash": checkpoint.hash}).encode()
        try:
            disk.replace(self.store.folder / quarantine.FOLDER / name, [content, b"\n"])
        except OSError as error:
            message = (
                f"{self.store.folder} cannot be written: {error.strerror}. Fix that and retry."
            )
            raise WriteFailed(message) from error
        return LogRewound(checkpoint.seq, checkpoint.hash)

    def stage(self, state: State, drafts: Sequence[Draft], now: datetime) -> None:
        """Apply a batch before it is appended, so that no event is stored that cannot be."""
        self._last_draft = drafts[-1]
        _apply_staged(state, frame(drafts, state.tip(), timestamp(now)))

    def amend(self, state: State, facts: Sequence[Fact], body: bytes | None = None) -> None:
        """Add facts to the last staged event, and give it this body."""
        head = state.staged[max(state.staged)].head
        draft = self._last_draft
        self._last_draft = draft = msgspec.structs.replace(
            draft, facts=[*draft.facts, *facts], body=body or draft.body
        )
        (event,) = frame([draft], Position(head.seq - 1, head.prev), head.ts)
        state.staged[head.seq] = event
        if body and head.facts:
            # The earlier facts were applied with the old body, which a replay will never see.
            events = list(state.staged.values())
            self.unstage(state)
            _apply_staged(state, events)
        else:
            replay.apply_facts(state, event, facts)

    def unstage(self, state: State) -> None:
        """Undo what was staged, and stay in a transaction."""
        if state.staged:
            state.staged = {}
            state.db.rollback()
            state.run("BEGIN IMMEDIATE")
            self._catch_up(state)

    def commit(self, state: State) -> None:
        """Make the staged batch durable, and then its effect on the state."""
        events = self.store.log.append(state.tip(), list(state.staged.values()))
        self._newest = events[-1].position
        try:
            replay.mark(state, events)
            state.db.commit()
        except CACHE_FAULTS:
            # The call has happened. The next one catches the cache up, or finds it broken.
            state.db.rollback()
        self._remember_log(state)

    def commit_rehearsed(self, state: State, drafts: Iterable[Draft], now: datetime) -> None:
        """Make a large batch durable. Whoever catches up next applies it, in turns."""
        tip = state.tip()
        self.store.log.append_stream(tip, framed(drafts, tip, timestamp(now)))
        self._remember_log(state)

    def _remember_log(self, state: State) -> None:
        """Note which log this store has, so that its loss is noticed.

        Once for each state is enough: another log in the store would have made this state stale.
        """
        if state is not self._remembered:
            self._remembered = state
            if self.warns_of_loss and (warning := known_logs.warn_once(self.store)):
                self.warnings.append(warning)
            known_logs.remember(self.store)

    def close(self) -> None:
        self.cache.close()


def _apply_staged(state: State, events: Sequence[Event]) -> None:
    state.staged = {event.head.seq: event for event in events}
    for event in events:
        replay.apply_facts(state, event, replay.known_facts(event))


def rehearse(state: State, rows: Iterable[Row]) -> None:
    """Apply a large batch to a copy of the state, without the lock. Raises if it cannot be."""
    drafts = (Draft("", "", "ok", encode_body(row.body), row.facts, row.ticket) for row in rows)
    with closing(State(database.private_copy(state.db), state.log)) as copy:
        copy.run("BEGIN")
        for event in framed(drafts, state.tip(), timestamp(datetime.now(UTC))):
            copy.staged = {event.head.seq: event}
            replay.apply_facts(copy, event, replay.known_facts(event))
