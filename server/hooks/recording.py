"""Recording a session's work: an edit as it is made, and the rest when its turn ends."""

import os
import time
from typing import NamedTuple

import msgspec

from journal import limits
from journal.code.records import KEY, Code
from journal.facts.agent_sessions import SessionWorked
from server.arguments import secrets
from server.callers.workspace import Workspace
from server.checkout.files import path_in
from server.checkout.git import Git, program
from server.checkout.session_files import SessionFiles
from server.checkout.turns import Turn, Turns
from server.hooks import checkouts
from server.hooks.input import HookInput
from server.pipeline.call import Look
from server.pipeline.stale import in_checkout, screened

_SHARE_OF_TIME_LEFT = 0.6


class Worked(NamedTuple):
    session: str
    code: Code
    since: int | None

    def fact(self, place: Workspace) -> SessionWorked:
        return SessionWorked(self.session, place.project, place.checkout, self.since)

    @property
    def body(self) -> dict[str, object]:
        return {KEY: screened(self.code)}


class Recording:
    """For one hook. The turn's files change only after its event is in the log."""

    def __init__(self, files: SessionFiles, given: HookInput) -> None:
        self._given, self._files, self._turns = given, files, Turns(files)
        self._session = given.parent() or given.session()
        self._recorded: Turn | None = None
        self._next: Turn | None = None

    def observe(self, look: Look, *, turn_goes_on: bool) -> Worked | None:
        """`turn_goes_on` if a stop hook is about to send the agent back to work."""
        given = self._given
        if not given.session_id:
            return None
        worked = self._edits(look) if given.edits else self._turn_so_far(look)
        if given.event == "prompt" or turn_goes_on or checkouts.begins_a_turn(given, self._files):
            self._next = self._begin(look)
        return worked

    def finish(self) -> None:
        if self._recorded:
            self._turns.unmark(self._recorded)
        if self._next:
            self._turns.begin(self._next)
        elif self._given.event in ("stop", "session-end"):
            self._turns.end(self._session, checkouts.root_of(self._given))
        elif self._given.event == "session-start":
            self._files.remove_old()

    def _seconds(self) -> float:
        """For one look. The rest is for the fingerprints and the append."""
        left = self._given.deadline - time.monotonic()
        return min(limits.RECORD_SECONDS, _SHARE_OF_TIME_LEFT * left)

    def _begin(self, look: Look) -> Turn:
        place, opened = look.place, None
        if in_checkout(place) and program():
            from server.checkout import changed_files

            git = Git(place.root, self._seconds())
            found = changed_files.opening(git, secrets.looks_secret, in_a_hurry=True)
            opened = msgspec.convert(screened(found), Code) if found else None
        root, since = os.fsencode(checkouts.root_of(self._given)), look.state.tip().seq
        return Turn(self._session, place.checkout, root, since, opened)

    def _turn_so_far(self, look: Look) -> Worked | None:
        event = self._given.event
        if event not in ("prompt", "stop", "session-end", "session-start"):
            return None
        # At a start it is any session's: a client that was killed has left its turn behind.
        marked = self._turns.marked("" if event == "session-start" else self._session)
        here = [each for each in marked if each[0].checkout == look.place.checkout]
        if not (here and in_checkout(look.place) and program()):
            return None
        from server.tools import session_work

        turn, last_call = here[0]
        # A turn with no stop was broken off, and the user may have been at work since.
        until = None if event == "stop" else last_call
        code = session_work.of_turn(look.state, turn, self._seconds(), until)
        self._recorded = turn
        if code and not (code.changed or code.commits or code.more):
            return None
        return Worked(turn.session, code or Code(), turn.since)

    def _edits(self, look: Look) -> Worked | None:
        from server.checkout import changed_files, patches

        root = look.place.root
        if not (in_checkout(look.place) and program()):
            return None
        found = []
        for edit in self._given.edits:
            if path := path_in(root, os.path.realpath(edit.path)):
                was = path_in(root, edit.was) if edit.was else None
                hunks = [patches.reported(each) for each in edit.hunks]
                found.append(patches.Patch(path, was, edit.deleted, hunks))
        code = changed_files.edited(Git(root, self._seconds()), found, secrets.looks_secret)
        return Worked(self._session, code, None) if code.changed else None
