"""Curating theories, which only a person may do."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from projections import items
from projections.snapshot import Snapshot
from projections.systems import theories
from server.commands.theories import APPROVE, INGEST, PROMOTE, REJECT, read_file
from server.refusal import Failure
from server.text import display, textfile

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="""Ingest theories, and decide what agents propose.

    \b
    Example:
      journal theories proposals
    """,
)
Proposal = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, or its start.")]
Theory = Annotated[str, typer.Argument(metavar="ID", help="A theory's id, or its start.")]


@app.command()
def ingest(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines, one theory a line.")],
    store: options.Store = None,
    keep_secrets: options.KeepSecrets = False,
    as_json: options.Json = False,
) -> None:
    """Add or update the theories in a file: all of them, or none.

    \b
    Example:
      journal theories ingest theories.jsonl
    """
    text = textfile.read_text(file)
    if text.lstrip().startswith("["):
        raise Failure(
            f"{file} starts a JSON array, and ingest reads one object on each line. Convert it, "
            "as with `jq -c '.[]'`."
        )
    stored_names = cache(lambda: access.with_state(store, items.every_name))
    rows = read_file(textfile.json_lines(text), screen=not keep_secrets, stored_names=stored_names)
    reply = access.call(store, INGEST, {"file": str(file.resolve())}, rows)
    access.report(reply, as_json, "{added} added, {updated} updated, {unchanged} unchanged.")


@app.command()
def proposals(
    store: options.Store = None,
    decided: Annotated[bool, typer.Option("--all", help="Also those already decided.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the proposals that wait for a decision. `journal show ID` gives one whole.

    \b
    Example:
      journal theories proposals --all
    """

    def listed(view: Snapshot) -> list[dict[str, Any]]:
        proposed = theories.proposals(view.state, decided=decided)
        return [msgspec.to_builtins(theories.proposal(view.state, item)) for item in proposed]

    rows = access.ask(store, listed)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        columns = ("id", "status", "tier", "theory_id", "title")
        headings = ["PROPOSAL", "STATUS", "TIER", "CHANGES", "TITLE"]
        terminal.table(headings, [[row[key] for key in columns] for row in rows])
    else:
        terminal.note("No proposal is waiting.")


@app.command()
def approve(
    id_: Proposal,
    store: options.Store = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Make a proposal a theory, or apply it to the theory that it names.

    \b
    Example:
      journal theories approve proposal_17981
    """
    arguments = {"proposal_id": access.whole_id(store, id_, "proposal"), "reason": reason}
    access.report(
        access.call(store, APPROVE, arguments), as_json, "Approved, as theory {theory_id}."
    )


@app.command()
def reject(
    id_: Proposal,
    store: options.Store = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Turn a proposal down.

    \b
    Example:
      journal theories reject proposal_17981 --reason "one case is not enough"
    """
    arguments = {"proposal_id": access.whole_id(store, id_, "proposal"), "reason": reason}
    access.report(access.call(store, REJECT, arguments), as_json, "Rejected {proposal_id}.")


@app.command()
def promote(
    id_: Theory,
    tier: Annotated[str, typer.Argument(metavar="TIER", help="proven, hypothesis or speculative.")],
    store: options.Store = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Move a theory to another tier, up or down.

    \b
    Example:
      journal theories promote T-12 proven --reason "held in three releases"
    """
    options.choice("TIER", tier, "proven", "hypothesis", "speculative")
    arguments = {"theory_id": access.whole_id(store, id_, "theory"), "tier": tier, "reason": reason}
    access.report(access.call(store, PROMOTE, arguments), as_json, "{theory_id}: {from} -> {tier}.")


@app.command()
def history(id_: Theory, store: options.Store = None, as_json: options.Json = False) -> None:
    """List the tiers that a theory has held.

    \b
    Example:
      journal theories history T-12
    """

    def listed(view: Snapshot) -> list[dict[str, Any]]:
        state = view.state
        entries = theories.history(state, access.item_named(state, id_, "theory").id)
        return [entry | {"reason": state.text(entry["seq"], "reason") or None} for entry in entries]

    rows = access.ask(store, listed)
    if as_json:
        terminal.say_json(rows)
    else:
        terminal.table(
            ["SEQ", "WHEN", "TIER", "VIA", "REASON"],
            [
                [row["seq"], display.when(row["at"]), row["tier"], row["via"], row["reason"]]
                for row in rows
            ],
        )
