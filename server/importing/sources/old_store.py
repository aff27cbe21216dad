"""Noticing the files of systematic-reasoning-ai-mcp, whose store has the same name as ours."""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

TICKETS, LEARNINGS = "transactions.json", "learn_log.json"
_FIRST_ID = re.compile(rb'"id"\s*:\s*"([0-9A-Za-z-]+)"')
_PATH_HASH = re.compile("[0-9a-f]{64}")
_START_BYTES = 4096


@dataclass(frozen=True)
class Advice:
    problem: str
    fix: str

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}"


def is_project(folder: Path) -> bool:
    """Whether the folder holds one project's files of that server."""
    if not os.path.isdir(folder):
        return False
    try:
        return not {TICKETS, LEARNINGS}.isdisjoint(os.listdir(folder))
    except OSError:
        # So that an import names it, and does not pass over it.
        return _PATH_HASH.fullmatch(folder.name) is not None


def projects_in(folder: Path) -> list[Path]:
    try:
        return sorted(filter(is_project, folder.iterdir()))
    except OSError:
        return []


def advice(folder: Path, has_ticket: Callable[[str], object] | None = None) -> Advice | None:
    """How to import the old files in a store's folder, if there are any. Only reads.

    With `has_ticket`, it is silent once the journal has the first ticket of each project.
    """
    projects = projects_in(folder)
    if has_ticket:
        firsts = filter(None, map(_first_ticket, projects))
        if all(map(has_ticket, firsts)):
            return None
    if not projects:
        return None
    quoted = shlex.quote(str(folder))
    return Advice(
        f"{folder} holds files of systematic-reasoning-ai-mcp, which are left alone and not "
        "searched.",
        f"Run `journal import {quoted} --store {quoted}` to bring them in.",
    )


def _first_ticket(project: Path) -> str | None:
    try:
        with (project / TICKETS).open("rb") as file:
            found = _FIRST_ID.search(file.read(_START_BYTES))
    except OSError:
        return None
    return found[1].decode() if found else None
