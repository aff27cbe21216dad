"""`journal import --sessions`."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import typer

from cli.common import access, consent, terminal
from cli.get_started.transcripts import checkout_to_read, named_folders
from journal.line import short_id
from journal.store import Store, find_store
from server.callers import folders, identity
from server.importing.sessions import command, reading
from server.importing.sessions.reading import Past
from server.refusal import Failure
from server.text.display import counted, one_line

_FOLDERS_NAMED = 10


def import_sessions(
    store: str | None,
    workspace: str | None,
    named: Sequence[str],
    *,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    if as_json and not (yes or dry_run):
        raise typer.BadParameter("--json cannot ask. Add --yes or --dry-run.")
    checkout, named = checkout_to_read(store, workspace), named_folders(named)
    if not folders.around(checkout):
        raise Failure(f"{checkout} is not in a git checkout. Run this in the project's.")
    journal = find_store(store)
    past = find(journal, checkout, named)
    if not as_json:
        say_found(past)
    if past.folders and not dry_run:
        answer = "y" if yes else _ask(past)
        if answer in ("w", "without") and past.by_evidence:
            past = find(journal, checkout, named, by_evidence=False)
            say_found(past)
        elif answer not in ("y", "yes"):
            raise Failure("Nothing was imported. --yes imports without asking.")
        write(journal, checkout, past)
    if as_json:
        terminal.say_json(_as_json(past, dry_run))
    else:
        _say_outcome(past, dry_run)
    for file, cause in past.unreadable:
        terminal.complain(f"{file} cannot be read: {cause}.")
    if past.unreadable:
        raise typer.Exit(1)


def find(store: Store, checkout: str, named: Sequence[str] = (), by_evidence: bool = True) -> Past:
    with terminal.progress("Reading sessions") as progress:
        return access.with_state(
            store.location,
            lambda state: reading.read(
                state,
                identity.on(store),
                checkout,
                str(uuid4()),
                named=named,
                by_evidence=by_evidence,
                progress=progress,
            ),
        )


def write(store: Store, checkout: str, past: Past) -> None:
    rows = len(past.sessions) + len(past.edits)
    if rows > command.ROWS_AT_ONCE:
        terminal.note(
            "If this is stopped, another run adds the rest. To withdraw what it has written: "
            f"journal import --sessions --undo {short_id(past.batch)}"
        )
    with terminal.progress("Recording", rows) as progress:
        command.write(store, access.client(), checkout, past, progress)


def say_found(past: Past) -> None:
    if not past.folders:
        return
    terminal.say(
        f"{counted(past.folders.total(), 'session')} with {counted(len(past.edits), 'edit')} to "
        "import. No prompt or code is stored, and no model is asked. They ran in:"
    )
    for folder, count in past.folders.most_common():
        how = ", by the commits and files in them" if folder in past.by_evidence else ""
        terminal.say(f"  {one_line(folder, 300)} ({counted(count, 'session')}{how})")


def _ask(past: Past) -> str:
    if not consent.can_ask():
        return "n"
    has_guesses = not past.by_evidence.isdisjoint(past.folders)
    answers = "[y]es, [n]o, or [w]ithout those known by commits and files"
    question = f"Import them? {answers if has_guesses else '[y]es or [n]o'}"
    return str(typer.prompt(question, default="y")).strip().lower()


def _say_outcome(past: Past, dry_run: bool) -> None:
    if not past.folders:
        known = past.known["sessions"]
        terminal.say(
            f"Nothing new in {counted(known, 'session')}."
            if known
            else "No client has a transcript of this project on this machine."
        )
    elif dry_run:
        terminal.say("Nothing was changed.")
    else:
        say_imported(past)
    if past.lines_passed_over:
        terminal.note(f"Passed over {counted(past.lines_passed_over, 'torn or unknown line')}.")
    if past.unplaced:
        terminal.note("These folders could be any project's. --from FOLDER takes one for this:")
        for folder, count in list(past.unplaced.items())[:_FOLDERS_NAMED]:
            terminal.note(f"  {one_line(folder, 300)} ({counted(count, 'session')})")
    if len(past.unplaced) > _FOLDERS_NAMED:
        terminal.note(f"  and {len(past.unplaced) - _FOLDERS_NAMED} more, which --json lists")


def say_imported(past: Past) -> None:
    terminal.say(
        "Imported. `journal sessions` lists them, and `journal blame FILE` now knows their lines.\n"
        f"To withdraw them: journal import --sessions --undo {short_id(past.batch)}"
    )


def _as_json(past: Past, dry_run: bool) -> dict[str, Any]:
    return {
        "import_id": past.batch if past.folders and not dry_run else None,
        "added": {"sessions": past.new_sessions, "edits": len(past.edits)},
        "already_here": {noun: past.known[noun] for noun in ("sessions", "edits")},
        "folders": [
            {"folder": folder, "sessions": count, "by_evidence": folder in past.by_evidence}
            for folder, count in past.folders.most_common()
        ],
        "unplaced": [
            {"folder": folder, "sessions": count} for folder, count in past.unplaced.items()
        ],
        "lines_passed_over": past.lines_passed_over,
        "skipped": [{"where": file, "why": cause} for file, cause in past.unreadable],
        "dry_run": dry_run,
    }


def withdraw(store: str | None, import_id: str, as_json: bool) -> None:
    access.ask(store, lambda view: None)  # A mistyped store must not be made.
    reply = access.call(store, command.WITHDRAW, {"import_id": import_id})
    sessions, edits = reply.fields.get("sessions", 0), reply.fields.get("edits", 0)
    sentence = f"Withdrew {counted(sessions, 'session')} and {counted(edits, 'edit')}."
    access.report(reply, as_json, sentence)
