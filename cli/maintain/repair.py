"""`journal repair`."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import typer

from cli.common import access, consent, options, terminal
from journal.files.log import FileLog
from journal.repair import rewrite as repairing
from journal.repair.rewrite import RepairPlan
from journal.store import Store, find_store
from journal.verification import verify_log
from projections.snapshot import answer
from projections.systems import incidents
from server.refusal import Failure

_MOST_LISTED = 20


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
    the_store = find_store(store)
    log = the_store.existing_log()
    report = verify_log(log)
    if report.ok:
        nothing_to_do = RepairPlan(findings=[], salvaged=report.events, lost=[])
        sentence = f"Nothing to repair: all {report.events} events are valid."
        _conclude("sound", nothing_to_do, sentence, as_json)
        return
    if yes:
        access.owner_only("repair --yes")
    if not isinstance(log, FileLog):
        raise Failure(
            f"The log in {the_store.label} is damaged at seq {report.seq}, and only a log in files "
            "can be repaired. Its table was edited: restore the database from its own backup, or "
            "`journal copy` a backup of the journal into an empty database."
        )
    plan = repairing.plan(log)
    if not as_json:
        _show(plan)
    can_ask = consent.can_ask() and not as_json
    if not (yes or (can_ask and typer.confirm("Repair the log?"))):
        _conclude("damaged", plan, "Nothing was changed. To repair, pass --yes.", as_json)
        raise typer.Exit(1)
    kept = repairing.repair(log, plan)
    skipped = _rebuild(the_store)
    _conclude("repaired", plan, _summary(the_store, plan, kept, skipped), as_json, kept, skipped)


def _conclude(
    status: str,
    plan: RepairPlan,
    sentence: str,
    as_json: bool,
    kept: Sequence[str] = (),
    skipped: Sequence[tuple[int, str]] = (),
) -> None:
    """Print how it ended. `kept` names files in quarantine/, and `skipped` is from `_rebuild`."""
    if as_json:
        facts = [{"seq": seq, "fact": fact} for seq, fact in skipped]
        terminal.say_json(
            {"status": status, **msgspec.to_builtins(plan), "kept": kept, "skipped": facts}
        )
    else:
        terminal.say(sentence)


def _show(plan: RepairPlan) -> None:
    terminal.say("Damage", bold=True)
    for finding in plan.findings[:_MOST_LISTED]:
        times = f" ({finding.count} times in this segment)" if finding.count > 1 else ""
        terminal.say(f"  {finding.where}: {finding.cause}{times}")
    if len(plan.findings) > _MOST_LISTED:
        terminal.say(f"  and {len(plan.findings) - _MOST_LISTED} more; --json lists all")
    terminal.say("A repair will", bold=True)
    terminal.say("  copy each segment with damage in it to quarantine/, as it is now")
    terminal.say(f"  keep {plan.salvaged} events, each with the bytes that were first written")
    if plan.lost:
        runs = [str(first) if first == last else f"{first} to {last}" for first, last in plan.lost]
        listed = ", ".join(runs[:_MOST_LISTED]) + (" and more" if len(runs) > _MOST_LISTED else "")
        terminal.say(f"  give up seq {listed}, and record that in the log for good")
        terminal.say("If a backup has the damaged or missing lines, put them back instead.")
    else:
        terminal.say("  leave no gap in the chain, and record the repair in the log")


def _rebuild(store: Store) -> list[tuple[int, str]]:
    """Verify the repaired log and replay it. Returns the seq and tag of each fact it skipped."""
    report = verify_log(store.log)
    if not report.ok:
        raise Failure(f"The log still fails after the repair. {report.problem}")
    access.rebuild(store)
    return answer(store, lambda view: incidents.orphans(view.state))


def _summary(
    store: Store, plan: RepairPlan, kept: list[str], skipped: list[tuple[int, str]]
) -> str:
    lines = [f"Repaired: {plan.salvaged} events salvaged, and the log can be written again."]
    lines += [f"Kept {store.folder / 'quarantine' / name}" for name in kept]
    if skipped:
        listed = ", ".join(f"{fact} (seq {seq})" for seq, fact in skipped[:_MOST_LISTED])
        lines.append(f"Facts skipped because their subject is lost ({len(skipped)}): {listed}")
    return "\n".join(lines)
