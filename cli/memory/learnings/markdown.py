"""Learnings to a Markdown file, and back out of the journal after an import of one."""

from pathlib import Path
from typing import Annotated

import typer

from cli.common import access, options, terminal
from cli.common import output as files
from journal.store import find_store
from projections.snapshot import Snapshot
from server.importing.undo import UNDO
from server.refusal import Failure
from server.text import textfile
from server.text.display import counted

_WHY_LEFT_OUT = {
    "rule": "--private puts them in.",
    "private learning": "--private puts them in.",
    "proposal": "they wait in `journal learnings review`.",
    "global learning": "--global or --all-projects has them.",
}


def export(
    store: options.Store = None,
    workspace: options.Project = None,
    everywhere: Annotated[
        bool, typer.Option("--global", help="The global learnings, and not a project's.")
    ] = False,
    all_projects: options.AllProjects = False,
    private: Annotated[
        bool, typer.Option("--private", help="Your rules and the other private ones too.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: standard output."),
    ] = None,
) -> None:
    """Write this project's learnings as Markdown, which `journal import` takes back.

    Rules and other private learnings are left out, as such a file is often committed.

    \b
    Examples:
      journal learnings export -o docs/learnings.md
      journal learnings export --all-projects --private -o ~/everything.md
    """
    from server.importing import exporting
    from server.importing.sources.markdown import exported

    if sum(map(bool, (workspace, everywhere, all_projects))) > 1:
        raise typer.BadParameter("Give only one of --workspace, --global and --all-projects.")
    if output:
        files.check(find_store(store), output)
        _refuse_other_text(output, exported.MARK)

    def chosen(view: Snapshot) -> exporting.Export:
        visible = access.visible_in(view.state, find_store(store))
        if all_projects or everywhere:
            return exporting.of_all_projects(visible, private=private, global_only=everywhere)
        place = access.workspace_in(view.state, workspace or ".", store)
        return exporting.of_one_project(visible, place, private=private)

    done = access.ask(store, chosen)
    if output is None:
        typer.echo(done.text, nl=False)
    else:
        with files.created(output) as file:
            file.write(done.text)
    if output or not done.count:
        terminal.note(f"Exported {counted(done.count, 'learning')}.")
    for what, count in done.left_out.items():
        terminal.note(f"Left out {counted(count, what)}: {_WHY_LEFT_OUT[what]}")


def _refuse_other_text(path: Path, mark: str) -> None:
    """A typo must not cost someone their CLAUDE.md."""
    text = textfile.read_text(path).strip() if path.is_file() else ""
    if text and not text.startswith(f"<!-- {mark}"):
        raise Failure(f"{path} is not an earlier export. Name another file, or remove it.")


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
    done = f"Withdrew {counted(count, 'learning')}. Importing again brings them back."
    access.report(reply, as_json, done if count else "That import has nothing left to withdraw.")
