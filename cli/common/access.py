"""A command's ways to a store: a question that changes nothing, a journalled call, a rebuild."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

import typer

from cli.common import options, terminal
from journal.line import short_id
from journal.store import Store, find_store
from projections.items import Item
from projections.learnings import withholding
from projections.learnings.visible import Visible
from projections.snapshot import Snapshot, answer, answer_even_if_new
from projections.state import State
from server.callers import identity
from server.callers.workspace import Workspace
from server.clients import shell
from server.learnings import lookup
from server.pipeline import ids
from server.pipeline.call import Client, Command, visible_to
from server.pipeline.pipeline import Pipeline, Settings
from server.pipeline.replies import Reply
from server.policy.changing import COMMANDS_OPEN_TO_AGENTS
from server.refusal import Failure, Invalid, Refusal

T = TypeVar("T")


def ask(store: str | None, question: Callable[[Snapshot], T], at: str | None = None) -> T:
    """Put a question to the store as this user may see it, now or `at` an earlier point.

    `question` may run twice, so it returns what to print and prints nothing.
    """
    the_store = find_store(store)
    until = options.stop_at(at)
    try:
        with terminal.progress("Replaying") as progress:
            warnings, result = answer(
                the_store,
                lambda view: (view.warnings, question(for_the_user(the_store, view))),
                until=until,
                progress=progress,
            )
    except Refusal as refusal:
        raise Failure(str(refusal)) from None
    terminal.warn(warnings)
    return result


def ask_even_if_new(store: str | None, question: Callable[[State], T], at: str | None = None) -> T:
    """As `ask`, but a default store that is not made yet is an empty one. That is no error."""
    if store or find_store().log.exists():
        return ask(store, lambda view: question(view.state), at)
    return with_state(store, question)


def for_the_user(store: Store, view: Snapshot) -> Snapshot:
    """The view with placeholders for what is private to other users of a shared log.

    Whoever has a store in files can read them all, and must be able to audit a copy of a team's.
    """
    if not store.shared:
        return view
    return replace(view, state=withholding.private_to_others(visible_in(view.state, store)))


def visible_in(state: State, store: Store, place: Workspace | None = None) -> Visible:
    """What whoever runs this command sees from a project, or of all."""
    role = client().role_in("person")
    return visible_to(role, identity.on(store).names(state), state, place or Workspace("", ""))


def item_named(state: State, prefix: str, *kinds: str) -> Item:
    """The item of one of these kinds whose id starts so. Raises `Failure` if there is none."""
    item = ids.find(state, prefix, *kinds, shortest=1)
    if not item:
        lister = "learnings --all" if kinds[:1] == ("learning",) else "tickets"
        raise Failure(
            f"No {' or '.join(kinds) or 'item'} has an id that starts with {prefix!r}. "
            f"`journal {lister}` and `journal search` list ids."
        )
    return item


def learning_named(state: State, store: str | None, prefix: str) -> Item:
    """The learning whose id starts so. As for an agent, a ticket stands for its only learning."""
    item = item_named(state, prefix, "learning", "ticket")
    learning = lookup.find_exactly(visible_in(state, find_store(store)), item.id)
    if learning is None:
        cause = "has no learning" if item.kind == "ticket" else "is private to another user"
        raise Failure(
            f"{item.kind.title()} {short_id(item.id)} {cause}. `journal learnings` lists yours."
        )
    return learning


def folder_that_sees(
    state: State, store: str | None, workspace: str | None, project: str | None
) -> str | None:
    """This folder or --workspace, as a call takes it, if it sees that project's learnings."""
    if project not in workspace_in(state, workspace or ".", store).projects:
        return None
    return as_given(workspace)


def as_given(workspace: str | None) -> str:
    """--workspace or this folder, as a call takes it. What is no folder may be a project's name."""
    folder = workspace or "."
    return os.path.abspath(folder) if os.path.exists(folder) else folder


def whole_id(store: str | None, prefix: str, *kinds: str) -> str:
    """The whole id of the item that `item_named` finds."""
    return ask(store, lambda view: item_named(view.state, prefix, *kinds).id)


def workspace_of(path: str, store: str | None) -> Workspace:
    """As `workspace_in`, for a caller that has no state at hand."""
    return with_state(store, lambda state: workspace_in(state, path, store))


def workspace_in(state: State, path: str, store: str | None) -> Workspace:
    """The workspace of a folder, which may be relative, or of a project's name."""
    locate = identity.on(find_store(store)).locate
    if os.path.exists(path):
        return locate(os.path.abspath(path), state)
    try:
        return locate(path, state)  # What is not a folder here may be a project's name.
    except Invalid:
        place = locate(os.path.abspath(path), state)
    if place.root:  # As a subfolder yet to be made, any typo would mean the current project.
        raise unknown_workspace(path)
    return place


def unknown_workspace(path: str) -> Failure:
    return Failure(
        f"No folder or project is called {path!r}. `journal projects` lists the projects."
    )


def with_state(store: str | None, question: Callable[[State], T]) -> T:
    """As `ask`, but quiet, and a store that is not made yet is an empty one."""
    the_store = find_store(store)
    with closing(the_store.log):
        return answer_even_if_new(the_store, question)


def client() -> Client:
    """Whoever is running this command."""
    if agent := shell.agent():
        client_name, _ = agent
        return Client(shell.caller_name(client_name), agents_shell=True)
    return Client("journal command")


def owner_only(command: str) -> None:
    """Refuse `journal COMMAND` if an agent is running it."""
    if agent := shell.agent():
        raise Failure(
            f"`journal {command}` is for the user, and {agent[1]} shows that an agent is running "
            "it. Nothing changed. Ask the user to run it in a terminal of their own."
        )


def call(
    store: str | None,
    tool: Command[Any],
    arguments: dict[str, Any],
    input_: Any = None,
    *,
    screen: bool = True,
) -> Reply:
    """Make one journalled call, as whoever is running this command.

    `input_` reaches the call without being stored. `screen` is whether secrets are masked.
    """
    if tool.name not in COMMANDS_OPEN_TO_AGENTS:
        owner_only(tool.name)
    if not screen:
        owner_only(f"{tool.name} --no-secret-screening")
    with closing(Pipeline(find_store(store), Settings(screen_secrets=screen))) as pipeline:
        return pipeline.call(client(), tool, arguments, input_)


def report(reply: Reply, as_json: bool, sentence: str = "{message}") -> None:
    """Print a call's reply, and exit with 1 if it failed. `sentence` is filled from its fields."""
    payload = reply.fields
    if as_json:
        terminal.say_json({**payload, "notes": reply.notes} if reply.notes else payload)
    else:
        if reply.failed:
            terminal.complain(str(payload["error"]))
        else:
            terminal.say(sentence.format_map(payload))
        terminal.warn(reply.notes)
    if reply.failed:
        raise typer.Exit(1)


def rebuild(store: Store) -> None:
    """Build the store's cache and index anew, with a progress bar."""
    from projections.search import upkeep

    if not upkeep.rebuild(store, terminal.progress):
        terminal.note("No cache can be kept in this store, so the replay was not saved.")


def index_what_is_new(store: Store) -> None:
    """Bring the index up to date after writing much, with a progress bar."""
    from projections.search import upkeep

    upkeep.index_what_is_new(store, terminal.progress)
