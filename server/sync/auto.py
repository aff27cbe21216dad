"""Syncing in the background of a server: at its start, and after learnings change.

A thread reads what the log gains, whoever wrote it, and a child process does the sync. So no call
waits for either, and a session's last learning still leaves when its server has ended.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from journal import child
from journal.child import Child
from journal.errors import JournalError
from journal.line import START, BadLine, Event, Position, parse
from journal.store import find_store
from server.sync import shares

_LOOK_SECONDS = 1.0
_CHANGES = (
    "learning.", "rule.", "ticket.closed", "ticket.reverted", "ticket.restored", "body.redacted",
)  # fmt: skip
"""How the tags of the facts start that can give a sync something to publish."""


def _changes_learnings(event: Event) -> bool:
    return any(str(fact.get("type")).startswith(_CHANGES) for fact in event.facts)


class _Watch:
    def __init__(self, location: str) -> None:
        self._store = find_store(location)  # A log is for one thread at a time.
        self._read: Position | None = None
        self._due: int | None = None
        """The seq that a sync must cover, or 0 for one in any case."""
        self._child: Child | None = None
        self.ending = threading.Event()

    def run(self) -> None:
        last = False
        while True:
            with suppress(JournalError, OSError, BadLine):  # It is tried again at the next look.
                self._look()
                if self._due is not None and (last or self._is_idle()):
                    self._start(self._due)
            if last:
                return self._store.log.close()
            last = self.ending.wait(_LOOK_SECONDS)

    def _is_idle(self) -> bool:
        return self._child is None or not self._child.is_running()

    def _look(self) -> None:
        log = self._store.log
        if not any(each.auto for each in shares.listed(self._store)):
            self._read = None
        elif self._read is None or not log.holds(self._read):
            newest = (parse(line, place)[0].position for place, line in log.lines_backward())
            self._due = 0 if self._read is None else self._due
            self._read = START
            self._read = next(newest, START)
        else:
            for place, line in log.lines(self._read):
                event = parse(line, place)[0]
                self._read = event.position
                if self._due != 0 and event.head.tool != "sync" and _changes_learnings(event):
                    self._due = event.head.seq

    def _start(self, seq: int) -> None:
        self._due = None
        self._child = Child(__name__, self._store, str(seq), detached=True)


@contextmanager
def running(location: str) -> Iterator[None]:
    watch = _Watch(location)
    thread = threading.Thread(target=watch.run, name="journal-sync", daemon=True)
    thread.start()
    try:
        yield
    finally:
        watch.ending.set()
        thread.join(_LOOK_SECONDS)


def is_due(share: shares.Share, seq: int) -> bool:
    """Each of a store's servers sees the same change, and one sync is enough."""
    done = seq and share.tip and share.tip[0] >= seq and share.synced == share.tried
    return share.auto and not done


def _main() -> None:
    from server.sync import command

    # Empty, it also overrides core.askPass. An editor's terminal sets it to open a login dialog.
    os.environ["GIT_ASKPASS"] = ""
    seq = int(sys.argv[1])
    with suppress(JournalError):
        command.sync(child.join(detached=True), only=lambda share: is_due(share, seq))


if __name__ == "__main__":
    _main()
