"""One connection to the database: making it again, holding the lock, and naming what failed."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus

from journal import limits
from journal.errors import ConnectionLost, JournalError, LockBusy, WriteFailed
from journal.postgres import sql
from journal.postgres.address import Address

Rows = list[tuple[Any, ...]]
_OLDEST_SERVER = 14


class _ConnectionWithDeadline(psycopg.Connection[Any]):
    """A stalled backend still answers TCP's keepalives, so only a deadline of ours notices it."""

    seconds = 0.0

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, self.seconds)


class DatabaseSession:
    """The lock belongs to a transaction, and ends with it.

    A dead connection is replaced unseen, except under the lock, which died with it.
    """

    def __init__(self, address: Address, on_connect: Callable[[], None]) -> None:
        self.label = address.label
        self.locked = False
        self.holder: tuple[Any, ...] = ()
        """What tells the transaction that last took the lock from any other."""
        self._address = address
        self._on_connect = on_connect
        self._connection: _ConnectionWithDeadline | None = None
        self._hang_up: Callable[[], object] = lambda: None
        self._lock_seconds = 0.0

    def ask(self, query: str, values: Sequence[object] | None = None) -> list[Rows]:
        """The rows of each statement. The query must be safe to send twice."""
        if self._connection is not None and not self.locked:
            with suppress(ConnectionLost):
                return _rows(self._execute(query, values))
        return _rows(self._execute(query, values))

    def change(self, query: str, values: Sequence[object] | None = None) -> int:
        """Under the lock, and sent once whatever happens. Returns the number of rows changed."""
        if not self.locked:
            self.lock(limits.LOCK_SECONDS)
        cursor = self._execute(query, values)
        self.locked = cursor.connection.pgconn.transaction_status != TransactionStatus.IDLE
        return cursor.rowcount

    def lock(self, seconds: float, *then: str) -> list[Rows]:
        """Take the lock, and return the rows of statements that run as soon as it is held."""
        # To PostgreSQL, 0 means to wait for ever.
        milliseconds = min(max(1, round(seconds * 1000)), 2**31 - 1)
        self._lock_seconds = milliseconds / 1000
        results = self.ask(";".join([sql.take_lock(milliseconds), *then]))
        self.holder, self.locked = results[-len(then) - 1][0], True
        return results[len(results) - len(then) :]

    def unlock(self) -> None:
        """Undoes whatever was not committed."""
        if self.locked:
            with suppress(JournalError):
                self._execute("ROLLBACK", None)
        self.locked = False

    def close(self) -> None:
        """The database undoes any open transaction, and frees the lock."""
        self._hang_up()
        self._connection = None

    def _execute(self, query: str, values: Sequence[object] | None) -> psycopg.Cursor[Any]:
        connection = self._connected()
        waits_for_lock = query.startswith("BEGIN")
        connection.seconds = limits.DATABASE_SECONDS + waits_for_lock * self._lock_seconds
        try:
            return connection.execute(query, values)
        except psycopg.Error as error:
            stalled = connection.pgconn.transaction_status == TransactionStatus.ACTIVE
            lost = connection.closed or error.sqlstate is None
            # The next use starts afresh. After a failover, that may be with the new primary.
            self.close()
            if lost:
                silence = f"it gave no answer in {connection.seconds:g} seconds"
                raise self._lost(silence if stalled else _cause(error)) from None
            refusal, self.locked = self._refusal(error), False
            raise refusal from None
        except BaseException:
            self.close()  # Interrupted, so the connection's state is unknown.
            raise

    def _connected(self) -> _ConnectionWithDeadline:
        if self._connection is not None:
            return self._connection
        if self.locked:
            raise self._lost("it ended while the lock was held")
        try:
            connection = _ConnectionWithDeadline.connect(
                autocommit=True, prepare_threshold=None, **self._address.parameters
            )
        except (psycopg.Error, UnicodeError) as error:
            raise ConnectionLost(
                f"The database {self.label} cannot be reached: {_cause(error)}.",
                "Check the URL, the password and that it is running, then retry; each call "
                "connects anew.",
            ) from None
        self._hang_up = weakref.finalize(self, connection.close)
        if connection.info.server_version < _OLDEST_SERVER * 10_000:
            self.close()
            raise JournalError(
                f"{self.label} needs PostgreSQL {_OLDEST_SERVER} or later.", "Upgrade it."
            )
        self._connection = connection
        self._on_connect()
        return connection

    def _lost(self, cause: str) -> ConnectionLost:
        return ConnectionLost(
            f"The connection to {self.label} was lost: {cause}.",
            "Nothing was changed; retry, and the call connects anew.",
        )

    def _refusal(self, error: psycopg.Error) -> JournalError:
        if isinstance(error, errors.LockNotAvailable):
            return LockBusy(self._lock_seconds)
        if isinstance(error, errors.UndefinedTable):
            return JournalError(
                f"There is no table {sql.TABLE} in {self.label}.",
                "Start `journal serve` once as a role that may create it.",
            )
        fix = "Fix that and retry."
        if isinstance(error, errors.InsufficientPrivilege):
            fix = (
                f"An everyday role needs SELECT and INSERT on {sql.TABLE}, which the first "
                "`journal serve` creates if its role may."
            )
        kind = WriteFailed if self.locked else JournalError
        return kind(f"{self.label} refused: {_cause(error)}.", f"Nothing was changed. {fix}")


def _rows(cursor: psycopg.Cursor[Any]) -> list[Rows]:
    return [each.fetchall() if each.rownumber is not None else [] for each in cursor.results()]


def _cause(error: Exception) -> str:
    """The first line only: the details can quote a row."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
