"""What a command does about private learnings on a shared log."""

from collections.abc import Callable
from contextlib import suppress

from cli.common import consent, terminal
from journal import JournalError
from journal.line import Event
from journal.store import Store
from server.refusal import Failure


def warn_before_the_first(store: Store) -> None:
    """Before a user's first private learning goes into a shared log, say who can read it there."""
    if not store.shared:
        return
    from projections.learnings import privacy
    from projections.snapshot import answer_even_if_new
    from server.callers import identity

    user = identity.on(store).user
    with suppress(JournalError):  # The command itself will meet that, and say so.
        if not answer_even_if_new(store, lambda state: privacy.has_marked_any(state, user)):
            warn()


def warn() -> None:
    """Say that a shared log's readers can read private learnings. At a terminal, ask to go on."""
    import typer

    from server.policy.leaving import RAW_LOG_IS_READABLE

    terminal.note(RAW_LOG_IS_READABLE)
    if consent.can_ask() and not typer.confirm("Go on?", default=True):
        raise Failure("Nothing changed. A store of your own can keep them: see --store.")


def as_shown_to_the_user(store: Store) -> Callable[[Event], Event]:
    """A function for events read straight from the log, which hides other users' private texts."""
    if not store.shared:
        return lambda event: event
    from cli.common import access
    from projections.snapshot import Snapshot, answer

    def of_the_present(view: Snapshot) -> tuple[int, Callable[[Event], Event]]:
        return view.state.tip().seq, access.for_the_user(store, view).state.as_shown

    known_up_to, as_shown = answer(store, of_the_present)

    def shown(event: Event) -> Event:
        nonlocal known_up_to, as_shown
        if event.head.seq > known_up_to:
            known_up_to, as_shown = answer(store, of_the_present)
        return as_shown(event)

    return shown
