"""Where each project was seen, and whose learnings it sees."""

from collections.abc import Sequence
from typing import Any

import msgspec

from journal.facts import projects as facts
from journal.facts.learnings import GLOBAL
from journal.facts.projects import KnownBy, ProjectSeen
from journal.line import short_id
from projections import items
from projections.items import Origin
from projections.state import State, marks, text_in
from projections.system import System

_SCHEMA = """
CREATE TABLE sightings (
    project TEXT, known_by TEXT, path TEXT, clone TEXT, turn INTEGER, seq INTEGER,
    PRIMARY KEY (path, clone, project)
) WITHOUT ROWID;
CREATE INDEX sightings_by_clone ON sightings (clone);
CREATE INDEX sightings_by_project ON sightings (project);
-- A row that is not live was unlinked. It stays, so that the two are not joined again unasked.
CREATE TABLE project_links (
    project TEXT, sees TEXT, live INTEGER, PRIMARY KEY (project, sees)
) WITHOUT ROWID;
CREATE INDEX project_links_by_seen ON project_links (sees);
-- The links that are inheritances, with the last item and event before the two projects parted.
CREATE TABLE splits (
    project TEXT, former TEXT, n INTEGER, seq INTEGER, PRIMARY KEY (project, former)
) WITHOUT ROWID;
-- The event whose body has a project's name.
CREATE TABLE project_names (project TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID;
"""
_HELD = "items WHERE kind IN ('ticket', 'learning') AND live AND scope IS NOT NULL"
_DIGEST_CHARACTERS = 32
NEVER = (2**62, 2**62)
"""The split of two projects that have not parted."""


class Project(msgspec.Struct, frozen=True):
    id: str
    name: str
    known_by: KnownBy
    learnings: int
    tickets: int
    sees: list[str]
    """The other projects whose learnings it sees."""


def linked(state: State, project: str) -> tuple[str, ...]:
    """The project, then each one whose learnings it sees, directly or through others."""
    sql = """WITH RECURSIVE seen(id) AS (
                 VALUES (?)
                 UNION SELECT sees FROM project_links JOIN seen ON project = id WHERE live)
             SELECT id FROM seen"""
    return tuple(state.column(sql, project))


def formers(state: State, project: str) -> list[str]:
    """The projects that this one inherited directly."""
    return state.column("SELECT former FROM splits WHERE project = ?", project)


def heirs(state: State, project: str) -> list[str]:
    """The projects that inherited this one directly."""
    return state.column("SELECT project FROM splits WHERE former = ?", project)


def parted_at(state: State, scopes: Sequence[str]) -> dict[str, tuple[int, int]]:
    """For each of these projects that is seen only by inheritance, where it parted from its heir.

    A split is the numbers of the last item and event before it. Along a chain of links the
    earliest counts, and of several chains to one project the latest.
    """
    sql = f"""SELECT l.project, sees, n, seq FROM project_links AS l
              LEFT JOIN splits ON splits.project = l.project AND former = sees
              WHERE live AND l.project IN ({marks(scopes)})"""
    links = state.run(sql, *scopes).fetchall()
    if not links:
        return {}
    splits: dict[str, tuple[int, int]] = {}
    for start in scopes:
        if start in splits:
            continue
        waiting = [(start, NEVER)]
        while waiting:
            project, split = waiting.pop()
            if project in splits and split <= splits[project]:
                continue
            splits[project] = split
            for seer, seen, n, seq in links:
                if seer == project:
                    split_of_link = NEVER if n is None else (n, seq)
                    waiting.append((seen, min(split, split_of_link)))
    return {
        project: split for project, split in splits.items() if split != NEVER and project in scopes
    }


def in_other_clones(state: State, own: Sequence[str]) -> set[str]:
    """The projects that clones besides the caller's were last seen to be."""
    sql = f"""SELECT project, max(seq) FROM sightings
              WHERE clone != '' AND clone NOT IN ({marks(own)}) GROUP BY clone"""
    return set(state.column(sql, *own))


def sightings(state: State) -> list[tuple[int, ProjectSeen]]:
    """Each time that a folder was seen to be a project, with its seq, oldest first."""
    sql = "SELECT seq, project, known_by, path, clone, turn FROM sightings ORDER BY seq"
    return [(seq, ProjectSeen(*row)) for seq, *row in state.run(sql)]


def known_by(state: State, project: str) -> KnownBy:
    """What the project was last known by. For one that was never seen, its name shows that."""
    sql = "SELECT known_by FROM sightings WHERE project = ? ORDER BY seq DESC LIMIT 1"
    return state.value(sql, project) or _by_its_look(name_of(state, project))


def neighbours(state: State, project: str) -> list[str]:
    """The projects that this one sees directly, or that see it."""
    sql = """SELECT sees FROM project_links WHERE project = ? AND live
             UNION SELECT project FROM project_links WHERE sees = ? AND live"""
    return state.column(sql, project, project)


def sees_directly(state: State, project: str, other: str) -> bool | None:
    """Whether a link lets the project see the other. False if unlinked, None if never joined."""
    live = state.value(
        "SELECT live FROM project_links WHERE project = ? AND sees = ?", project, other
    )
    return None if live is None else bool(live)


def name_in(body: dict[str, Any]) -> str:
    """The project's name in an event's body."""
    return text_in(body, "project_name") or text_in(body, "project")


def name_of(state: State, project: str) -> str:
    """The project's name as it was last written: a given name, a remote or a path."""
    if project == GLOBAL:
        return GLOBAL
    seq = state.value("SELECT seq FROM project_names WHERE project = ?", project) or state.value(
        f"SELECT seq FROM {_HELD} AND scope = ? ORDER BY kind DESC, n DESC LIMIT 1", project
    )
    return (name_in(state.event(seq).body) if seq else "") or short_id(project)


