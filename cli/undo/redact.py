"""`journal redact`."""

import getpass
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from cli.common import access, options, output, terminal
from journal import limits
from journal.redaction.find import SHORTEST, Secret
from journal.store import Store, find_store
from server.commands.redact import Locations, RedactionRun, remnants, search
from server.placing import redacted_messages
from server.refusal import Failure
from server.text.display import counted

_LISTED = 20
_SHARED = (
    "If it was published, your feed holds it until you run `journal sync`, and teammates' copies "
    "until they do. If it came from a teammate, they must redact it too."
)


def redact(
    store: options.Store = None,
    reason: options.Reason = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Mask it without asking.")] = False,
    as_json: options.Json = False,
) -> None:
    """Mask a leaked secret in every event, keeping the chain whole.

    The secret is read from a hidden prompt, or from standard input; never pass it as an argument.
    Servers may keep running. This cannot be undone.

    \b
    Examples:
      journal redact --reason "staging password"
      journal redact --yes < leaked-key.pem
    """
    from server.hooks.command import record_kept_edits
    from server.sync.command import follow_redaction

    access.owner_only("redact")
    the_store = find_store(store)
    the_store.existing_log()
    secret = Secret(_read_secret())
    record_kept_edits(the_store)  # Or they would be lost with the cache, or bring the secret back.
    with terminal.progress("Searching") as progress:
        locations = search(the_store, secret, progress)
    if not as_json:
        _show(the_store, locations)
    run = RedactionRun(the_store, secret, locations)
    refused = bool(locations.maskable) and not yes and (as_json or not _confirmed())
    if not refused:
        if locations.maskable or locations.unsettled:
            run.run(access.client(), reason)
        follow_redaction(the_store)
    if run.masked:
        output.default_page().unlink(missing_ok=True)  # It quotes the log, and nobody named it.
        access.index_what_is_new(the_store)
    prompts = 0
    if not refused:
        with terminal.progress("Searching transcripts") as progress:
            prompts = redacted_messages.add(secret, progress)
    remaining = [] if refused else _names(the_store, remnants(the_store, secret))
    stuck = [place.seq for place in locations.places if place.stuck]
    if as_json:
        report = {
            "found": locations.places,
            "quarantine": _names(the_store, locations.quarantined),
            "masked": run.masked,
            "deleted": _names(the_store, run.deleted),
            "prompts_hidden": prompts,
            "remaining": remaining,
            "unmaskable": stuck,
        }
        terminal.say_json(report)
    elif run.masked or run.deleted:
        events = counted(len(run.masked), "event")
        files = counted(len(run.deleted), "file")
        terminal.say(f"Masked in {events}; {files} deleted from quarantine.", colour="green")
    elif locations.maskable and not refused:
        terminal.say("Another run has masked it meanwhile.")
    if prompts and not as_json:
        terminal.say(
            f"It is in {counted(prompts, 'prompt')} of this machine's transcripts, which `blame`, "
            "`why` and `sessions` no longer show."
        )
    if refused:
        raise Failure("Nothing was changed. Pass --yes, or confirm at a terminal.")
    _say_where_it_remains(the_store, bool(run.masked or run.deleted or prompts), stuck, remaining)


def _read_secret() -> str:
    """The secret, from a hidden prompt or from standard input."""
    if sys.stdin.isatty():
        try:
            data = getpass.getpass("The secret (not shown): ").encode(errors="surrogatepass")
        except (EOFError, KeyboardInterrupt):
            raise typer.Abort from None
    else:
        data = sys.stdin.buffer.read(limits.TEXT_BYTES + 1)
    if len(data) > limits.TEXT_BYTES:
        raise Failure("The secret is over 256 KiB, which no stored text is. Give less.")
    try:
        text = data.decode(json.detect_encoding(data)).strip()
    except UnicodeDecodeError:
        raise Failure("The secret is not UTF-8 text, so no event holds it.") from None
    if len(text.replace("*", "")) < SHORTEST:
        raise Failure(
            f"The secret needs at least {SHORTEST} characters besides *, or ordinary text would be "
            "masked with it. Give it with the text around it, at the prompt or on standard input."
        )
    return text


def _names(store: Store, paths: list[Path]) -> list[str]:
    """The files' paths within the store."""
    return [path.relative_to(store.folder).as_posix() for path in paths]


def _show(store: Store, locations: Locations) -> None:
    """Print where the secret is."""
    if locations.places:
        terminal.say(f"The secret is in {counted(len(locations.places), 'event')}:")
        rows = [
            [place.seq, place.tool, ", ".join([*place.fields, *place.stuck]), place.context or None]
            for place in locations.places[:_LISTED]
        ]
        terminal.table(["SEQ", "TOOL", "WHERE", "ONCE MASKED"], rows)
        if len(locations.places) > _LISTED:
            terminal.say(f"and {len(locations.places) - _LISTED} more; --json lists them all.")
    else:
        terminal.say("No event holds the secret.")
    if locations.torn:
        terminal.say("An unfinished write at the end of the log holds it, and is to be dropped.")
    for name in _names(store, locations.quarantined):
        terminal.say(f"{name} holds it, and is to be deleted.")


def _confirmed() -> bool:
    return sys.stdin.isatty() and typer.confirm("Mask it? This cannot be undone")


def _say_where_it_remains(
    store: Store, changed: bool, stuck: list[int], remaining: list[str]
) -> None:
    """Warn of the copies that are out of reach. Exit with 1 if the store itself still has it.

    `stuck` is the events in which it cannot be masked, and `remaining` the files that hold it.
    """
    from server.sync import shares

    if changed:
        history = ", this store's git history" if (store.folder / ".git").exists() else ""
        terminal.warn(
            [
                f"Backups, copies, exports{history}, what `journal rules write` wrote and agents' "
                "transcripts still hold it. Rotate it."
            ]
        )
        if shares.listed(store):
            terminal.warn([_SHARED])
    if stuck:
        terminal.complain(
            f"It cannot be masked in {counted(len(stuck), 'event')}, from seq {stuck[0]}, "
            "where it is part of the structure: a head's names and ids are covered by the chain. "
            "Rotate the secret."
        )
    if remaining:
        terminal.complain(
            f"These files in {store.folder} still hold it, or cannot be read: "
            f"{', '.join(remaining[:_LISTED])}. "
            "The journal needs none of them: delete them, unless they are your own."
        )
    if stuck or remaining:
        raise typer.Exit(1)
