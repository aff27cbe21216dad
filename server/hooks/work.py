"""Recording a session's work: an edit as it is made, and the rest when its turn ends."""

import os
import time
from typing import NamedTuple

import msgspec

from journal import limits
from journal.code.records import KEY, Code
from journal.facts.agent_sessions import SessionWorked
from journal.store import Store
from server.arguments import secrets
from server.call import Look
from server.callers import folders, identity
from server.callers.workspace import Workspace
from server.checkout import files
from server.checkout.git import Git, program
from server.checkout.turns import Turn, Turns
from server.hooks.input import HookInput
from server.stale import in_checkout, screened

_SHARE_OF_TIME_LEFT = 0.6


class Worked(NamedTuple):
    session: str
    code: Code
    since: int | None
    elsewhere: Workspace | None
    """Its checkout, if that is not the hook's."""

    def fact(self, own: Workspace) -> SessionWorked:
        """Only a place that was found under the lock is sure of its project."""
        place = self.elsewhere or own
        return SessionWorked(self.session, place.project, place.checkout, self.since)

    @property
    def body(self) -> dict[str, object]:
        return {KEY: screened(self.code)}


def _elsewhere(look: Look, root: str) -> Workspace | None:
    return None if root == look.place.root else identity.on(look.store).locate(root, look.state)


class Recording:
    """For one hook. The turn's files change only after its event is in the log."""

    def __init__(self, store: Store, given: HookInput) -> None:
        self._given, self._turns = given, Turns(store.folder)
        self._session = given.parent() or given.session()
        self._recorded: Turn | None = None
        self._next: Turn | None = None

    def observe(self, look: Look, *, turn_goes_on: bool) -> Worked | None:
        """`turn_goes_on` if a stop hook is about to send the agent back to work."""
        given = self._given
        if not given.session_id:
            return None
        worked = self._edits(look) if given.edits else self._turn_so_far(look)
        if given.event == "prompt" or turn_goes_on or given.begins_a_turn(self._turns):
            self._next = self._begin(look)
        return worked

    def finish(self) -> None:
        if self._recorded:
            self._turns.unmark(self._recorded.session)
        if self._next:
            self._turns.begin(self._next)
        elif self._given.event in ("stop", "session-end"):
            self._turns.end(self._session)
        elif self._given.event == "session-start":
            self._turns.remove_old()

    def _seconds(self) -> float:
        """For one look. The rest is for the fingerprints and the append."""
        left = self._given.deadline - time.monotonic()
        return min(limits.RECORD_SECONDS, _SHARE_OF_TIME_LEFT * left)

    def _begin(self, look: Look) -> Turn:
        place, root, opened = look.place, b"", None
        if in_checkout(place) and program():
            from server.checkout import work

            root = os.fsencode(place.root)
            git = Git(place.root, self._seconds())
            found = work.opening(git, secrets.looks_secret, in_a_hurry=True)
            opened = msgspec.convert(screened(found), Code) if found else None
        since = look.state.tip().seq
        return Turn(self._session, place.checkout, root, since, opened)

    def _turn_so_far(self, look: Look) -> Worked | None:
        event, marked = self._given.event, None
        if event in ("prompt", "stop", "session-end"):
            marked = self._turns.marked(self._session)
        elif event == "session-start":  # A client that was killed has left its turn behind.
            marked = self._turns.oldest_marked(look.place.checkout)
        if marked is None or not os.path.isdir(marked[0].root):
            return None
        from server import session_work

        turn, last_call = marked
        # A turn with no stop was broken off, and the user may have been at work since.
        until = None if event == "stop" else last_call
        code = session_work.of_turn(look.state, turn, self._seconds(), until)
        self._recorded = turn
        if code and not (code.changed or code.commits or code.more):
            return None
        elsewhere = _elsewhere(look, os.fsdecode(turn.root))
        return Worked(turn.session, code or Code(), turn.since, elsewhere)

    def _edits(self, look: Look) -> Worked | None:
        from server.checkout import patches, work

        place, edits = look.place, self._given.edits
        if not (in_checkout(place) and program()):
            return None
        root = place.root
        # A session may edit in another worktree of its repository.
        own, other = folders.find(root), folders.find(os.path.dirname(edits[0].path))
        if own and other and other.git == own.git:
            root = other.checkout
        found = []
        for edit in edits:
            if path := files.path_in(root, os.path.realpath(edit.path)):
                was = files.path_in(root, edit.was) if edit.was else None
                hunks = [patches.reported(each) for each in edit.hunks]
                found.append(patches.Patch(path, was, edit.deleted, hunks))
        code = work.edited(Git(root, self._seconds()), found, secrets.looks_secret)
        return Worked(self._session, code, None, _elsewhere(look, root)) if code.changed else None
