"""`journal blame`, and `journal why --commit`."""

from typing import Annotated

import typer

from cli.common import access, options, terminal
from cli.investigate.code import narration
from journal.store import find_store
from server.audit import as_json as json_of
from server.audit import blaming
from server.text.display import counted, one_line

_DESCRIBED = 20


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
            f"Default: {_DESCRIBED}, or all with --json.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Name the tickets and sessions that wrote lines, what was asked, and what they knew.

    \b
    Examples:
      journal blame src/worker.py:40-55
      journal blame src/worker.py
    """
    if limit is None:
        limit = 0 if as_json else _DESCRIBED
    file, journal = blaming.BlamedFile.named(target), find_store(store)
    answer = access.ask(
        store, lambda view: blaming.of_file(view.state, journal, file, limit or None), at
    )
    if as_json:
        terminal.say_json(json_of.blame(answer))
    else:
        narration.say_blame(answer, each_line=file.asked is not None)


def why_commit(name: str, store: str | None, at: str | None, *, full: bool, as_json: bool) -> None:
    limit = None if as_json or full else _DESCRIBED
    revision, journal = blaming.Revision.named(name), find_store(store)
    answer = access.ask(
        store, lambda view: blaming.of_revision(view.state, journal, revision, limit), at
    )
    newest = revision.commits[0]
    if as_json:
        commits = {"commit": newest.id, "commits": [commit.id for commit in revision.commits]}
        terminal.say_json(commits | json_of.blame(answer))
        return
    which = "commit"
    if revision.is_a_range:
        which = f"{counted(len(revision.commits), 'commit')}, up to"
    terminal.say(f"{which} {newest.id[:12]} {one_line(newest.subject, 80)}\n")
    briefly = revision.is_a_range and not full
    narration.say_blame(answer, each_line=False, briefly=briefly, full=full)
