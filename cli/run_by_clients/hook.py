"""`journal hook`, which fails open: exit status 2 would erase a prompt or block a tool.

So hooks are taken out of the command line before Typer, which exits with 2 on a bad flag, sees it.
"""

import os
import sys
import time
from contextlib import suppress

from server.helper import handover


def intercept(arguments: list[str]) -> None:
    """If the arguments ask for a hook, run it and end the process."""
    flags = {word for word in arguments if word.startswith("-")}
    asks_for_help = flags and flags <= {"-h", "--help"}
    if "hook" not in arguments or asks_for_help:
        return
    at = arguments.index("hook")
    if at == 0 or arguments[0].startswith("-"):
        run(arguments[:at] + arguments[at + 1 :])


def run(arguments: list[str]) -> None:
    """Have a server's helper run the hook, or else run it here. Either ends the process."""
    began, printed, interrupted = time.time(), None, False
    try:
        printed = handover.ask(arguments, began)
    except handover.Interrupted:
        interrupted = True
    if printed is None:
        from server.answering import hook

        hook.Hook(began, interrupted=interrupted).run(arguments)
    for stream, text in zip((sys.stdout, sys.stderr), printed, strict=True):
        with suppress(OSError, ValueError):
            print(text, end="", file=stream, flush=True)
    os._exit(0)
