"""The rules that settle which project a folder is. They read nothing; every text is a digest."""

from typing import NamedTuple

from journal.facts.projects import KnownBy, ProjectSeen
from server.callers.workspace import digest


class FolderEvidence(NamedTuple):
    """What a folder shows now, and what the log last saw."""

    path: str
    """The main checkout's."""
    own_path: str
    """The same, told apart from other people's folders at that path."""
    clone: str = ""
    """This copy of the repository. Empty for a plain folder."""
    name: tuple[str, KnownBy] | None = None
    """Its given name, else its remote, else its first commit, if any is known."""
    at_path: ProjectSeen | None = None
    """What the log last saw at this path."""
    of_clone: ProjectSeen | None = None
    """What the log last saw of this clone, wherever it was."""
    same_clone: bool = False
    """Whether `at_path` was this clone, or a plain folder as this is."""


class Settled(NamedTuple):
    seen: ProjectSeen
    is_news: bool
    """Whether the log has yet to record `seen`."""
    former: str | None
    """The project that this very folder was before, if that is another."""
    by_path: str
    """The project that it is, or would be, if it had only its path."""


def settle(evidence: FolderEvidence) -> Settled:
    """Which project the folder is: that of its name, else what it was, else that of its path."""
    at_path = evidence.at_path
    before = evidence.of_clone
    if before is None and at_path and not at_path.clone:
        before = at_path  # A plain folder, in which `git init` may have run since.

    name = evidence.name
    if name is None and before:
        name = (before.project, before.by)

    # A path's turn counts the projects that were there before this one.
    turn = 0
    if at_path:
        is_same_folder = evidence.same_clone or before is at_path
        is_same_project = name is not None and name[0] == at_path.project
        turn = at_path.turn if is_same_folder or is_same_project else at_path.turn + 1

    by_path = digest_of_turn(evidence.path, turn)
    project, by = name or (by_path, "path")
    former = before.project if before and before.project != project else None
    is_recorded = at_path and evidence.same_clone and at_path.project == project and not former
    seen = ProjectSeen(project, by, evidence.own_path, evidence.clone, turn)
    return Settled(seen, not is_recorded, former, by_path)


def digest_of_turn(path: str, turn: int) -> str:
    """The project that a path stands for on this turn.

    A path's second project must not share the first one's learnings or lanes.
    """
    return digest(f"{path}\0{turn}") if turn else path
