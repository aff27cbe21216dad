"""The commands, and how their failures end the process.

Modules of commands import what is slow to load inside their functions, so that help is quick.
"""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from cli import (
    browse,
    history,
    hook,
    integrity,
    projects,
    revert,
    serve,
    terminal,
    theories,
    tokens,
)
from cli.audit import export, review, trace
from cli.audit.code.command import blame
from cli.doctor.command import doctor
from cli.importing.command import import_
from cli.learnings.command import app as learnings
from cli.setup import hooks
from cli.setup.command import setup
from cli.sync.command import app as sync
from cli.upkeep import backup, redact, repair
from journal import JournalError, __version__

app = typer.Typer(
    name="journal",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"journal {__version__}")
        raise typer.Exit


@app.callback()
def journal(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Memory for AI agents in which every tool call is an immutable event.

    Exit status: 0 fine, 1 a finding or a refusal, 2 wrong usage.

    \b
    Examples:
      journal demo
      journal search "database timeout"
      journal log --follow
    """


_COMMANDS: tuple[Callable[..., None], ...] = (
    serve.serve,
    serve.demo,
    history.log,
    browse.show,
    browse.tickets,
    browse.search,
    revert.revert,
    revert.restore,
    integrity.replay,
    integrity.verify,
    integrity.checkpoint,
    trace.why,
    blame,
    trace.impact,
    trace.diff,
    review.audit,
    export.export,
    redact.redact,
    setup,
    import_,
    doctor,
    hooks.hook,
    repair.repair,
    backup.backup,
    backup.copy,
)
for _command in _COMMANDS:
    app.command(_command.__name__.rstrip("_").replace("_", "-"))(_command)
app.add_typer(projects.app, name="projects")
app.add_typer(learnings, name="learnings")
app.add_typer(sync, name="sync")
app.add_typer(theories.app, name="theories")
app.add_typer(tokens.app, name="tokens")


def main() -> None:
    hook.intercept(sys.argv[1:])
    terminal.prepare()
    try:
        app(prog_name="journal")
    except (JournalError, terminal.Failure) as error:
        terminal.complain(str(error))
        sys.exit(1)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
