"""Recording a session's work: an edit as it is made, and the rest when its turn ends."""

import os
from typing import NamedTuple

import msgspec

from journal.code.records import KEY, Code
from journal.facts.agent_sessions import SessionWorked
from projections.state import State
from server.callers.workspace import Workspace
from server.checkout.git import Git, program
from server.checkout.session_files import SessionFiles
from server.checkout.turns import Turn, Turns
from server.hooks import checkouts, kept_edits
from server.hooks.input import HookInput
from server.hooks.kept_edits import KeptEdit
from server.pipeline.call import Look
from server.pipeline.stale import in_checkout, screened
from server.secrets import secrets


class Worked(NamedTuple):
    """Work that is to be recorded."""

    session: str
    code: Code
    since: int | None
    """The seq at which its turn began. None for an edit."""

    def fact(self, place: Workspace) -> SessionWorked:
        return SessionWorked(self.session, place.project, place.checkout, self.since)

    @property
    def body(self) -> dict[str, object]:
        return {KEY: screened(self.code)}


def of_edit(state: State, edit: KeptEdit | None) -> Worked | None:
    """The edit as work, unless it changed nothing or is in the log already."""
    if edit and edit.is_lost:
        return Worked(edit.owner, Code(), None)  # The audit shows an empty record as a gap.
    if edit is None or not edit.code.changed or kept_edits.is_recorded(state, edit):
        return None
    return Worked(edit.owner, edit.code, None)


class Recording:
    """For one hook. The turn's files change only after its event is in the log."""

    def __init__(self, files: SessionFiles, given: HookInput) -> None:
        self._given, self._files, self._turns = given, files, Turns(files)
        self._session = given.parent() or given.session()
        self._recorded: Turn | None = None
        self._next: Turn | None = None

    def observe(self, look: Look, *, turn_goes_on: bool) -> Worked | None:
        """The work to record, if any. A new turn is prepared here, and begun by `finish`.

        `turn_goes_on` says that a stop hook is about to send the agent back to work.
        """
        given = self._given
        if not given.session_id:
            return None
        worked = of_edit(look.state, given.kept_edit) or self._turn_so_far(look)
        if given.event == "prompt" or turn_goes_on or checkouts.begins_a_turn(given, self._files):
            self._next = self._begin(look)
        return worked

    def finish(self) -> None:
        """Bring the files up to date, now that the work is in the log."""
        if self._given.kept_edit:
            kept_edits.discard(self._files, self._given.kept_edit)
        if self._recorded:
            self._turns.unmark(self._recorded)
        if self._next:
            self._turns.begin(self._next)
        elif self._given.event in ("stop", "session-end"):
            self._turns.end(self._session, checkouts.root_of(self._given))
        elif self._given.event == "session-start":
            self._files.remove_old()

    def _begin(self, look: Look) -> Turn:
        """A turn that starts from the checkout as it is now."""
        place, opened = look.place, None
        if in_checkout(place) and program():
            from server.checkout import changed_files

            git = Git(place.root, self._given.seconds_for_git())
            found = changed_files.opening(git, secrets.looks_secret, in_a_hurry=True)
            opened = msgspec.convert(screened(found), Code) if found else None
        root, since = os.fsencode(checkouts.root_of(self._given)), look.state.tip().seq
        return Turn(self._session, place.checkout, root, since, opened)

    def _turn_so_far(self, look: Look) -> Worked | None:
        """What shell commands changed in the turn that this hook ends, or finds left behind."""
        event = self._given.event
        if event not in ("prompt", "stop", "session-end", "session-start"):
            return None
        # At a start it is any session's: a client that was killed has left its turn behind.
        marked = self._turns.marked("" if event == "session-start" else self._session)
        here = [(turn, ended) for turn, ended in marked if turn.checkout == look.place.checkout]
        if not (here and in_checkout(look.place) and program()):
            return None
        from server.tools import session_work

        turn, last_call = here[0]
        # A turn with no stop was broken off, and the user may have been at work since.
        until = None if event == "stop" else last_call
        code = session_work.of_turn(look.state, turn, self._given.seconds_for_git(), until)
        self._recorded = turn
        if code and not (code.changed or code.commits or code.more):
            return None
        return Worked(turn.session, code or Code(), turn.since)
