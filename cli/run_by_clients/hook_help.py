"""The hook command as help shows it. A real call is taken before Typer loads: see hook.py."""

from typing import Annotated

import typer

from cli.common import options
from cli.run_by_clients import hook as runner
from server.clients.dialect import EVENTS, names_with_hooks


def hook(
    event: Annotated[str, typer.Argument(metavar="EVENT", help=", ".join(EVENTS) + ".")],
    store: options.Store = None,
    client: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(names_with_hooks())}. Default: told from the input's shape.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Choose what to show, but show and record nothing.")
    ] = False,
) -> None:
    """Answer a client's hook, whose JSON comes on standard input.

    `journal setup CLIENT --hooks` installs these. A hook always exits with 0, and gives up after
    two seconds.

    \b
    Example:
      echo '{"prompt": "why does the build time out?"}' | journal hook prompt
    """
    given = {"--store": store, "--client": client}
    flags = [f"{flag}={value}" for flag, value in given.items() if value]
    if dry_run:
        flags.append("--dry-run")
    runner.run([event, *flags])
