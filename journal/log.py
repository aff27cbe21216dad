"""What any log offers. Nothing outside this package knows which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager

from journal.facts.log import LogRecovered
from journal.line import Event, Position


class Log(ABC):
    """Ordered lines of bytes, for one thread at a time.

    Methods raise `JournalError`, never their medium's own errors.
    """

    final = False
    """Whether a line that can be read is there for good, so that catching up needs no lock."""

    @abstractmethod
    def exists(self) -> bool:
        """Whether there is a log here, even an empty one."""

    @abstractmethod
    def create(self) -> None:
        """Make an empty log, unless there is one."""

    def close(self) -> None:  # noqa: B027 - files are not kept open
        """Let go of any connection. The log can still be used, and connects again."""

    @abstractmethod
    def lines(self, after: Position) -> Generator[tuple[int, bytes], None, None]:
        """Each line after `after`, unchecked, with its place."""

    @abstractmethod
    def lines_backward(self) -> Iterator[tuple[int, bytes]]:
        """Each line, unchecked, newest first, with its place."""

    @abstractmethod
    def line(self, seq: int, place: int, size: int) -> bytes:
        """The bytes where this event was seen; empty if the place is gone."""

    @abstractmethod
    def holds(self, position: Position) -> bool:
        """Whether that event still lies in that place."""

    @abstractmethod
    def describe(self, place: int) -> str:
        """A place as a person would look for it."""

    @abstractmethod
    def locked(self, seconds: float) -> AbstractContextManager[None]:
        """Keep other writers out, at least until a write. Raises `LockBusy` after `seconds`."""

    @abstractmethod
    def append(self, tip: Position, events: Sequence[Event]) -> list[Event]:
        """Under the lock, add all the events durably or none. Returns them with their places."""

    @abstractmethod
    def append_stream(self, tip: Position, events: Iterable[Event]) -> None:
        """As `append`, for a batch that is too large for memory and announces no redaction."""

    @abstractmethod
    def check_append(self) -> None:
        """Raise `WriteFailed` if an append would be refused. The log is not changed."""

    def check_rewrite(self) -> None:  # noqa: B027 - whoever may append to most logs may rewrite
        """Raise unless `rewrite` is allowed. Ask before announcing a redaction."""

    @abstractmethod
    def rewrite(self, events: Sequence[Event]) -> None:
        """Under the lock, put these lines where lines of the same length are. For redaction."""

    @abstractmethod
    def sync(self) -> None:
        """Under the lock, make durable what a writer that died may have left unsynced."""

    @abstractmethod
    def may_be_torn(self, place: int) -> bool:
        """Whether a crash could have left an unfinished write at this place."""

    @abstractmethod
    def set_aside(self, tip: Position) -> LogRecovered:
        """Under the lock, move the unfinished write that follows `tip` out of the log."""
