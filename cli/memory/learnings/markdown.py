"""Learnings to a Markdown file, and back out of the journal after an import of one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.common import access, options, terminal
from cli.common import output as files
from journal.facts.learnings import GLOBAL
from journal.store import find_store
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from projections.state import State
from server.importing.undo import UNDO
from server.policy.leaving import Privacy
from server.text import textfile

if TYPE_CHECKING:
    from server.importing.sources.markdown.note import Note


def export(
    store: options.Store = None,
    workspace: options.Project = None,
    everywhere: Annotated[
        bool, typer.Option("--global", help="The global learnings, and not a project's.")
    ] = False,
    private: Annotated[bool, typer.Option("--private", help="The private ones too.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: standard output."),
    ] = None,
) -> None:
    """Write this project's learnings as Markdown, which `journal import` takes back.

    Private learnings are left out, as such a file is often committed.

    \b
    Example:
      journal learnings export -o docs/learnings.md
    """
    from server.importing.sources.markdown import exported

    if workspace and everywhere:
        raise typer.BadParameter("--workspace cannot go with --global.")
    if output:
        files.check(find_store(store), output)
        _refuse_other_text(output, exported.MARK)

    def notes(state: State) -> list["Note"]:
        place = None if everywhere else access.workspace_in(state, workspace or ".", store)
        visible = access.visible_in(state, find_store(store))
        chosen = visible.in_projects(place.linked if place else (GLOBAL,))
        return _notes(chosen, None if private else Privacy(state, place.root if place else ""))

    found = access.ask(store, lambda view: notes(view.state))
    text = exported.write(exported.EVERY_PROJECT if everywhere else "Learnings", found)
    if output is None:
        typer.echo(text, nl=False)
    else:
        with files.created(output) as file:
            file.write(text)
    if output or not found:
        terminal.note(f"Exported {terminal.counted(len(found), 'learning')}.")


def _refuse_other_text(path: Path, mark: str) -> None:
    """A typo must not cost someone their CLAUDE.md."""
    text = textfile.read_text(path).strip() if path.is_file() else ""
    if text and not text.startswith(f"<!-- {mark}"):
        raise terminal.Failure(f"{path} is not an earlier export. Name another file, or remove it.")


def _notes(visible: Visible, privacy: Privacy | None) -> list["Note"]:
    """Pins, then the oldest first, so that a later export mostly adds lines at the end."""
    from server.importing.sources.markdown.note import Note

    state, by_text = visible.state, dict[str, Note]()
    for each in [*visible.pins(), *visible.every()[::-1]]:
        if rules.is_waiting(state, each) or (privacy and not privacy.may_leave(each)):
            continue
        text, marks = learnings.text(state, each), learnings.marks_of(state, each)
        note = Note(
            text,
            _without_repeat(learnings.task(state, each), text),
            files=tuple(learnings.files(state, each)),
            quiet=bool(marks.quiet),
            pinned=bool(marks.pinned),
        )
        by_text.setdefault(learnings.plain(text), note)
    return [note for text, note in by_text.items() if text]


def _without_repeat(task: str, text: str) -> str:
    """An imported learning starts with the last of its headings."""
    outer, _, last = task.rpartition(" > ")
    return outer if text.startswith(f"{last}:") else task


def undo_import(
    import_id: Annotated[str, typer.Argument(metavar="ID", help="As `journal import` printed it.")],
    store: options.Store = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Withdraw every learning that one import of Markdown brought. Your corrections stay.

    \b
    Example:
      journal learnings undo-import 3f2a9c1e
    """
    access.ask(store, lambda view: None)  # A mistyped store must not be made.
    reply = access.call(store, UNDO, {"import_id": import_id, "reason": reason})
    count = len(reply.fields.get("withdrawn", []))
    done = f"Withdrew {terminal.counted(count, 'learning')}. Importing again brings them back."
    access.report(reply, as_json, done if count else "That import has nothing left to withdraw.")
