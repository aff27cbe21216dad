"""Importing learnings from files of notes. They have no ids, so each is known by its text."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from journal.facts import Fact
from journal.facts.learnings import GLOBAL, LearningRemembered
from journal.redaction.mask import MASK
from projections.items import Item
from projections.state import text_in
from projections.systems import learnings
from server.arguments import secrets
from server.commands.importing import entries, undo
from server.commands.importing.batch import Batch
from server.commands.importing.staging import Entry
from server.quoting import quoted

_REDACTED = MASK.decode() * 3
_NAMED = 10
_QUOTED = 70


@dataclass(frozen=True)
class _Known:
    item: Item
    text: str
    file: str
    """Empty unless it was imported from one."""


def _key(text: str) -> str:
    return learnings.plain(secrets.comparable(unicodedata.normalize("NFC", text)))


class Notes:
    """One import's notes all go to one project."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._place = next(iter(batch.staging.projects.values()), None)
        self._added: list[dict[str, Any]] = []

    @cached_property
    def _import_id(self) -> str:
        return self._batch.new_uuid()

    @cached_property
    def _known(self) -> dict[str, _Known]:
        """The project's learnings by text. Of several with one text, one that shows."""
        state, known = self._batch.state, {}
        found = learnings.every(
            state, self._place.projects if self._place else [GLOBAL], hidden=True
        )
        for item in sorted(found, key=lambda item: item.live):
            if not undo.was_undone(state, item):
                text = learnings.text(state, item)
                known[_key(text)] = _Known(item, text, text_in(state.event(item.seq).body, "file"))
        return known

    @cached_property
    def _unmatched(self) -> list[_Known]:
        given = {_key(entry.value.learning) for entry in self._batch.staging.entries}
        return [each for key, each in self._known.items() if key not in given]

    @cached_property
    def _gone(self) -> list[_Known]:
        """What an earlier import took from these files, and they no longer say."""
        files = set(self._batch.staging.files)
        return [each for each in self._unmatched if each.file in files]

    @cached_property
    def _kept_out(self) -> list[_Known]:
        """What must not come back because its heading has changed."""
        redacted = [each for each in self._unmatched if _REDACTED in each.text]
        return redacted + [each for each in self._gone if not each.item.live]

    def note(self, entry: Entry) -> bool:
        given: entries.Note = entry.value
        bare = given.learning[given.heading_length :] or given.learning
        old = self._known.get(_key(given.learning)) or next(
            (each for each in self._kept_out if _ends_with(each.text, bare)), None
        )
        if old is None:
            self._add(entry, given)
        elif not old.item.live:
            self._batch.remark(entry.where, "It was forgotten or corrected here, and stays so.")
        return old is None

    def _add(self, entry: Entry, given: entries.Note) -> None:
        id_, place = self._batch.new_uuid(), self._place
        twin = learnings.same_learning(self._batch.state, given.learning)
        fact = LearningRemembered(
            id_,
            place.project if place else GLOBAL,
            twin.id if twin else None,
            quiet=given.quiet,
            batch=self._import_id,
        )
        news: tuple[Fact, ...] = place.facts if place and not self._added else ()
        args = {"learning": given.learning, "task": given.task or ""}
        about = {**(place.in_body if place else {}), "files": list(given.files)}
        body = {key: value for key, value in about.items() if value} | {"file": given.file}
        self._batch.add(entry, [*news, fact], args, None, **body)
        self._added.append(args | {"from": entry.where, "quiet": given.quiet})
        if given.pinned:
            self._batch.remark(
                entry.where,
                f"The file says that {quoted(given.learning, _QUOTED)} is pinned. "
                f"Only you can do that: `journal learnings pin {id_[:8]}`.",
            )

    def report(self) -> dict[str, Any]:
        """Call it last: it adds to the batch's remarks."""
        gone = [each for each in self._gone if each.item.live and _REDACTED not in each.text]
        for each in gone[:_NAMED]:
            self._batch.remark(
                each.file,
                f"It no longer says {quoted(each.text, _QUOTED)}, which stays here until "
                f"`journal learnings forget {each.item.id[:8]}`.",
            )
        for each in gone[_NAMED:]:
            self._batch.remark(
                f"learning {each.item.id[:8]}",
                "Its file no longer says it either. `--json` lists them all, as `no_longer_said`.",
            )
        return ({} if self._place else {"projects": [GLOBAL]}) | {
            "import_id": self._import_id if self._added else None,
            "files": self._batch.staging.files,
            "learnings": self._added,
            "no_longer_said": [each.item.id for each in gone],
        }


def _ends_with(stored: str, given: str) -> bool:
    """As it is, or after `journal redact`, which puts a mask in place of each byte."""
    old, new = (msgspec.json.encode(text)[1:-1] for text in (stored, given))
    if len(old) < len(new):
        return False
    start = len(old) - len(new)
    whole_line = old[:start].endswith((b": ", b"\\n", b":** ", b". ", b"? ")) or not start
    return whole_line and all(a in (b, MASK[0]) for a, b in zip(old[start:], new, strict=True))
