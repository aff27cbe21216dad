"""The arguments of the commands that read transcripts: `learn` and `import --sessions`."""

import os
from collections.abc import Sequence

import typer

from cli.common import access
from server.callers import off_switch
from server.refusal import Failure


def checkout_to_read(store: str | None, workspace: str | None) -> str:
    """Fails where the user has turned the hooks off."""
    folder = os.path.abspath(workspace or ".")
    if not os.path.isdir(folder):
        raise Failure(f"{folder} is not a folder. Run this in the project's checkout.")
    if off_switch.is_off_everywhere():
        raise Failure(f"{off_switch.VARIABLE} is off, so nothing was read. Unset it.")
    if off_switch.is_off(folder):
        raise Failure(
            "`journal.hooks` is false in this repository, so nothing was read. To change that: "
            "git config --unset journal.hooks"
        )
    return access.workspace_of(folder, store).root or folder


def named_folders(folders: Sequence[str]) -> list[str]:
    """Each `--from` folder's full path, with its links as they are and with them followed."""
    if not all(folder.strip() for folder in folders):
        raise typer.BadParameter("--from needs a folder.")
    expanded = [os.path.abspath(os.path.expanduser(folder)) for folder in folders]
    return list(dict.fromkeys([*expanded, *map(os.path.realpath, expanded)]))
