"""rei-memory-mcp: theories in a SQLite file, in its SQL dump, or in a dump as JSON Lines."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from journal.facts.theories import LinkKind
from server.importing.batch import may_enter_head
from server.importing.sources import records
from server.importing.sources.records import Placed, Record
from server.importing.staging import Staging
from server.refusal import Failure

SOURCE = "rei-memory-mcp"
MAGIC = b"SQLite format 3\0"
_OUR_TABLES = r"""\s+(?:IF NOT EXISTS\s+)?["'`]?(?:theories|theory_links)\b"""
_CREATES = re.compile(rf"^CREATE TABLE{_OUR_TABLES}", re.IGNORECASE | re.MULTILINE)
_FILLS = re.compile(rf"\s*(?:CREATE TABLE|INSERT INTO){_OUR_TABLES}", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?:\\|u([0-9A-Fa-f]{4}))")
_ALLOWED = {
    sqlite3.SQLITE_CREATE_INDEX,
    sqlite3.SQLITE_CREATE_TABLE,
    sqlite3.SQLITE_INSERT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_UPDATE,
}


def is_theory(value: Any) -> bool:
    return isinstance(value, dict) and {"id", "body", "tier"} <= set(value)


def is_sql(text: str) -> bool:
    return _CREATES.search(text) is not None


def read_rows(staging: Staging, values: Placed) -> None:
    staging.source = SOURCE
    for where, record in records.objects(staging, values):
        staging.take_theory(where, record)


def read_database(staging: Staging, path: Path) -> bool:
    """Stage its theories, and return whether it has any.

    A copy is opened, because SQLite writes beside what it reads.
    """
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        for suffix in ("", "-wal", "-journal"):
            if Path(f"{path}{suffix}").exists():
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        try:
            with closing(sqlite3.connect(copy)) as db:
                return _read_tables(staging, db)
        except sqlite3.Error as error:
            raise Failure(f"{path} is a damaged database: {error}. Import a backup.") from None


def read_sql(staging: Staging, text: str) -> bool:
    """Stage the theories of a dump, and return whether it has any.

    Only what makes and fills the two tables is run, in memory, and it may run no query.
    """
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.create_function("unistr", 1, _unescaped)
        db.set_authorizer(_authorise)
        for number, statement in _statements(text):
            try:
                if _FILLS.match(statement):
                    db.execute(statement)
            except (sqlite3.Error, ValueError) as error:
                staging.skip(f"line {number}", f"SQLite cannot run it: {error}.")
        db.set_authorizer(None)
        return _read_tables(staging, db)


def _authorise(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    spells_text = action == sqlite3.SQLITE_FUNCTION and second in ("char", "replace", "unistr")
    return sqlite3.SQLITE_OK if action in _ALLOWED or spells_text else sqlite3.SQLITE_DENY


def _unescaped(text: str) -> str:
    """SQL's `unistr`, which dumps use for line breaks since 3.50. Python's SQLite may lack it."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\\", text)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the number of its first line."""
    start = 1
    held: list[str] = []
    for number, line in enumerate(text.replace("\0", "").split("\n"), 1):
        if not held and (not line.strip() or line.lstrip().startswith("--")):
            start = number + 1
            continue
        held.append(line)
        if line.rstrip().endswith(";") and sqlite3.complete_statement("\n".join(held)):
            yield start, "\n".join(held)
            start, held = number + 1, []
    yield start, "\n".join(held)


def _read_tables(staging: Staging, db: sqlite3.Connection) -> bool:
    db.text_factory = lambda data: data.decode(errors="replace")
    theories = _table(db, "theories")
    if not theories or not is_theory(theories[0][1]):
        return False
    links: dict[str, list[Record]] = {records.as_id(row["id"]): [] for _, row in theories}
    for where, link in _table(db, "theory_links"):
        source, target = records.as_id(link.get("from_id")), records.as_id(link.get("to_id"))
        kind = records.as_id(link.get("kind")).lower()
        if source not in links:
            staging.skip(where, "No theory has its `from_id`.")
        elif kind not in get_args(LinkKind) or not may_enter_head(target):
            staging.skip(where, "Its `kind` is unknown, or its `to_id` cannot be a theory's id.")
        else:
            links[source].append({"kind": kind, "to": target})
    read_rows(
        staging, ((at, row | {"links": links[records.as_id(row["id"])]}) for at, row in theories)
    )
    return True


def _table(db: sqlite3.Connection, name: str) -> list[tuple[str, Record]]:
    sql = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
    if not db.execute(sql, (name,)).fetchone():
        return []
    cursor = db.execute(f"SELECT * FROM {name}")
    columns = [name for name, *_ in cursor.description]
    return [
        (f"{name}, row {number}", dict(zip(columns, map(_plain, row), strict=True)))
        for number, row in enumerate(cursor, 1)
    ]


def _plain(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
