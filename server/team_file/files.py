"""Which files of a checkout hold the block, so that each client loads it."""

import os
from contextlib import suppress
from pathlib import Path

from server.clients.instructions import BYTES_LOADED, LOADED_AT_START
from server.refusal import Failure
from server.team_file import block

MAIN = "AGENTS.md"
_NOT_COMMITTED = (".local.md", ".override.md")
_READ_BYTES = 1024 * 1024


def to_keep(root: Path) -> list[str]:
    """AGENTS.md, and for each client that would not load it, the file that it loads instead."""
    names = [MAIN]
    for loaded_by in LOADED_AT_START.values():
        loaded = [name for name in loaded_by(root) if not name.endswith(_NOT_COMMITTED)]
        if loaded and MAIN not in loaded and not _is_a_link_as_text(root / loaded[0]):
            names.append(loaded[0])
    return list(dict.fromkeys(names))


def every(root: Path) -> list[str]:
    """All that any client loads. One that has come to import AGENTS.md may still have a block."""
    loaded = (name for loaded_by in LOADED_AT_START.values() for name in loaded_by(root))
    committed = (name for name in loaded if not name.endswith(_NOT_COMMITTED))
    return [name for name in dict.fromkeys(committed) if _lies_inside(root, name)]


def _lies_inside(root: Path, name: str) -> bool:
    return Path(os.path.realpath(root / name)).is_relative_to(os.path.realpath(root))


def _is_a_link_as_text(path: Path) -> bool:
    """Without symbolic links, git checks one out as a file that holds its target's name."""
    with suppress(OSError):
        return path.stat().st_size < 100 and path.read_bytes().endswith(MAIN.encode())
    return False


def notes(root: Path) -> list[str]:
    """For the user: the clients that will not get the block in this checkout."""
    without = [
        title
        for title, loaded_by in LOADED_AT_START.items()
        if all(name.endswith(_NOT_COMMITTED) for name in loaded_by(root))
    ]
    if not without:
        return []
    return [
        f"Here, {' and '.join(without)} loads no committed instruction file. Create its own, such "
        "as an empty GEMINI.md, and run this again."
    ]


def rules_loaded_by(client_title: str, root: Path) -> set[str]:
    """The lines of the blocks that this client has given its model, in a session there."""
    lines = set[str]()
    for name in LOADED_AT_START[client_title](root) if client_title in LOADED_AT_START else ():
        with suppress(OSError, Failure):
            if (root / name).is_file():
                with (root / name).open("rb") as file:
                    start = file.read(BYTES_LOADED.get(client_title, _READ_BYTES))
                found = block.find(start.decode(errors="replace"), name)
                lines.update(found.rules if found else ())
    return lines
