"""What can go wrong with a log. Each message names the cause and the fix."""


class JournalError(Exception):
    """The log could not be read or written."""

    code = "store_error"

    def __init__(self, problem: str, fix: str = "") -> None:
        """Give the fix apart where `journal doctor` may meet the error: it prints the two apart."""
        super().__init__(f"{problem} {fix}" if fix else problem)
        self.problem = problem
        self.fix = fix


class LogDamaged(JournalError):
    """A line is not what was written. `seq` is the first event in doubt, `where` its place."""

    code = "log_damaged"
    _FIX = "Nothing more can be written until you run `journal repair`."

    def __init__(self, cause: str, where: str, seq: int) -> None:
        super().__init__(f"The log is damaged at {where} (seq {seq}): {cause}.", self._FIX)
        self.cause = cause
        self.where = where
        self.seq = seq


class TornTail(LogDamaged):
    """The log ends in a write that never finished, and so was never answered."""

    _FIX = "The next write moves these bytes to quarantine/ and goes on."


class UpgradeNeeded(JournalError):
    code = "upgrade_needed"

    def __init__(self, seq: int, what: str) -> None:
        super().__init__(
            f"Event {seq} holds {what}, which this release does not know.",
            "Upgrade reasoning-journal to write to this store.",
        )


class LockBusy(JournalError):
    code = "busy"

    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"Another process has held the journal's lock for {seconds:g} seconds.",
            "Nothing was changed; retry the call.",
        )


class WriteFailed(JournalError):
    code = "write_failed"


class StoreMissing(JournalError):
    code = "store_missing"

    def __init__(self, store: str) -> None:
        super().__init__(
            f"The journal that was in {store} is gone: its folder was moved, deleted or unmounted.",
            "Nothing was changed. Put it or a backup there and retry; to use another place or an "
            "empty journal, restart the server.",
        )


class LogLost(JournalError):
    """The store does not hold the log that this installation wrote to."""

    def __init__(self, store: str) -> None:
        super().__init__(
            f"The journal that this installation wrote in {store} is gone: it was deleted, moved "
            "or replaced by another, and what it held is not found.",
            "Put it or a backup there, in place of any new log. If this was intended, run "
            "`journal doctor --accept-loss` on that store.",
        )


class ConnectionLost(JournalError):
    """The database did not answer. The next use of the log connects again."""

    code = "connection_lost"


class OutcomeUnknown(JournalError):
    """A commit was sent, and the database has not been heard from since."""

    code = "outcome_unknown"

    def __init__(self, store: str, seq: int, hash_: str) -> None:
        super().__init__(
            f"The connection to {store} was lost during a commit and is not back, so this call may "
            f"or may not be recorded, as event {seq} ({hash_[:12]}). Once the database is back, "
            "look with journal_status or `journal log` before you repeat it."
        )
