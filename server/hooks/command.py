"""A hook as a call: it chooses without the lock, and takes it only if there is news.

What cannot be journalled is not shown, but for a briefing's pins and rules.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from journal.errors import JournalError, LockBusy
from journal.store import Store
from projections.state import CACHE_FAULTS
from projections.systems import incidents
from server.callers import identity
from server.checkout.session_files import SessionFiles
from server.hooks import checkouts, deciding, kept_edits, observing, wording
from server.hooks.hook_failures import LASTING
from server.hooks.input import HookInput, tool_of
from server.hooks.kept_edits import KeptEdit
from server.hooks.observing import HookRun
from server.pipeline.call import Client, Command, Look, NothingToRecord
from server.pipeline.pipeline import Pipeline, Settings
from server.pipeline.replies import Reply
from server.pipeline.request import admit
from server.pipeline.ticketing import InWorkspace

_LOCK_SECONDS, _BRIEFINGS_LOCK_SECONDS = 1.0, 5.0
_LATE_EDITS = 50
"""The most that one hook records for earlier ones."""
T = TypeVar("T")


class Said(NamedTuple):
    to_agent: str = ""
    to_user: str = ""


def notes(store: Store, given: HookInput, on_deciding: Callable[[], None] = lambda: None) -> Said:
    """What to show, which may be nothing. Raises `JournalError`.

    After `on_deciding` has been called, the text may be on record as shown.
    """
    if not store.log.exists():
        return Said()
    given = kept_edits.keep(store, given)
    run = HookRun(store, given)
    command = Command(
        tool_of(given.event), InWorkspace, deciding.decide, deciding.present, run.observe, "hook"
    )
    client = Client(f"{given.client} hook", given.session())
    wait = _BRIEFINGS_LOCK_SECONDS if given.event in wording.BRIEFINGS else _LOCK_SECONDS
    with closing(Pipeline(store, Settings(lock_seconds=wait, on_locked=on_deciding))) as pipeline:
        _record_late(pipeline, islice(_earlier_edits(store, given), _LATE_EDITS))
        where = {"workspace_path": given.workspace_path}
        request = admit(client, command, where, pipeline.screening())
        reply = pipeline.run(client, replace(request, input=given, quick=True))
        if reply.failed:
            raise _as_error(reply)
        with suppress(JournalError, *CACHE_FAULTS):
            pipeline.ask(run.finish)
    return Said(reply.fields["message"], reply.fields.get("to_user", ""))


def _as_error(reply: Reply) -> JournalError:
    error = JournalError(reply.fields["error"])
    error.code = reply.fields["code"]
    return error


def _earlier_edits(store: Store, given: HookInput) -> Iterator[KeptEdit]:
    """Those that earlier hooks could not record.

    A tool's hook keeps to its own checkout, as the others' hooks may be at work on theirs.
    """
    root = checkouts.root_of(given)
    waiting = kept_edits.waiting(
        SessionFiles(store.folder), root if given.event == "tool" else None
    )
    own = given.kept_edit.code.at if given.kept_edit else None
    earlier = chain(waiting, kept_edits.lost(store, given, root))
    return (edit for edit in earlier if edit.code.at != own)


def record_kept_edits(store: Store) -> None:
    """Record every edit that waits for a later hook. Raises `JournalError`."""
    if edits := list(kept_edits.waiting(SessionFiles(store.folder))):
        with closing(Pipeline(store)) as pipeline:
            _record_late(pipeline, edits)


def _record_late(pipeline: Pipeline, edits: Iterable[KeptEdit]) -> None:
    """Append an event for each edit, as its own hook would have."""
    command = Command(tool_of("tool"), InWorkspace, deciding.decide_late_edit, role="hook")
    for edit in edits:
        client = Client(f"{edit.client} hook", edit.session, identity=edit.caller)
        reply = pipeline.call(client, command, {"workspace_path": edit.workspace_path()}, edit)
        if reply.failed and reply.fields["code"] in (LockBusy.code, *LASTING):
            raise _as_error(reply)
        kept_edits.discard(SessionFiles(pipeline.store.folder), edit)


def rehearse(store: Store, given: HookInput) -> None:
    """Choose as `notes` does, on a snapshot, so that nothing is recorded. Raises `JournalError`."""
    run = HookRun(store, given._replace(forked=False), rehearsal=True)
    args = InWorkspace(workspace_path=given.workspace_path)
    with suppress(NothingToRecord):
        _on_a_snapshot(store, given, lambda look: run.observe(look, args))


def unrecorded_briefing(store: Store, given: HookInput) -> str:
    """The pins and rules that can be read, for when the log cannot be written."""

    def pins_and_rules(look: Look) -> str:
        if incidents.unfinished(look.state):
            return ""  # A redaction could not be applied, so a text may hold its secret.
        return wording.text(
            given.event, wording.of_the_user(look, observing.standing_for(look), ())
        )

    return _on_a_snapshot(store, given, pins_and_rules)


def _on_a_snapshot(store: Store, given: HookInput, question: Callable[[Look], T]) -> T:
    """Put a question as this hook's caller, with no lock and no event.

    It reads past damage, or a rule that was forgotten after a damaged line would come back.
    """
    from projections.snapshot import Snapshot, answer

    def ask(view: Snapshot) -> T:
        caller = identity.on(store)
        place = caller.locate(given.workspace_path, view.state, quick=True)
        users = caller.names(view.state)
        return question(
            Look(view.state, Client(), place, store, view.searcher, given, "hook", users)
        )

    return answer(store, ask, past_damage=True)
