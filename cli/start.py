"""The `journal` command. A hook does not wait for the other commands to load."""

import sys

from cli.run_by_clients import hook


def main() -> None:
    hook.intercept(sys.argv[1:])

    from cli.main import main as commands

    commands()
