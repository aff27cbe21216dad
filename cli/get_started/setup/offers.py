"""What set-up offers in a checkout, so that the journal does not start empty."""

import shlex
from contextlib import suppress
from pathlib import Path

import typer

from cli.common import consent, terminal
from cli.get_started.importing import command as importing
from cli.get_started.learn.command import learn
from journal import JournalError
from journal.store import Store
from server.clients.known.claude_code.client import home
from server.importing.sources.markdown import places
from server.learn.conversations import Choices
from server.learn.run import Run
from server.refusal import Failure
from server.text.display import counted, one_line


def in_checkout(store: Store, *, yes: bool) -> None:
    if checkout := places.repository_of(Path.cwd()):
        memory = home() / "projects" / places.claude_name(checkout) / "memory"
        for source in filter(Path.is_dir, (checkout, memory)):
            _offer_import(source, checkout, store, yes=yes)
        _offer_learning(checkout, store, yes=yes)


def _offer_learning(checkout: Path, store: Store, *, yes: bool) -> None:
    """Only an answer to this very question sends anything to a model."""
    try:
        sessions = Run(store, str(checkout), Choices()).plan().sessions
        if not sessions:
            return
        terminal.say(
            f"\n`journal learn` can have a model find your rules in "
            f"{counted(sessions, 'earlier session')} here."
        )
        if not yes and consent.can_ask():
            with suppress(typer.Exit):  # It has said why.
                learn(store.location, str(checkout))  # It gives the size, and asks.
    except (Failure, JournalError, OSError) as cause:
        terminal.note(f"note: {cause}")


def _offer_import(source: Path, checkout: Path, store: Store, *, yes: bool) -> None:
    """A failed import does not fail set-up: the clients work without it."""
    try:
        files = places.notes_in(source)[0]
        if not (files and (count := importing.count_new(source, checkout, store))):
            return
        names = one_line(", ".join(each.relative_to(source).as_posix() for each in files))
        terminal.say(f"\n{source} has {counted(count, 'note')} to import, in {names}.")
        if not consent.agrees("Import them?", yes=yes):
            terminal.say(f"To do it later: journal import {shlex.quote(str(source))}")
            return
        with suppress(typer.Exit):  # The import has listed what it left behind.
            importing.import_(source, store.location, workspace=str(checkout))
    except (Failure, JournalError, OSError) as cause:
        terminal.note(f"note: Nothing was imported from {source}. {cause}")
