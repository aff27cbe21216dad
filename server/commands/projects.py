"""Joining and parting projects, which only a person may do."""

from collections.abc import Sequence

from journal.facts.projects import ProjectInherited, ProjectsLinked, ProjectsUnlinked
from journal.line import short_id
from projections import projects
from server.arguments.shapes import Arguments
from server.callers.workspace import Workspace
from server.pipeline.call import Call, Command, Decision, Row, View
from server.refusal import Refusal

Places = Sequence[Workspace]
"""The command's input: where its arguments lead."""


class Pair(Arguments, kw_only=True, frozen=True):
    """The projects' names, for whoever reads the log."""

    one: str
    other: str | None = None


def _link(call: Call[Places], args: Pair) -> Decision:
    one, other = _distinct(call.observed)
    ways = ((one.project, other.project), (other.project, one.project))
    if all(projects.sees_directly(call.state, *way) for way in ways):
        return Decision()
    return Decision([ProjectsLinked(one.project, other.project)], rows=_sightings(call.observed))


def _unlink(call: Call[Places], args: Pair) -> Decision:
    one = call.observed[0]
    others = _neighbours(call, one)
    if len(call.observed) > 1:
        _, other = _distinct(call.observed)
        direct = other.project in others or one.project in _neighbours(call, other)
        if not direct and (other.project in one.linked or one.project in other.linked):
            raise Refusal(
                "not_found",
                f"{_called(one)} and {_called(other)} are joined only through other projects. "
                "`journal projects` shows which; unlink one of those.",
            )
        others = [other.project] if direct else []
    facts = [ProjectsUnlinked(one.project, each) for each in others]
    return Decision(facts, rows=_sightings(call.observed) if facts else ())


def _distinct(places: Places) -> tuple[Workspace, Workspace]:
    one, other = places
    if one.project == other.project:
        raise Refusal(
            "invalid_arguments",
            f"Both are the project {_called(one)}. `journal projects` has an id for each project, "
            "former ones too.",
        )
    return one, other


def _neighbours(call: Call[Places], place: Workspace) -> list[str]:
    """With those that a folder inherits now, on being seen for the first time."""
    new = [fact.former for fact in place.facts if isinstance(fact, ProjectInherited)]
    return sorted({*projects.neighbours(call.state, place.project), *new})


def _sightings(places: Places) -> list[Row]:
    return [Row(each.facts, {"project": each.project_path}) for each in places if each.facts]


def _called(place: Workspace) -> str:
    return f"{place.project_path} ({short_id(place.project)})"


def _linked(call: Call[Places], args: Pair, decision: Decision) -> View:
    one, other = map(_called, call.observed)
    state = "now see" if decision.facts else "already see"
    return _answer(call, decision, f"{one} and {other} {state} each other's learnings.")


def _unlinked(call: Call[Places], args: Pair, decision: Decision) -> View:
    one = call.observed[0]
    parted = [fact.other for fact in decision.all(ProjectsUnlinked)]
    if not parted:
        return _answer(call, decision, "There is no such link. Nothing changed.")
    names = ", ".join(f"{projects.name_of(call.state, each)} ({short_id(each)})" for each in parted)
    text = f"{_called(one)} is unlinked from {names}. Each keeps the learnings written under it."
    if any(
        each in projects.linked(call.state, one.project)
        or one.project in projects.linked(call.state, each)
        for each in parted
    ):
        text += " They are still joined through another project; `journal projects` shows which."
    return _answer(call, decision, text)


def _answer(call: Call[Places], decision: Decision, message: str) -> View:
    ids = [each.project for each in call.observed]
    return View({"message": message, "changed": bool(decision.facts), "projects": ids})


LINK = Command("projects link", Pair, _link, _linked)
UNLINK = Command("projects unlink", Pair, _unlink, _unlinked)
