"""`journal setup` without a client: every client on this machine, after one question."""

from dataclasses import replace
from pathlib import Path

import msgspec
import typer

from cli.common import access, consent, terminal
from cli.get_started.doctor import command as doctor
from cli.get_started.doctor.check import Check
from cli.get_started.setup import offers, report
from journal.store import find_store
from server.clients import catalog
from server.clients.client import Client, all_clients
from server.clients.dialect import dialect_of
from server.clients.setup import registration
from server.clients.setup.registration import Outcome, Registration
from server.learn import settings
from server.policy.leaving import RAW_LOG_IS_READABLE
from server.refusal import Failure
from server.text.display import counted

Outcomes = dict[Registration, list[Outcome]]
_CHANGES = ("written", "removed")


def add(
    store: str | None, project: Path | None, tools: str | None, *, yes: bool, as_json: bool
) -> None:
    found = [client for client in _with_config(project) if client.is_installed()]
    if not found:
        raise Failure(
            "No client's config folder was found. Start your client once, or name it: "
            f"`journal setup CLIENT`, with one of {', '.join(catalog.NAMES)}."
        )
    stores = registration.usable_stores(store, found, project)
    wanted = [
        Registration(each, project, stores[each], bool(dialect_of(each.name)), tools)
        for each in found
    ]
    done = _ask_and_apply(wanted, removing=False, yes=yes, as_json=as_json)
    notes = list(dict.fromkeys(note for each in wanted for note in report.notes(each)))
    location = stores[found[0]]
    if not as_json:
        offers.in_checkout(find_store(location), yes=yes)
    checks = list(doctor.examine(location))
    ok = not _failed(done) and all(each.status != "problem" for each in checks)
    if as_json:
        verdict = {"notes": notes, "ok": ok, "checks": msgspec.to_builtins(checks)}
        terminal.say_json({"clients": _as_json(done)} | verdict)
    else:
        _tell_verdict(checks, notes)
        if changed := _changed(done):
            terminal.say(f"Restart {', '.join(each.title for each in changed)}.")
    if not ok:
        raise typer.Exit(1)


def remove(project: Path | None, *, yes: bool, as_json: bool) -> None:
    wanted = [Registration(each, project, "", False) for each in _with_config(project)]
    done = _ask_and_apply(wanted, removing=True, yes=yes, as_json=as_json)
    if project is None:
        settings.withdraw()
    if as_json:
        terminal.say_json({"clients": _as_json(done)})
    else:
        if _changed(done):
            terminal.say("The journal itself is untouched.")
        if project is None and _is_set_up_in(root := registration.project_root()):
            terminal.note(f"note: {root} has entries of its own. Add --project to remove those.")
    if _failed(done):
        raise typer.Exit(1)


def _with_config(project: Path | None) -> list[Client]:
    return [client for client in all_clients() if client.config_files(project)]


def _is_set_up_in(project: Path) -> bool:
    trials = (
        Registration(each, project, "", False, dry_run=True) for each in _with_config(project)
    )
    return bool(_changed({each: each.remove() for each in trials}))


def _ask_and_apply(
    wanted: list[Registration], *, removing: bool, yes: bool, as_json: bool
) -> Outcomes:
    # An agent can still set up the one client that its user names, and pass no answer for them.
    access.owner_only("setup --remove" if removing else "setup")
    apply = Registration.remove if removing else Registration.add
    plan = {each: apply(replace(each, dry_run=True)) for each in wanted}
    if not as_json:
        _tell_plan(plan, removing=removing)
    if _changed(plan) and not (yes or (not as_json and consent.agrees("Go ahead?", yes=False))):
        raise Failure("Nothing changed. To accept without a question, pass --yes.")
    done = {each: apply(each) for each in wanted}
    for outcome in () if as_json else (each for listed in done.values() for each in listed):
        if outcome.problem:
            report.tell(outcome, removing=removing)
    if _changed(done) and not as_json:
        backups = any(each.backup for listed in done.values() for each in listed)
        terminal.say("Done." + " Each file that was there has a backup beside it." * backups)
    return done


def _tell_plan(plan: Outcomes, *, removing: bool) -> None:
    verbs = {"written": "write the", "removed": "remove the", "left alone": "cannot edit the"}
    rows = [
        (
            wanted.client.title,
            f"{verbs.get(each.action, 'already has the')} {each.holds}",
            each.path,
        )
        for wanted, outcomes in plan.items()
        for each in outcomes
        if not (removing and each.action == "unchanged")
    ]
    if not rows:
        terminal.say("No client has the server or its hooks.")
    for title, change, path in rows:
        terminal.say(f"{title:15} {change:23} {path}")
    for label in dict.fromkeys(filter(None, map(report.label, plan))):
        terminal.say(f"{'Store':39} {label}")
        if "://" in label and not removing:
            terminal.note(RAW_LOG_IS_READABLE)


def _tell_verdict(checks: list[Check], notes: list[str]) -> None:
    terminal.say()
    failed = [each for each in checks if each.status != "ok"]
    for each in failed:
        doctor.tell(each)
    for note in notes:
        if not any(note.startswith(each.detail) for each in failed):
            terminal.note(f"note: {note}")
    counts = [
        counted(count, status)
        for status in ("problem", "warning")
        if (count := sum(each.status == status for each in failed))
    ]
    terminal.say(f"`journal doctor` finds {' and '.join(counts) or 'nothing wrong'}.")


def _changed(done: Outcomes) -> list[Client]:
    return [key.client for key in done if any(each.action in _CHANGES for each in done[key])]


def _failed(done: Outcomes) -> bool:
    return any(each.problem for outcomes in done.values() for each in outcomes)


def _as_json(done: Outcomes) -> list[object]:
    return [report.as_json(wanted, outcomes) for wanted, outcomes in done.items()]
