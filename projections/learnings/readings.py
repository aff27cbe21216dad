"""What `journal learn` has asked models about, so that it asks only once."""

from collections.abc import Iterator

import msgspec

from journal.facts.rules import ConversationsRead
from projections.items import Origin
from projections.state import State
from projections.system import System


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


def newest(state: State) -> Iterator[tuple[str, Reading]]:
    """Each with its time, of every project."""
    for seq in state.column("SELECT seq FROM readings ORDER BY seq DESC"):
        event = state.event(seq)
        try:
            yield event.head.ts, msgspec.convert(event.body, Reading)
        except msgspec.ValidationError:
            continue  # A redaction has masked a part of it.


def _read(state: State, fact: ConversationsRead, origin: Origin) -> None:
    state.run("INSERT OR IGNORE INTO readings VALUES (?)", origin.seq)


SYSTEM = System(
    schema="CREATE TABLE readings (seq INTEGER PRIMARY KEY);",
    appliers={ConversationsRead: _read},
)
