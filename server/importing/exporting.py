"""Choosing what `journal learnings export` writes, and counting what it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from journal.facts.learnings import GLOBAL
from projections import projects
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from server.callers.workspace import Workspace
from server.importing.sources.markdown import exported
from server.importing.sources.markdown.note import MarkdownNote
from server.policy.leaving import Privacy


@dataclass(frozen=True)
class Export:
    text: str
    count: int
    left_out: Counter[str]
    """By what they are."""


def of_one_project(visible: Visible, place: Workspace, *, private: bool) -> Export:
    export = _written({"Learnings": visible.in_projects(place.linked)}, place.root, private)
    export.left_out.update("global learning" for _ in visible.in_projects((GLOBAL,)).every())
    return export


def of_all_projects(visible: Visible, *, private: bool, global_only: bool) -> Export:
    """Each project's part is whole, with what it has from its former and linked projects."""
    parts = {exported.EVERY_PROJECT: visible.in_projects((GLOBAL,))}
    state = visible.state
    for project in () if global_only else projects.listed(state):
        # A folder that has got a remote or a name since is in that project's part.
        if project.known_by in ("name", "remote") or not projects.heirs(state, project.id):
            title = exported.title_of(project.name)
            parts.setdefault(title, visible.in_projects((project.id, *project.sees)))
    return _written(parts, "", private)


def _written(parts: dict[str, Visible], root: str, with_private: bool) -> Export:
    by_title, left_out = defaultdict[str, list[MarkdownNote]](list), dict[Item, str]()
    for title, visible in parts.items():
        privacy, leaving = Privacy(visible.state, root), []
        # Pins, then the oldest first, so that a later export mostly adds lines at the end.
        for learning in dict.fromkeys([*visible.pins(), *visible.every()[::-1]]):
            if rules.is_waiting(visible.state, learning):
                left_out[learning] = "proposal"
            elif with_private or privacy.may_leave(learning):
                leaving.append(learning)
            else:
                left_out[learning] = "rule" if visible.is_own_rule(learning) else "private learning"
        if leaving or len(parts) == 1:
            by_title[title] = _notes(visible, leaving, privacy)
    count = sum(map(len, by_title.values()))
    return Export(exported.write(by_title), count, Counter(left_out.values()))


def _notes(visible: Visible, chosen: Iterable[Item], privacy: Privacy) -> list[MarkdownNote]:
    """One for each text. A rule stands for a note that says the same."""
    state, by_text = visible.state, dict[str, MarkdownNote]()
    for learning in chosen:
        text, marks = learnings.text(state, learning), learnings.marks_of(state, learning)
        note = MarkdownNote(
            text,
            _without_repeat(learnings.task(state, learning), text),
            files=tuple(learnings.files(state, learning)),
            quiet=bool(marks.quiet),
            pinned=bool(marks.pinned),
            private=not privacy.may_leave(learning),
            rule=visible.is_own_rule(learning),
        )
        first = by_text.setdefault(learnings.plain(text), note)
        if note.rule and not first.pinned:
            by_text[learnings.plain(text)] = note
    return [note for text, note in by_text.items() if text]


def _without_repeat(task: str, text: str) -> str:
    """An imported learning starts with the last of its headings."""
    outer, _, last = task.rpartition(" > ")
    return outer if text.startswith(f"{last}:") else task
