"""Finding a store: a log, and a local folder for what goes with it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from journal.errors import JournalError
from journal.files.log import FileLog
from journal.location import VARIABLE, chosen, state_folder
from journal.log import Log

_DATABASE = re.compile("postgres(?:ql)?://", re.IGNORECASE)
# Taken for a folder, one of these would put its password in a path and in every message.
_OTHER_ADDRESS = re.compile(r"""^["'\s]*(?:[\w+.:-]{2,}://|postgres(?:ql)?:/)|(?:^|\s)password=""")


@dataclass(frozen=True)
class Store:
    """A log, with the local folder that holds what is derived from it."""

    log: Log
    folder: Path
    """Holds cache/ and quarantine/."""
    label: str
    """How messages name the store."""
    location: str = field(repr=False)
    """What `find_store` takes to find it again. Never shown or stored."""
    shared: bool = False
    """Whether other machines write to it, so that a path alone says neither what nor who."""

    def existing_log(self) -> Log:
        """The log. Raises `JournalError` if there is none yet."""
        if not self.log.exists():
            what = "the database" if self.shared else "the folder that holds log/"
            raise JournalError(
                f"There is no journal in {self.label}. Pass --store, or set {VARIABLE}, to name "
                f"{what}. A server makes one when it first starts."
            )
        return self.log


def find_store(location: str | os.PathLike[str] | None = None) -> Store:
    """The store at this folder or URL, or the default one. It creates and connects nothing."""
    address = chosen(location)
    if _DATABASE.match(address):
        return _database_store(address)
    if _OTHER_ADDRESS.search(address):
        raise JournalError(
            "A store is a folder, or a URL that starts with postgresql://.", "Pass one of those."
        )
    root = Path(os.path.realpath(os.path.expanduser(address)))
    try:
        return Store(FileLog(root), root, str(root), str(root))
    except OSError as error:
        raise JournalError(
            f"The store {root} cannot be read: {error.strerror}.", "Check its permissions."
        ) from error


def _database_store(url: str) -> Store:
    try:
        from journal.postgres import address
        from journal.postgres.log import PostgresLog
    except ImportError as error:
        raise JournalError(
            "A PostgreSQL store needs psycopg.",
            "Install reasoning-journal with its `postgres` extra.",
        ) from error
    database = address.parse(url)
    folder = state_folder() / "stores" / database.key
    return Store(PostgresLog(database), folder, database.label, url, shared=True)
