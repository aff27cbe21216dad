"""Keeping a state in step with a log: opening the cache, catching up, and rebuilding."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice, takewhile
from pathlib import Path

from journal import disk, limits, reader
from journal.errors import JournalError, LockBusy, LogDamaged, UpgradeNeeded, WriteFailed
from journal.facts import decode_fact
from journal.facts.log import LogRepaired
from journal.files.work_lock import HeldWorkLock, work_lock
from journal.line import START, Event, Position
from journal.log import Log
from journal.store import Store
from projections import replay
from projections.cache import database, draft, key, leftovers, purge
from projections.cache.database import SharedFile
from projections.replay import Progress
from projections.state import CACHE_FAULTS, StaleCache, State
from projections.systems import incidents

BUILD_LOCK = "build.lock"
_EVENTS_A_STEP = 2000
_MOST_STEPS_A_TRANSACTION = 16
_EVENTS_CHECKED_ON_OPENING = 200
_SHARE_AGAIN_SECONDS = 30.0


class Cache:
    """A store's projections, shared with other processes where it can be, and private where not.

    No answer depends on the sharing, because every user of a state first catches it up.
    """

    def __init__(
        self, store: Store, *, create_key: bool = True, seconds: float = limits.LOCK_SECONDS
    ) -> None:
        self.store = store
        self._seconds = seconds
        self.key = key.find_key(create=create_key)
        self.folder = key.cache_folder(self.key, store.folder) if self.key else None
        self._state: State | None = None
        self._file: SharedFile | None = None
        self._rejected: Path | None = None
        """The file that was last found faulty, and is not opened again."""
        self._lost: list[Position] = []
        self._busy: LockBusy | None = None
        self._fell_back: float | None = None
        """When a private state took the place of the shared one, which is tried again later."""
        self._patience = _SHARE_AGAIN_SECONDS
        self._share_again = False
        self.on_close: Callable[[], None] = lambda: None
        """For whoever keeps something that was derived from the state in use."""

    @property
    def shared(self) -> bool:
        return self._file is not None

    def state(self) -> State:
        """The state as far as it has been applied. Opens or rebuilds the cache if it must."""
        self._busy = None
        if self._share_again or (self._file is not None and not self._file.intact()):
            self.discard()
        return self.existing() or self.rebuild(unless_done_meanwhile=True)

    def existing(self) -> State | None:
        """The state in use, else the one on disk. Nothing is built."""
        return self._state or self.open()

    def open(self, *, checked: int = _EVENTS_CHECKED_ON_OPENING) -> State | None:
        """The state on disk, if there is one that fits the log in its last `checked` events."""
        path = database.newest(self.folder) if self.folder else None
        if path is None or path == self._rejected:
            return None
        try:
            self._file = SharedFile(path)
            state = self._state = State(self._file.db, self.store.log)
            with state.transaction():
                self.check(state)
                sql = "SELECT seq FROM events ORDER BY seq DESC LIMIT ?"
                if newest := set(state.column(sql, checked)):
                    with state.holding(newest):
                        for seq in newest:
                            state.event(seq)  # Raises unless it is as the cache saw it.
            self._lost = []
        # SQLite quotes a garbled schema in its error, which Python may then fail to decode.
        except (*CACHE_FAULTS, OSError, UnicodeDecodeError):
            self.discard()
            self._rejected = path
        return self._state

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The log's lock. Fails at once if `state()` already timed out on it."""
        if self._busy is not None:
            raise self._busy
        try:
            with self.store.log.locked(self._seconds):
                if self._fell_back and time.monotonic() - self._fell_back > self._patience:
                    # The lock can be had again, so the shared cache may be usable again too.
                    self._share_again, self._patience = True, 2 * self._patience
                yield
        except LockBusy as busy:
            self._busy = busy
            raise

    def check(self, state: State) -> Position:
        """The state's tip. Raises `StaleCache` if the log no longer holds it."""
        tip = state.tip()
        if not self.store.log.holds(tip):
            self._lost.append(tip)
            raise StaleCache(f"The log no longer holds event {tip.seq}. Run `journal verify`.")
        return tip

    def missing(self) -> list[Position]:
        """Checkpoints of discarded caches that the log did not hold."""
        return list(self._lost)

    def discard(self) -> None:
        """Stop trusting the state in use. The next `state()` finds a newer one or rebuilds."""
        if self._file is not None:
            self._rejected = self._file.path
            if self._state is not None and self._file.intact():
                with suppress(*CACHE_FAULTS):
                    self._lost += incidents.lost(self._state)
        self.close()

    def close(self) -> None:
        self.on_close()
        if self._file is not None:
            self._file.close()
        elif self._state is not None:
            self._state.close()
        self._state = self._file = self._fell_back = None
        self._share_again = False

    def use_private(self, db: sqlite3.Connection) -> State:
        self.close()
        self._state = State(db, self.store.log)
        return self._state

    def rebuild(
        self, progress: Progress | None = None, *, unless_done_meanwhile: bool = False
    ) -> State:
        """Build a new state from the log, without the log's lock, and put it in use.

        It goes on from where an interrupted rebuild stopped.
        """
        self.discard()
        if self.folder is not None:
            # A full or read-only disk, or a lock that is stuck, leaves us the private state.
            with suppress(sqlite3.DatabaseError, OSError, WriteFailed, LockBusy):
                with self.locked():
                    settled = _settled(self.store.log)
                disk.make_folder(self.folder)
                with work_lock(self.folder / BUILD_LOCK) as turn:
                    found = self.open() if unless_done_meanwhile else None
                    return found or self._build_shared(self.folder, turn, settled, progress)
            # A process that took the work over may have finished it.
            if state := self.open():
                return state
        state = self.use_private(database.private())
        self._fell_back = time.monotonic() if self.folder else None
        return self._fill(state, None, progress)

    def _build_shared(
        self, folder: Path, turn: HeldWorkLock, settled: Position | None, progress: Progress | None
    ) -> State:
        def advanced(count: int) -> None:
            turn.beat()
            if progress:
                progress(count)

        log, path = self.store.log, database.draft_path(folder, turn.name)
        try:
            state = self._state = draft.resume(path, log) or draft.begin(
                path, log, settled or START
            )
            self._fill(state, settled.seq if settled else None, advanced)
            self._file = SharedFile(database.publish(state.db, path))
        except (*CACHE_FAULTS, OSError):
            self.close()
            path.unlink(missing_ok=True)
            raise
        except BaseException:
            self.close()
            raise
        leftovers.remove_idle(folder)
        self._state = State(self._file.db, log)
        return self._state

    def _fill(self, state: State, settled: int | None, progress: Progress | None) -> State:
        """Replay into a new state up to the seq `settled`, or with None to the log's end."""
        follow(state, past(settled), progress)
        with state.transaction(writing=True):
            incidents.note_lost(state, self._lost)
            incidents.mark_built(state)
        self._lost = []
        if self.folder is not None:
            with suppress(OSError):
                purge.void_caches(self.folder, state)
        return state


