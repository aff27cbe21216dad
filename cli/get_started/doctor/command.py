"""Checking an installation."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import msgspec
import typer

from cli.common import options, terminal
from cli.get_started.doctor import client_checks, hook_checks, learn_checks, store_checks
from cli.get_started.doctor.check import Check
from journal import JournalError, known_logs
from journal.store import find_store
from projections.cache.database import SqliteTooOld, check_sqlite_version
from server.clients.setup.registration import project_root

_COLOURS = {"ok": None, "warning": "yellow", "problem": "red"}


def doctor(
    store: options.Store = None,
    accept_loss: Annotated[
        bool,
        typer.Option(
            "--accept-loss", help="The store's log was deleted or replaced on purpose: forget it."
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Check the store, each client's config and the server, and say how to fix what is wrong.

    It changes no store. Exit status 1 means a problem; warnings alone give 0.

    \b
    Example:
      journal doctor
    """
    if accept_loss:
        known_logs.accept_loss(find_store(store))
    findings = []
    for each in examine(store):
        findings.append(each)
        if not as_json:
            tell(each)
    ok = all(each.status != "problem" for each in findings)
    if as_json:
        terminal.say_json({"ok": ok, "checks": msgspec.to_builtins(findings)})
    if not ok:
        raise typer.Exit(1)


def examine(location: str | None) -> Iterator[Check]:
    try:
        check_sqlite_version()
    except SqliteTooOld as error:
        yield store_checks.from_error("sqlite", error)
        return
    store, project = None, project_root()
    try:
        store = find_store(location)
        yield from store_checks.findings(store)
    except JournalError as error:
        yield store_checks.from_error("store", error)
    hooked = False
    try:
        for each in client_checks.findings(store.label if store else None, project):
            hooked |= each.check == "hooks"
            yield each
    except OSError as error:
        detail = f"It cannot be tried: {error.strerror}"
        yield Check("handshake", "problem", detail, "Free some space in the temporary folder.")
    if store:
        with suppress(JournalError):  # Told of above.
            yield from hook_checks.findings(store, project, installed=hooked)
            yield from learn_checks.findings(store)
        yield from store_checks.sync_findings(store)


def tell(finding: Check) -> None:
    detail = " ".join(finding.detail.split("\n"))
    terminal.say(f"{finding.status:8} {finding.check:15} {detail}", colour=_COLOURS[finding.status])
    if finding.fix:
        terminal.say(f"{'':24} {finding.fix}")
