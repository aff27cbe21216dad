"""The command line, and how a command's failure ends the process."""

import os
import sys
from typing import Annotated

import typer

from cli.commands import Commands
from cli.common import terminal
from journal import JournalError, __version__
from server.clients import daemons
from server.refusal import Failure

app = typer.Typer(
    name="journal",
    cls=Commands,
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


def main() -> None:
    terminal.prepare()
    daemons.drop_variables()
    try:
        app(prog_name="journal")
    except (JournalError, Failure) as error:
        terminal.complain(str(error))
        sys.exit(1)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
