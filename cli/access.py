"""A command's two ways to a store: a question that changes nothing, or a journalled call."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from cli import options, terminal
from journal.store import find_store
from server import ids

if TYPE_CHECKING:
    from projections.items import Item
    from projections.snapshot import Snapshot
    from projections.state import State
    from server.call import Client, Command
    from server.callers.workspace import Workspace
    from server.replies import Reply

T = TypeVar("T")
_OPEN_TO_AGENTS = {"learnings add", "learnings correct", "learnings forget", "revert", "restore"}
"""The commands that `call` lets an agent run. Their own rules protect pins and global learnings."""


def ask(store: str | None, question: Callable[["Snapshot"], T], at: str | None = None) -> T:
    """`question` may run twice, so it returns what to print and prints nothing."""
    from projections.snapshot import answer
    from server.refusal import Refusal

    until = options.stop_at(at)
    try:
        with terminal.progress("Replaying") as progress:
            warnings, result = answer(
                find_store(store),
                lambda view: (view.warnings, question(view)),
                until=until,
                progress=progress,
            )
    except Refusal as refusal:
        raise terminal.Failure(str(refusal)) from None
    terminal.warn(warnings)
    return result


def item_named(state: "State", prefix: str, *kinds: str) -> "Item":
    found = ids.find(state, prefix, *kinds, shortest=1)
    if not found:
        lister = "learnings --all" if kinds[:1] == ("learning",) else "tickets"
        raise terminal.Failure(
            f"No {' or '.join(kinds) or 'item'} has an id that starts with {prefix!r}. "
            f"`journal {lister}` and `journal search` list ids."
        )
    return found


def learning_named(state: "State", prefix: str) -> "Item":
    """As for an agent, a ticket's id stands for its only learning."""
    from server.learnings import lookup

    item = item_named(state, prefix, "learning", "ticket")
    if (learning := lookup.find(state, item.id)) is None:
        raise terminal.Failure(
            f"Ticket {item.id[:8]} has no learning. `journal learnings` lists them."
        )
    return learning


def whole_id(store: str | None, prefix: str, *kinds: str) -> str:
    return ask(store, lambda view: item_named(view.state, prefix, *kinds).id)


def workspace_of(path: str, store: str | None) -> "Workspace":
    """Use `workspace_in` where a state is at hand."""
    return with_state(store, lambda state: workspace_in(state, path, store))


def workspace_in(state: "State", path: str, store: str | None) -> "Workspace":
    """Unlike a server, a command has a working directory to take a relative path from."""
    from server.callers import identity
    from server.refusal import Invalid

    locate = identity.on(find_store(store)).locate
    if os.path.exists(path):
        return locate(os.path.abspath(path), state)
    try:
        return locate(path, state)  # What is not a folder here may be a project's name.
    except Invalid:
        place = locate(os.path.abspath(path), state)
    if place.root:  # As a subfolder yet to be made, any slip would mean the current project.
        raise unknown_workspace(path)
    return place


def unknown_workspace(path: str) -> terminal.Failure:
    return terminal.Failure(
        f"No folder or project is called {path!r}. `journal projects` lists the projects."
    )


def with_state(store: str | None, question: Callable[["State"], T]) -> T:
    """As `ask`, but quiet, and a store that is not made yet is an empty one."""
    from projections.snapshot import answer_even_if_new

    found = find_store(store)
    with closing(found.log):
        return answer_even_if_new(found, question)


def client() -> "Client":
    """Whoever is running this command."""
    from server.call import Client
    from server.callers import shell

    agent = shell.agent()
    return Client(f"{agent[0]} shell", agents_shell=True) if agent else Client("journal command")


def owner_only(command: str) -> None:
    """Refuse `journal COMMAND` if an agent is running it."""
    from server.callers import shell

    if agent := shell.agent():
        raise terminal.Failure(
            f"`journal {command}` is for the user, and {agent[1]} shows that an agent is running "
            "it. Nothing changed. Ask the user to run it in a terminal of their own."
        )


def call(
    store: str | None,
    tool: "Command[Any]",
    given: dict[str, Any],
    input_: Any = None,
    *,
    screen: bool = True,
) -> "Reply":
    from server.pipeline import Pipeline, Settings

    if tool.name not in _OPEN_TO_AGENTS:
        owner_only(tool.name)
    if not screen:
        owner_only(f"{tool.name} --no-secret-screening")
    with closing(Pipeline(find_store(store), Settings(screen_secrets=screen))) as pipeline:
        return pipeline.call(client(), tool, given, input_)


def report(reply: "Reply", as_json: bool, sentence: str = "{message}") -> None:
    """Print a call's reply. `sentence` is filled in from its fields."""
    payload = reply.fields
    if as_json:
        terminal.say_json(payload | ({"notes": reply.notes} if reply.notes else {}))
    else:
        if reply.failed:
            terminal.complain(str(payload["error"]))
        else:
            terminal.say(sentence.format_map(payload))
        terminal.warn(reply.notes)
    if reply.failed:
        raise typer.Exit(1)
