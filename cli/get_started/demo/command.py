"""`journal demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from cli.common import terminal
from cli.get_started.demo.shop import Shop
from journal import known_logs
from server.refusal import Failure


def demo(
    keep_in: Annotated[
        str | None,
        typer.Option("--store", metavar="FOLDER", help="Keep the demo's store in this new folder."),
    ] = None,
) -> None:
    """Watch a real client drive a real server, in a temporary store.

    \b
    Examples:
      journal demo
      journal demo --store ./demo-store
    """
    import asyncio  # These load the MCP client, which `--help` should not wait for.

    from cli.get_started.demo import story
    from cli.get_started.demo.stage import Stage

    kept = Path(keep_in).expanduser().resolve() if keep_in else None
    if kept and kept.exists() and (not kept.is_dir() or any(kept.iterdir())):
        raise Failure(f"{kept} is not empty. The demo needs a new folder for its store.")
    with tempfile.TemporaryDirectory(prefix="journal-demo-") as scratch:
        shop = Shop((kept or Path(scratch).resolve()) / "checkout")
        store = kept or Path(scratch).resolve() / "store"
        try:
            asyncio.run(story.play(Stage(store, Path(scratch), shop)))
        except ExceptionGroup as group:  # The MCP client wraps whatever is raised while it is open.
            cause: Exception = group
            while isinstance(cause, ExceptionGroup):
                cause = cause.exceptions[0]
            raise cause from None
        finally:
            known_logs.forget(store)  # Nobody needs a warning when a demo's store is deleted.
    if kept:
        terminal.say(f"\nThe store is kept, and the agents' code is in {shop.folder}.")
        terminal.say(f"Try: journal audit --html audit.html --store {kept}")
