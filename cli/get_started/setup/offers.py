"""What set-up offers in a checkout, so that the journal does not start empty."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from cli.common import consent, terminal
from cli.get_started.importing import command as importing
from cli.get_started.importing import sessions as past_sessions
from cli.get_started.learn.command import learn
from journal import JournalError
from journal.store import Store
from server.callers import folders, off_switch
from server.clients.client import all_clients
from server.clients.instructions import InstructionFiles
from server.importing.sources.markdown import places
from server.learn.conversations import Choices
from server.learn.run import Run
from server.refusal import Failure
from server.text.display import counted, one_line


def in_checkout(store: Store, *, yes: bool) -> None:
    if checkout := places.repository_of(Path.cwd()):
        _offer_import(checkout, store, yes=yes)
        _offer_sessions(str(checkout), store, yes=yes)
        _offer_learning(checkout, store, yes=yes)


def _offer_sessions(checkout: str, store: Store, *, yes: bool) -> None:
    if off_switch.is_off_everywhere() or off_switch.is_off(checkout):
        return
    try:
        past = past_sessions.find(store, checkout)
        if not past.folders:
            return
        terminal.say()
        past_sessions.say_found(past)
        if not consent.agrees("Import them?", yes=yes):
            terminal.say("To do it later: journal import --sessions")
            return
        past_sessions.write(store, checkout, past)
        past_sessions.say_imported(past)
    except (Failure, JournalError, OSError) as cause:
        terminal.note(f"note: Past sessions were not all imported. {cause}")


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


def _offer_import(checkout: Path, store: Store, *, yes: bool) -> None:
    counts: dict[Path, int] = {}
    with _noting_a_failure(checkout):
        for source in _notes_that_no_client_loads(checkout):
            with _noting_a_failure(source):
                counts[source] = importing.count_new(source, checkout, store)
    sources = [source for source in counts if counts[source]]
    if not sources:
        return
    names = [_from_the_checkout(source, checkout) for source in sources]
    notes = counted(sum(counts.values()), "note")
    terminal.say(f"\n{checkout} has {notes} to import, in {one_line(', '.join(names), 300)}.")
    if not consent.agrees("Import them?", yes=yes):
        for source in sources:
            terminal.say(f"To do it later: journal import {shlex.quote(str(source))}")
        return
    for source in sources:
        with _noting_a_failure(source), suppress(typer.Exit):  # It has listed what it left behind.
            importing.import_(source, store.location, workspace=str(checkout))


def _notes_that_no_client_loads(checkout: Path) -> list[Path]:
    """Files of lessons, and memory folders. An instruction file would only say things twice."""
    instructions = InstructionFiles(str(checkout))
    files = [file for file in places.notes_in(checkout)[0] if not instructions.has(file)]
    memories = [file.parent for file in files if file.name.lower() == places.INDEX]
    memories = [folder for folder in memories if folder != checkout]
    loose = [file for file in files if not any(map(file.is_relative_to, memories))]
    found = folders.find(str(checkout))
    main = Path(found.main) if found else checkout
    of_clients = (client.memory_folder(main) for client in all_clients())
    memories += [folder for folder in of_clients if folder and any(folder.glob("*.md"))]
    return [*loose, *memories]


def _from_the_checkout(source: Path, checkout: Path) -> str:
    return source.relative_to(checkout).as_posix() if checkout in source.parents else str(source)


@contextmanager
def _noting_a_failure(source: Path) -> Iterator[None]:
    """A failed import does not fail set-up: the clients work without it."""
    try:
        yield
    except (Failure, JournalError, OSError) as cause:
        terminal.note(f"note: Nothing was imported from {source}. {cause}")
