"""Which files of a checkout hold the block, so that each client loads it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from server.clients import catalog
from server.clients.client import all_clients, client_named
from server.refusal import Failure
from server.team_file import block

MAIN = "AGENTS.md"
_NOT_COMMITTED = (".local.md", ".override.md")
_PATH_TO_MAIN = re.compile(rb"(?:\.\.?/)*AGENTS\.md")


def to_keep(root: Path) -> list[str]:
    """AGENTS.md, and for each client that would not load it, the file that it loads instead."""
    names = [MAIN]
    for loaded in _committed_files_by_client(root).values():
        if loaded and MAIN not in loaded and not _is_a_link_as_text(root / loaded[0]):
            names.append(loaded[0])
    return list(dict.fromkeys(names))


def every(root: Path) -> list[str]:
    """All that any client loads. One that has come to import AGENTS.md may still have a block."""
    committed = (name for loaded in _committed_files_by_client(root).values() for name in loaded)
    return [name for name in dict.fromkeys(committed) if _lies_inside(root, name)]


def _committed_files_by_client(root: Path) -> dict[str, list[str]]:
    """By a client's title, the files that it loads at a session's start, but for personal ones."""
    files = {}
    for client in all_clients():
        if (loaded := client.loaded_at_start(root)) is not None:
            files[client.title] = [name for name in loaded if not name.endswith(_NOT_COMMITTED)]
    return files


def _lies_inside(root: Path, name: str) -> bool:
    return Path(os.path.realpath(root / name)).is_relative_to(os.path.realpath(root))


def _is_a_link_as_text(path: Path) -> bool:
    """Without symbolic links, git checks one out as a file that holds its target's name."""
    with suppress(OSError):
        return path.stat().st_size < 100 and bool(_PATH_TO_MAIN.fullmatch(path.read_bytes()))
    return False


def notes(root: Path) -> list[str]:
    """For the user: the clients that will not get the block here, or will lose a file to it."""
    found = []
    without = [title for title, loaded in _committed_files_by_client(root).items() if not loaded]
    if without:
        found.append(
            f"Here, {' and '.join(without)} loads no committed instruction file. Create its own, "
            "such as an empty GEMINI.md, and run this again."
        )
    for client in all_clients():
        stand_in = client.instead_of_agents_md
        if stand_in and (root / stand_in).is_file() and not os.path.lexists(root / MAIN):
            found.append(
                f"With an {MAIN}, {client.title} stops loading {stand_in}. If anyone here uses it, "
                f"move that file's text into {MAIN}, and leave only the line @{MAIN} there."
            )
    return found


def cut_off(root: Path, name: str, text: str) -> list[str]:
    """For the user: the clients that stop reading this file before its block ends."""
    found = block.find(text, name)
    end = len(text[: found.end].encode()) if found else 0
    return [
        f"{client.title} reads only the first {client.bytes_loaded // 1024} KiB of {name}, and the "
        "rules end after that. Move their block up."
        for client in all_clients()
        if end > client.bytes_loaded and name in (client.loaded_at_start(root) or ())
    ]


def rules_loaded_by(client_name: str, root: Path) -> set[str]:
    """The lines of the blocks that this client has given its model, in a session there."""
    lines = set[str]()
    if client_name not in catalog.NAMES:
        return lines
    client = client_named(client_name)
    for name in client.loaded_at_start(root) or ():
        with suppress(OSError, Failure):
            if (root / name).is_file():
                with (root / name).open("rb") as file:
                    start = file.read(client.bytes_loaded)
                found = block.find(start.decode(errors="replace"), name)
                lines.update(found.rules if found else ())
    return lines
