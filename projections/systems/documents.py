"""Named JSON documents."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from journal.facts.graph import DocumentCreated
from projections import items
from projections.items import Item, Origin
from projections.state import State, text_in, texts_in
from projections.system import Details, Kind, System

_SCHEMA = """
CREATE TABLE document_count (live INTEGER);
INSERT INTO document_count VALUES (0);
-- Documents whose name had been taken when their ticket was restored. They stay hidden.
CREATE TABLE displaced (n INTEGER PRIMARY KEY);
"""


class Document(msgspec.Struct, frozen=True):
    """Times are milliseconds since 1970."""

    name: str
    domain: str
    description: str
    data: Any
    tags: list[str]
    created: int
    modified: int


def epoch_ms(ts: str) -> int:
    return round(datetime.fromisoformat(ts).timestamp() * 1_000_000) // 1000


def document(state: State, item: Item) -> Document:
    args = state.args(item.seq)
    created = epoch_ms(item.ts)
    modified = args.get("modified")  # Only an import can bring a later time.
    return Document(
        name=item.id,
        domain=text_in(args, "domain"),
        description=text_in(args, "description"),
        data=args.get("data"),
        tags=texts_in(args, "tags"),
        created=created,
        modified=modified if isinstance(modified, int) else created,
    )


def count(state: State) -> int:
    return int(state.value("SELECT live FROM document_count"))


def _is_blocked(state: State, item: Item) -> bool:
    displaced = state.one("SELECT 1 FROM displaced WHERE n = ?", item.n)
    return bool(displaced or items.find_live(state, "document", item.id))


def _created(state: State, fact: DocumentCreated, origin: Origin) -> None:
    items.add(state, origin, "document", fact.name, scope="")
    state.run("UPDATE document_count SET live = live + 1")


def _toggle(state: State, item: Item, live: bool, seq: int) -> None:
    if live and _is_blocked(state, item):
        state.run("INSERT OR IGNORE INTO displaced VALUES (?)", item.n)
    elif items.set_live(state, item.n, live, seq):
        state.run("UPDATE document_count SET live = live + ?", 1 if live else -1)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for each in value:
            yield from _words(each)
    elif value is not None:
        yield str(value)


def _searchable(state: State, item: Item) -> str:
    of = document(state, item)
    return "\n".join(_words([of.name, of.domain, of.description, of.tags, of.data]))


def _details(state: State, item: Item) -> Details:
    return msgspec.structs.asdict(document(state, item))


SYSTEM = System(
    schema=_SCHEMA,
    appliers={DocumentCreated: _created},
    steps={DocumentCreated: ("document", "description")},
    kinds={
        "document": Kind(
            summary=lambda state, item: state.text(item.seq, "description"),
            details=_details,
            searchable=_searchable,
            toggle=_toggle,
        )
    },
    digested=("SELECT live FROM document_count", "SELECT n FROM displaced ORDER BY n"),
)
