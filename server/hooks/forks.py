"""A forked session holds what its parent was shown, and its client does not name that parent.

So the learnings are read from its transcript, which is written only once it is at work.
"""

import os

from projections import items
from projections.items import Item
from projections.state import State
from server.checkout import session_files
from server.checkout.session_files import SessionFiles
from server.hooks.input import HookInput


class Fork:
    def __init__(self, files: SessionFiles, given: HookInput) -> None:
        self._marker = files.path(given.session(), "", "fork")
        if given.forked:
            files.write(self._marker)
        elif given.reset:
            session_files.remove(self._marker)
        is_due = given.event in ("prompt", "tool") and self.is_unread()
        self._ids = given.inherited() if is_due else None

    def is_unread(self) -> bool:
        """Whether the session is a fork whose transcript has not been read yet."""
        return os.path.exists(self._marker)

    def inherited(self, state: State) -> list[Item]:
        """The learnings that its transcript shows, if this hook is the one to read it."""
        found = (items.matching(state, id_, ["learning"]) for id_ in self._ids or ())
        return [matches[0] for matches in found if len(matches) == 1]

    def finish(self) -> None:
        if self._ids is not None:
            session_files.remove(self._marker)
