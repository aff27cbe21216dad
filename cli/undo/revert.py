"""Revert and restore, for a person."""

from typing import Annotated, Any

import typer

from cli.common import access, options
from journal.store import find_store
from projections.snapshot import Snapshot
from server.tools.revert import RESTORE_COMMAND, REVERT_COMMAND

Ticket = Annotated[
    str, typer.Argument(metavar="TICKET", help="A ticket's or a learning's id, or its start.")
]


def revert(
    ticket: Ticket,
    store: options.Store = None,
    workspace: options.Project = None,
    reason: options.Reason = None,
    in_former_project_too: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Withdraw a ticket and all that was made under it, or one learning. The history is kept.

    \b
    Example:
      journal revert 3f2a --reason "the timeout was not the cause"
    """
    arguments = _arguments_for(store, workspace, ticket) | {
        "reason": reason,
        "both": in_former_project_too,
    }
    access.report(access.call(store, REVERT_COMMAND, arguments), as_json)


def restore(
    ticket: Ticket,
    store: options.Store = None,
    workspace: options.Project = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Undo a revert.

    \b
    Example:
      journal restore 3f2a
    """
    arguments = _arguments_for(store, workspace, ticket) | {"reason": reason}
    access.report(access.call(store, RESTORE_COMMAND, arguments), as_json)


def _arguments_for(store: str | None, workspace: str | None, prefix: str) -> dict[str, Any]:
    """A call's arguments for the item whose id starts so.

    They name this folder too if it inherited the item, so that the change is the heir's alone.
    """

    def located(view: Snapshot) -> dict[str, Any]:
        item = access.item_named(view.state, prefix, "ticket", "learning")
        place = access.workspace_in(view.state, workspace or ".", store)
        visible = access.visible_in(view.state, find_store(store), place)
        is_of_a_former_project = item.scope in place.linked[1:] and item in visible
        folder = access.folder_that_sees(view.state, store, workspace, item.scope)
        return {
            "reasoning_ticket_id": item.id,
            "workspace_path": folder if is_of_a_former_project else None,
        }

    return access.ask(store, located)
