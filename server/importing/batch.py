"""The events of one import, as its rules gather them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from journal import limits
from journal.facts import Fact
from journal.facts.items import ItemImported
from journal.facts.learnings import LearningMadePrivate
from journal.redaction.mask import MASK
from projections.items import Item
from projections.learnings import learnings
from projections.state import State
from server.callers.identity import Identity
from server.importing.spool import Spool
from server.importing.staging import StagedEntry, Staging
from server.pipeline.call import Row
from server.secrets import secrets


@dataclass
class Batch:
    """`state` is as it was before the import, so each rule remembers what it has added."""

    state: State
    staging: Staging
    importer: Identity
    new_id: Callable[[str], str]
    new_uuid: Callable[[], str]
    rows: Spool[Row] = field(default_factory=Spool)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)
    """The learnings that it marks as private, less those that it hides or finds hidden."""
    _marked: set[str] = field(default_factory=set)

    def privacy(self, id_: str, private: bool) -> list[Fact]:
        """The facts that make a new learning private, if it is to be."""
        if not private:
            return []
        self.private.add(id_)
        return [LearningMadePrivate(id_)]

    def make_private(self, where: str, old: Item) -> None:
        """Mark a learning that an earlier import left unmarked, unless its owner has shared it."""
        marks = learnings.marks_of(self.state, old)
        is_ours = old.source == self.staging.source and old.id not in self._marked
        if is_ours and not (marks.private or marks.shared):
            self._marked.add(old.id)
            self.rows.append(Row([LearningMadePrivate(old.id)], {"from": where}))
            if old.live:
                self.private.add(old.id)

    def remark(self, where: str, text: str) -> None:
        self.remarks.setdefault(text, []).append(where)

    def add(
        self,
        entry: StagedEntry,
        facts: list[Fact],
        args: dict[str, Any],
        ticket: str | None = None,
        **more: Any,
    ) -> None:
        """Add the event for an entry. `args` is its text, and `more` the rest of its body."""
        body = {"args": args, **more, "from": entry.where}
        self.rows.append(Row([ItemImported(self.staging.source, entry.at), *facts], body, ticket))


def fields_of(entry: StagedEntry, *without: str) -> dict[str, Any]:
    """The entry's value as JSON fields, less those named."""
    fields: dict[str, Any] = msgspec.to_builtins(entry.value)
    for name in without:
        fields.pop(name, None)
    return fields


def may_enter_head(name: str) -> bool:
    """Whether a name can stand in an event's head, where it can never be masked."""
    fits = 0 < len(name) <= limits.NAME_CHARACTERS and name.isprintable()
    return fits and not secrets.looks_secret(name)


def redacted_from(stored: str, given: str) -> bool:
    """Whether `stored` is `given` after `journal redact`, which an import must not undo."""
    old, new = msgspec.json.encode(stored), msgspec.json.encode(given)
    return old != new and is_same_but_for_masks(old, new)


def is_same_but_for_masks(stored: bytes, given: bytes) -> bool:
    """`journal redact` puts a mask in place of each byte, so the length stays."""
    if len(stored) != len(given):
        return False
    return all(kept in (byte, MASK[0]) for kept, byte in zip(stored, given, strict=True))