def _settled(log: Log) -> Position | None:
    """Under the lock, the last event that is sure to stay: a write in progress can be undone."""
    log.sync()
    try:
        return next((event.position for event in reader.newest_first(log)), START)
    except LogDamaged:
        return None  # Nobody writes past damage, and reading forward stops at it.


def follow(
    state: State, until: Callable[[Event], bool], progress: Progress | None = None
) -> JournalError | None:
    """Catch up without the log's lock, stopping before the first event for which `until` holds.

    Returns what stopped it sooner, if anything did. The state must be a private one.
    """
    events = reader.whole_events(state.log, state.tip(), inside_batch=state.inside_batch())
    wanted = takewhile(lambda event: not until(event), events)
    # Transactions start short, so that a process that lives for a moment keeps something.
    steps = 1
    while True:
        with state.transaction(writing=True):
            for _ in range(steps):
                try:
                    count = replay.apply(state, islice(wanted, _EVENTS_A_STEP))
                except (LogDamaged, UpgradeNeeded) as problem:
                    return problem
                if progress:
                    progress(count)
                if count < _EVENTS_A_STEP:
                    return None
        steps = min(2 * steps, _MOST_STEPS_A_TRANSACTION)


def is_repair(event: Event) -> bool:
    return b'"log.repaired"' in event.line and any(
        isinstance(decode_fact(raw), LogRepaired) for raw in event.head.facts
    )


def backlog(state: State, tip: Position) -> Iterator[Event]:
    """What a state that was built earlier lacks. Raises `StaleCache` if it holds too much."""
    inside_batch = state.inside_batch()
    try:
        for event in reader.events(state.log, tip, inside_batch=inside_batch):
            if is_repair(event):
                raise StaleCache("The cache is older than a repair. Retry.")
            inside_batch = event.head.more
            yield event
    except LogDamaged:
        if not inside_batch:
            raise
    if inside_batch:
        raise StaleCache("The cache holds part of a batch that is no longer whole. Retry.")


def past(seq: int | None) -> Callable[[Event], bool]:
    """An `until` for `follow`, which stops after this seq. With None it never stops."""
    return lambda event: seq is not None and event.head.seq > seq
