"""Importing theories. The rule returns whether its entry is new, or changed in its source."""

import msgspec

from projections import items
from projections.systems import theories
from server.commands.theories import TheoryRow, change_for
from server.importing.batch import Batch, redacted_from
from server.importing.staging import StagedEntry
from server.refusal import Refusal
from server.tools.theories import GivenLink, as_links


class Theories:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._seen: dict[str, StagedEntry] = {}

    def theory(self, entry: StagedEntry) -> bool:
        state, row = self._batch.state, entry.value
        first = self._seen.setdefault(row.id, entry)
        if first is not entry:
            if first.value != row:
                raise Refusal("name_taken", f"Its id is also at {first.where}, which was taken.")
            return False
        old = items.find_live(state, "theory", row.id)
        # A dump has no links, and must not take away those that the database brought.
        links = {*as_links(row.links), *(theories.links(state, old) if old else ())}
        ordered = sorted((link.kind, link.to) for link in links)
        row = msgspec.structs.replace(
            row, links=tuple(GivenLink(kind=kind, to=to) for kind, to in ordered)
        )
        if old and _was_redacted(theories.theory(state, old), row):
            return False
        if old and not old.source:
            versions = theories.versions(state, row.id)
            texts = (theories.title_and_body(state, version) for version in versions)
            if (row.title, row.body) in texts:
                return False
            raise Refusal(
                "name_taken",
                f"Theory {row.id} was written or changed here, and says something else. "
                "`journal theories ingest` replaces it.",
            )
        fact = change_for(state, row)
        if fact:
            self._batch.add(entry, [fact], msgspec.to_builtins(row))
        return fact is not None


def _was_redacted(old: theories.Theory, row: TheoryRow) -> bool:
    pairs = ((old.title, row.title), (old.body, row.body), (old.source or "", row.source or ""))
    return any(redacted_from(stored, given) for stored, given in pairs)
