"""What `journal learn` has asked models about, so that it asks only once."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec

from journal.facts.rules import ConversationsRead
from projections.items import Origin
from projections.state import State, args_of, text_in
from projections.system import System


class Skipped(msgspec.Struct, frozen=True):
    """A proposal that the user skipped, known by the fingerprints of its text and its quotes."""

    project: str
    text: str
    quotes: list[str]


class Reading(msgspec.Struct, frozen=True, omit_defaults=True):
    """One request, as its event's body has it."""

    tokens: int = 0
    messages: list[str] = []
    """The digests of those that were read. A fork's copy has its original's."""
    transcripts: dict[str, int] = {}
    """By digest, the size of each that has now been read to its end."""
    unasked: bool = False
    """It ran in the background."""
    failure: str = ""
    """In our own words. What a program printed could hold a key, or the conversation."""
    folders: list[str] = []
    """The digests of those that the user has accepted as the project's."""
    skipped: list[Skipped] = []
    reader: str = ""
    """The digest of the model that was asked. No other is shown these messages again."""
    withheld: list[str] = []
    """The digests of the messages behind what was skipped or edited. They may hold a password."""


class Request(NamedTuple):
    seq: int
    at: str
    run: str
    folder: str
    reading: Reading


def newest(state: State, users: Collection[str], after: int = 0) -> Iterator[Request]:
    """The requests that these users have made since that seq, in every project."""
    for seq in state.column("SELECT seq FROM readings WHERE seq > ? ORDER BY seq DESC", after):
        event = state.event(seq)
        if text_in(event.body, "user") not in users:
            continue
        try:
            reading = msgspec.convert(event.body, Reading)
        except msgspec.ValidationError:
            continue  # A redaction has masked a part of it.
        run, folder = (text_in(args_of(event), name) for name in ("run", "workspace_path"))
        yield Request(seq, event.head.ts, run, folder, reading)


def _read(state: State, fact: ConversationsRead, origin: Origin) -> None:
    state.run("INSERT OR IGNORE INTO readings VALUES (?)", origin.seq)


SYSTEM = System(
    schema="CREATE TABLE readings (seq INTEGER PRIMARY KEY);",
    appliers={ConversationsRead: _read},
)
