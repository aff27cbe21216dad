"""Which project a folder is, and whose learnings a project sees. Each text here is a digest."""

from typing import Literal

from journal.facts.base import Fact

KnownBy = Literal["name", "remote", "commit", "path"]


class ProjectSeen(Fact, frozen=True, tag="project.seen"):
    """The folder at `path` is `project`, whose readable name is the body's `project`.

    `clone` stands for one copy of a repository, wherever it is moved; a plain folder has none.
    `turn` counts the unrelated projects that had the path before.
    """

    project: str
    by: KnownBy
    path: str
    clone: str = ""
    turn: int = 0


class ProjectInherited(Fact, frozen=True, tag="project.inherited"):
    """`project` sees what `former` has so far, unless a person has unlinked the two."""

    project: str
    former: str


class ProjectsLinked(Fact, frozen=True, tag="projects.linked"):
    """Each sees the other's learnings."""

    one: str
    other: str


class ProjectsUnlinked(Fact, frozen=True, tag="projects.unlinked"):
    """Ends a link or an inheritance between the two, either way round."""

    one: str
    other: str
