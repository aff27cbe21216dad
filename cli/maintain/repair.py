"""`journal repair`."""

import sys
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from journal.files.log import FileLog
from journal.repair import rewrite as repairing
from journal.repair.rewrite import RepairPlan
from journal.store import Store, find_store
from journal.verification import verify_log
from projections.snapshot import answer
from projections.systems import incidents
from server.refusal import Failure

_SHOWN = 20


def repair(
    store: options.Store = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Repair without asking.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show the damage in a log and, on confirmation, salvage every whole event.

    The damaged segments are kept in quarantine/, and the gap is recorded in the log. Without a
    terminal to ask on, and without --yes, nothing is changed and the exit status is 1.

    \b
    Examples:
      journal repair
      journal repair --yes --json
    """
    found = find_store(store)
    log = found.existing_log()
    checked = verify_log(log)
    if checked.ok:
        valid = repairing.RepairPlan(findings=[], salvaged=checked.events, lost=[])
        sentence = f"Nothing to repair: all {checked.events} events are valid."
        _conclude("sound", valid, {}, sentence, as_json)
        return
    if yes:
        access.owner_only("repair --yes")
    if not isinstance(log, FileLog):
        raise Failure(
            f"The log in {found.label} is damaged at seq {checked.seq}, and only a log in files "
            "can be repaired. Its table was edited: restore the database from its own backup, or "
            "`journal copy` a backup of the journal into an empty database."
        )
    plan = repairing.plan(log)
    if not as_json:
        _show(plan)
    if not (yes or (not as_json and sys.stdin.isatty() and typer.confirm("Repair the log?"))):
        _conclude("damaged", plan, {}, "Nothing was changed. To repair, pass --yes.", as_json)
        raise typer.Exit(1)
    done = {"kept": repairing.repair(log, plan)} | _rebuilt(found)
    _conclude("repaired", plan, done, _summary(found, plan, done), as_json)


def _conclude(
    status: str, plan: RepairPlan, more: dict[str, Any], sentence: str, as_json: bool
) -> None:
    if as_json:
        nothing: dict[str, Any] = {"kept": [], "skipped": []}
        terminal.say_json({"status": status} | msgspec.to_builtins(plan) | nothing | more)
    else:
        terminal.say(sentence)


def _show(plan: RepairPlan) -> None:
    terminal.say("Damage", bold=True)
    for each in plan.findings[:_SHOWN]:
        times = f" ({each.count} times in this segment)" if each.count > 1 else ""
        terminal.say(f"  {each.where}: {each.cause}{times}")
    if len(plan.findings) > _SHOWN:
        terminal.say(f"  and {len(plan.findings) - _SHOWN} more; --json lists all")
    terminal.say("A repair will", bold=True)
    terminal.say("  copy each segment with damage in it to quarantine/, as it is now")
    terminal.say(f"  keep {plan.salvaged} events, each with the bytes that were first written")
    if plan.lost:
        runs = [str(first) if first == last else f"{first} to {last}" for first, last in plan.lost]
        listed = ", ".join(runs[:_SHOWN]) + (" and more" if len(runs) > _SHOWN else "")
        terminal.say(f"  give up seq {listed}, and record that in the log for good")
        terminal.say("If a backup has the damaged or missing lines, put them back instead.")
    else:
        terminal.say("  leave no gap in the chain, and record the repair in the log")


def _rebuilt(store: Store) -> dict[str, Any]:
    checked = verify_log(store.log)
    if not checked.ok:
        raise Failure(f"The log still fails after the repair. {checked.problem}")
    access.rebuild(store)
    orphans = answer(store, lambda view: incidents.orphans(view.state))
    return {"skipped": [{"seq": seq, "fact": fact} for seq, fact in orphans]}


def _summary(store: Store, plan: RepairPlan, done: dict[str, Any]) -> str:
    lines = [f"Repaired: {plan.salvaged} events salvaged, and the log can be written again."]
    lines += [f"Kept {store.folder / 'quarantine' / name}" for name in done["kept"]]
    if skipped := done["skipped"]:
        listed = ", ".join(f"{each['fact']} (seq {each['seq']})" for each in skipped[:_SHOWN])
        lines.append(f"Facts skipped because their subject is lost ({len(skipped)}): {listed}")
    return "\n".join(lines)
