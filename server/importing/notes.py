"""Importing learnings from files of notes. They have no ids, so each is known by its text."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

from journal.code import records
from journal.facts import Fact
from journal.facts.learnings import GLOBAL
from journal.facts.rules import RuleProposed
from journal.line import short_id
from projections.items import Item
from projections.learnings import headings, imports_of_0_2, learnings
from server.callers.workspace import Workspace
from server.importing import citing, earlier, entries, undo
from server.importing.batch import Batch
from server.importing.earlier import Known, key
from server.importing.staging import StagedEntry
from server.learnings import writing
from server.learnings.writing import New
from server.pipeline.call import actor_for
from server.pipeline.stale import in_checkout, screened
from server.policy.changing import Actor, Change
from server.text.quoting import quoted

_NAMED = 10
_QUOTED = 70
_PROPOSED = "It was your rule, and waits for you to keep it: `journal learnings review`."


class Notes:
    """One import's notes all go to one project."""

    def __init__(self, batch: Batch, *, cites: bool) -> None:
        self._batch = batch
        self._place = next(iter(batch.staging.projects.values()), None)
        self._cites = cites
        self._recognised: set[str] = set()
        self._added: list[dict[str, Any]] = []

    @cached_property
    def _actor(self) -> Actor:
        place = self._place or Workspace("", "", GLOBAL)
        return actor_for("import", self._batch.importer, self._batch.state, place)

    @cached_property
    def _import_id(self) -> str:
        return self._batch.new_uuid()

    @cached_property
    def _known(self) -> dict[str, Known]:
        """The project's learnings by text. Of several with one text, one that shows."""
        state, visible, known = self._batch.state, self._actor.visible, {}
        for item in sorted(visible.every(withdrawn_too=True), key=visible.shows):
            if item.n in visible.spare_copies:
                continue
            if not (undo.was_undone(state, item) or earlier.was_reworded(state, item)):
                each = earlier.known(state, item)
                known[key(each.text)] = each
        return known

    @cached_property
    def _given(self) -> dict[str, entries.ImportedNote]:
        return {key(entry.value.learning): entry.value for entry in self._batch.staging.entries}

    @cached_property
    def _unmatched(self) -> list[Known]:
        return [each for text, each in self._known.items() if text not in self._given]

    @cached_property
    def _gone(self) -> list[Known]:
        """What an earlier import took from these files, and they no longer say in those words."""
        files = set(self._batch.staging.files)
        return [
            each for each in self._unmatched if each.file in files and self._may_be_from_here(each)
        ]

    def _shows(self, old: Known) -> bool:
        return self._actor.visible.shows(old.item)

    def _may_be_from_here(self, old: Known) -> bool:
        return old.folder in (self._batch.staging.folder, None)

    @cached_property
    def _earlier(self) -> dict[str, list[Known]]:
        return earlier.successors(self._gone, self._given.values()) if self._gone else {}

    @cached_property
    def _dropped(self) -> dict[tuple[str, str], list[Known]]:
        """By file and task, the live learnings that no note holds. One may have been edited."""
        held = {each.item.id for olds in self._earlier.values() for each in olds}
        found: dict[tuple[str, str], list[Known]] = defaultdict(list)
        for each in self._gone:
            same_file = (each.folder or "") == self._batch.staging.folder
            if (
                same_file
                and self._shows(each)
                and not each.is_redacted
                and each.item.id not in held
            ):
                found[each.file, each.task].append(each)
        return found

    @cached_property
    def _redacted(self) -> list[Known]:
        return [each for each in self._unmatched if each.is_redacted]

    @cached_property
    def _citer(self) -> citing.Citer | None:
        if not (self._cites and self._place and in_checkout(self._place)):
            return None
        new = (each for text, each in self._given.items() if text not in self._known)
        citer = citing.Citer(self._place.root, {each.learning: each.files for each in new})
        if not citer.finished:
            self._batch.remark(
                self._place.project_path,
                f"Its code could not all be searched in {citing.SECONDS:.0f} s, so some "
                "identifiers are not cited. `journal learnings confirm ID` cites them.",
            )
        return citer

    def note(self, entry: StagedEntry) -> bool:
        given: entries.ImportedNote = entry.value
        same = self._known.get(key(given.learning))
        olds = [same] if same else self._earlier.get(given.learning, [])
        if not same:
            olds = olds + [each for each in self._redacted if earlier.is_redacted_from(each, given)]
        if not olds:
            dropped = self._dropped[given.file, given.task or ""]
            if edited := earlier.edited(dropped, given):
                dropped.remove(edited)
                olds = [edited]
        self._recognised.update(each.item.id for each in olds)
        if same and given.private and same.file == given.file and self._may_be_from_here(same):
            self._make_private(entry.where, same.item)
        if not all(self._shows(each) for each in olds):
            self._batch.remark(entry.where, "It was forgotten or corrected here, and stays so.")
            return False
        if same or any(self._must_stay(entry, each) for each in olds):
            return False
        self._add(entry, given, olds)
        return True

    def _make_private(self, where: str, old: Item) -> None:
        if not self._actor.why_not(Change("make private", old)):
            self._batch.make_private(where, old)

    def _must_stay(self, entry: StagedEntry, old: Known) -> bool:
        """Whether a live learning is kept in place of its new wording."""
        if learnings.marks_of(self._batch.state, old.item).pinned:
            self._batch.remark(
                entry.where,
                f"It is pinned in an earlier wording, which a file cannot change. To take the new "
                f"one, run `journal learnings unpin {short_id(old.item.id)}` and import again.",
            )
            return True
        if self._actor.why_not_replace(old.item, self._actor.place.project):
            self._batch.remark(
                entry.where,
                "Its earlier wording is a rule, or another project's, which a file cannot change. "
                f"To take the new one: `journal learnings correct {short_id(old.item.id)}`.",
            )
            return True
        # The new wording may carry a heading or an introduction that was redacted.
        masked_nearby = any(
            (each.file, each.task) == (old.file, old.task) for each in self._redacted
        )
        return masked_nearby or old.is_redacted or self._says_it_already(old, entry.value)

    def _says_it_already(self, old: Known, given: entries.ImportedNote) -> bool:
        """One from 0.2.0 shows its whole task, which can be more than the headings."""
        completed = old.text != self._batch.state.text(old.item.seq, "learning")
        return completed and old.task == given.task and old.text.endswith(given.learning)

    def _add(self, entry: StagedEntry, given: entries.ImportedNote, olds: list[Known]) -> None:
        id_, place, state = self._batch.new_uuid(), self._place, self._batch.state
        replaces = tuple(each.item.id for each in olds)
        project = place.project if place else GLOBAL
        new = New(id_, given.learning, project, replaces, quiet=given.quiet, batch=self._import_id)
        private = given.private or any(learnings.marks_of(state, o.item).private for o in olds)
        private = private or given.rule
        if private:
            self._batch.private.add(id_)
        news: tuple[Fact, ...] = place.facts if place and not self._added else ()
        args = {"learning": given.learning, "task": given.task or ""}
        code = self._citer.code(given.learning) if self._citer else None
        about = {
            **(place.in_body if place else {}),
            "files": list(given.files),
            "file": given.file,
            "folder": self._batch.staging.folder,
            imports_of_0_2.ALL_HEADINGS: True,
            records.KEY: code and screened(code),
        }
        body = {name: value for name, value in about.items() if value}
        written = writing.facts(self._actor, replace(new, private=private))
        if given.rule:  # A file cannot make a rule, so it waits and replaces nothing yet.
            written = writing.facts(self._actor, replace(new, private=True, supersedes=()))
            written.append(RuleProposed(id_, replaces))
            self._batch.remark(entry.where, _PROPOSED)
        self._batch.add(entry, [*news, *written], args, None, **body)
        marks = {"quiet": given.quiet, "private": private, "replaces": list(replaces)}
        self._added.append(args | {"from": entry.where} | marks)
        if given.pinned:
            self._batch.remark(
                entry.where,
                f"The file says that {quoted(given.learning, _QUOTED)} is pinned. "
                f"Only you can do that: `journal learnings pin {short_id(id_)}`.",
            )

    def report(self) -> dict[str, Any]:
        """Call it last: it adds to the batch what concerns learnings that no note repeats."""
        for each in self._gone:
            if each.file in self._batch.staging.private_files:
                self._make_private(each.file, each.item)
        self._batch.private.difference_update(id_ for new in self._added for id_ in new["replaces"])
        gone = [each for each in self._gone if each.item.id not in self._recognised]
        gone = [each for each in gone if self._shows(each) and not each.is_redacted]
        # A line that stood alone may have become the introduction of the bullets under it.
        prefixes = {each.learning[: each.heading_length].strip() for each in self._given.values()}
        gone = [each for each in gone if headings.as_label(each.text) not in prefixes]
        for each in gone[:_NAMED]:
            self._batch.remark(
                each.file,
                f"It no longer says {quoted(each.text, _QUOTED)}, which stays here until "
                f"`journal learnings forget {short_id(each.item.id)}`.",
            )
        for each in gone[_NAMED:]:
            self._batch.remark(
                f"learning {short_id(each.item.id)}",
                "Its file no longer says it either. `--json` lists them all, as `no_longer_said`.",
            )
        return ({} if self._place else {"projects": [GLOBAL]}) | {
            "import_id": self._import_id if self._added else None,
            "files": self._batch.staging.files,
            "learnings": self._added,
            "no_longer_said": [each.item.id for each in gone],
        }
