"""The rules that settle which project a folder is. They read nothing; every text is a digest."""

from typing import NamedTuple

from journal.facts.projects import KnownBy, ProjectSeen
from server.callers.workspace import digest


class Evidence(NamedTuple):
    """What a folder shows now, and what the log last saw."""

    path: str
    """The main checkout's."""
    own_path: str
    """The same, told apart from other people's folders at that path."""
    clone: str = ""
    name: tuple[str, KnownBy] | None = None
    """Its given name, else its remote, else its first commit, if any is known."""
    at_path: ProjectSeen | None = None
    of_clone: ProjectSeen | None = None
    same_clone: bool = False
    """Whether `at_path` was this clone, or a plain folder as this is."""


class Settled(NamedTuple):
    seen: ProjectSeen
    is_news: bool
    former: str | None
    """The project that this very folder was before, if that is another."""
    by_path: str
    """The project that it is, or would be, if it had only its path."""


def settle(found: Evidence) -> Settled:
    here, before = found.at_path, found.of_clone
    if before is None and here and not here.clone:
        before = here  # A plain folder, in which `git init` may have run since.
    name = found.name or ((before.project, before.by) if before else None)
    turn = 0
    if here:
        stays = found.same_clone or before is here or (name and name[0]) == here.project
        turn = here.turn if stays else here.turn + 1
    by_path = digest_of_turn(found.path, turn)
    project, by = name or (by_path, "path")
    former = before.project if before and before.project != project else None
    known = here and found.same_clone and here.project == project and not former
    seen = ProjectSeen(project, by, found.own_path, found.clone, turn)
    return Settled(seen, not known, former, by_path)


def digest_of_turn(path: str, turn: int) -> str:
    """A path's second project must not share the first one's learnings or lanes."""
    return digest(f"{path}\0{turn}") if turn else path