def last_at(state: State, paths: Sequence[str]) -> ProjectSeen | None:
    """The latest sighting at any of these paths, which are digests."""
    return _last(state, "path", paths)


def last_of(state: State, clones: Sequence[str]) -> ProjectSeen | None:
    """The latest sighting of any of these clones, which are digests."""
    return _last(state, "clone", clones)


def _last(state: State, column: str, values: Sequence[str]) -> ProjectSeen | None:
    sql = f"""SELECT project, known_by, path, clone, turn FROM sightings
              WHERE {column} IN ({marks(values)}) ORDER BY seq DESC LIMIT 1"""
    row = state.one(sql, *values)
    return ProjectSeen(*row) if row else None


def holds_anything(state: State, project: str) -> bool:
    """Whether it, or a project that it sees, has a ticket or a learning."""
    every = linked(state, project)
    return bool(state.one(f"SELECT 1 FROM {_HELD} AND scope IN ({marks(every)}) LIMIT 1", *every))


def is_known(state: State, project: str) -> bool:
    """Whether the log has a name, a ticket or a learning for the project."""
    named = state.one("SELECT 1 FROM project_names WHERE project = ?", project)
    return bool(named) or holds_anything(state, project)


def is_claimed(state: State, project: str) -> bool:
    """Whether a path or a first commit has gone to some repository already."""
    return bool(
        state.one(
            """SELECT 1 FROM project_links WHERE sees = ? UNION ALL
               SELECT 1 FROM sightings WHERE project = ? AND known_by = 'path' AND clone != ''""",
            project, project,
        )
    )  # fmt: skip


def any_commit(state: State) -> bool:
    """Whether any project has been known by its first commit."""
    return bool(state.one("SELECT 1 FROM sightings WHERE known_by = 'commit' LIMIT 1"))


def any_unclaimed_commit(state: State) -> bool:
    """Whether a project that is known by its first commit holds something, and has no heir."""
    sql = """SELECT DISTINCT project FROM sightings
             WHERE known_by = 'commit' AND project NOT IN (SELECT sees FROM project_links)"""
    return any(holds_anything(state, project) for project in state.column(sql))


def never_seen(state: State) -> list[str]:
    """Projects with tickets or learnings, but no folder or heir: mostly an earlier release's."""
    sql = """SELECT project FROM sightings UNION SELECT sees FROM project_links"""
    settled = set(state.column(sql))
    return [project for project in _counts(state) if project not in settled]


def listed(state: State) -> list[Project]:
    """Every project, by name. This scans, so it is for commands and not for tools."""
    counts = _counts(state)
    named = state.column("SELECT project FROM project_names UNION SELECT sees FROM project_links")
    projects = []
    for id_ in {*counts, *named}:
        name, by = name_of(state, id_), known_by(state, id_)
        projects.append(
            Project(id_, name, by, *counts.get(id_, (0, 0)), list(linked(state, id_)[1:]))
        )
    return sorted(projects, key=lambda project: (project.name, project.id))


def _counts(state: State) -> dict[str, tuple[int, int]]:
    """How many learnings and tickets each project has."""
    sql = f"""SELECT scope, sum(kind = 'learning'), sum(kind = 'ticket') FROM {_HELD}
              AND length(scope) = {_DIGEST_CHARACTERS} GROUP BY scope"""
    return {scope: (learnings, tickets) for scope, learnings, tickets in state.run(sql)}


def is_path(name: str) -> bool:
    """Whether a project's name is a path, on any system. Others are remotes, or were given."""
    return name.startswith(("/", "~", "\\")) or name[1:2] == ":"


def _by_its_look(name: str) -> KnownBy:
    if is_path(name):
        return "path"
    return "remote" if "/" in name else "name"


def _record_name(state: State, project: str, origin: Origin) -> None:
    state.run("INSERT OR REPLACE INTO project_names VALUES (?, ?)", project, origin.seq)


def _seen(state: State, fact: ProjectSeen, origin: Origin) -> None:
    state.run(
        "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?, ?)",
        fact.project, fact.by, fact.path, fact.clone, fact.turn, origin.seq,
    )  # fmt: skip
    _record_name(state, fact.project, origin)


def _inherited(state: State, fact: facts.ProjectInherited, origin: Origin) -> None:
    pair = fact.project, fact.former
    # It comes again when a second clone makes the same move, and brings what it learned meanwhile.
    if sees_directly(state, *pair) is None or fact.former in formers(state, fact.project):
        state.run("INSERT OR IGNORE INTO project_links VALUES (?, ?, 1)", *pair)
        sql = "INSERT OR REPLACE INTO splits VALUES (?, ?, ?, ?)"
        state.run(sql, *pair, items.count(state), origin.seq)
    _record_name(state, fact.project, origin)


def _relinked(
    state: State, fact: facts.ProjectsLinked | facts.ProjectsUnlinked, origin: Origin
) -> None:
    live = isinstance(fact, facts.ProjectsLinked)
    for pair in ((fact.one, fact.other), (fact.other, fact.one)):
        state.run("INSERT OR REPLACE INTO project_links VALUES (?, ?, ?)", *pair, live)
        state.run("DELETE FROM splits WHERE project = ? AND former = ?", *pair)


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        ProjectSeen: _seen,
        facts.ProjectInherited: _inherited,
        facts.ProjectsLinked: _relinked,
        facts.ProjectsUnlinked: _relinked,
    },
    digested_if_any=(
        "SELECT * FROM sightings ORDER BY path, clone, project",
        "SELECT * FROM project_links ORDER BY project, sees",
    ),
)
