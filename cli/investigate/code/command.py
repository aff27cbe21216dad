"""`journal blame`."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from cli.common import access, options, terminal
from cli.investigate.code import narration, questions

TICKETS = 20


def blame(
    target: Annotated[
        str, typer.Argument(metavar="FILE[:LINE[-LINE]]", help="A file in a git checkout.")
    ],
    store: options.Store = None,
    at: options.At = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit",
            "-n",
            min=0,
            help=f"Describe N tickets and N sessions; 0 for all. "
            f"Default: {TICKETS}, or all with --json.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Name the tickets and sessions that wrote lines, and what they were shown and saved.

    \b
    Examples:
      journal blame src/worker.py:40-55
      journal blame src/worker.py
    """
    most = (None if as_json else TICKETS) if limit is None else limit or None
    file = questions.File.named(target)
    found = access.ask(store, lambda view: questions.of_file(view.state, store, file, most), at)
    if as_json:
        terminal.say_json(found)
    else:
        narration.say_blame(found, each_line=file.asked is not None)


def why_commit(revision: str, store: str | None, at: str | None, as_json: bool) -> None:
    most = None if as_json else TICKETS
    commit = questions.Revision.named(revision)
    found = access.ask(store, lambda view: questions.of_commit(view.state, store, commit, most), at)
    if as_json:
        terminal.say_json({"commit": commit.commit.id, **asdict(found)})
    else:
        terminal.say(
            f"commit {commit.commit.id[:12]} {terminal.one_line(commit.commit.subject, 80)}\n"
        )
        narration.say_blame(found, each_line=False)
