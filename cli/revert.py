"""Revert and restore, for a person."""

from typing import Annotated

import typer

from cli import access, options
from server.tools.revert import RESTORE_COMMAND, REVERT_COMMAND

Ticket = Annotated[
    str, typer.Argument(metavar="TICKET", help="A ticket's or a learning's id, or its start.")
]


def revert(
    ticket: Ticket,
    store: options.Store = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Withdraw a ticket and all that was made under it, or one learning. The history is kept.

    \b
    Example:
      journal revert 3f2a --reason "the timeout was not the cause"
    """
    id_ = access.whole_id(store, ticket, "ticket", "learning")
    given = {"reasoning_ticket_id": id_, "reason": reason}
    access.report(access.call(store, REVERT_COMMAND, given), as_json)


def restore(
    ticket: Ticket,
    store: options.Store = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Undo a revert.

    \b
    Example:
      journal restore 3f2a
    """
    id_ = access.whole_id(store, ticket, "ticket", "learning")
    given = {"reasoning_ticket_id": id_, "reason": reason}
    access.report(access.call(store, RESTORE_COMMAND, given), as_json)
