"""One-word learnings, to show which folders share a project."""

from contextlib import closing
from unittest.mock import patch

from server.callers import workspace
from server.callers.identity import Identity
from tests.support.agent import Agent


def teach(agent, place, word):
    return agent.learn(f"Lesson {word}", workspace_path=str(getattr(place, "path", place)))


def known(agent, place):
    found = agent.found("lesson", workspace_path=str(getattr(place, "path", place)), limit=50)
    return {each.removeprefix("Lesson ") for each in found}


def as_released(store, work):
    """Calls `work` with an agent that knows projects by path alone, as the first release did."""
    by_path = patch.object(Identity, "locate", lambda _, path, *a, **k: workspace.resolve(path))
    with by_path, closing(Agent(store)) as agent:
        return work(agent)


def clone(source, folder, *options, origin=None):
    """`origin` is the remote that the clone is left with; "" is none."""
    source.git("clone", "--quiet", *options, source.folder.as_uri(), folder)
    if origin is not None:
        change = ("set-url", "origin", origin) if origin else ("remove", "origin")
        source.git("-C", folder, "remote", *change)
    return folder
