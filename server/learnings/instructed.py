"""Learnings that were imported from instruction files, such as CLAUDE.md.

A client that loads the file has them already, and one that does not should be given them. So it
is decided for each session, from what the files say today.
"""

import re
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from projections.items import Item
from projections.learnings import headings, learnings
from projections.learnings.visible import Visible
from projections.state import State, text_in
from server.clients.client import client_named
from server.clients.instructions import InstructionFiles, is_instruction_file

_IN_A_SUBFOLDER = re.compile(r"in ([^.>]+)/(?: >|$)")
"""How the task of a nested file's note begins. A feed carries that, and not the file's name."""
_HEADINGS_OF_A_COPY = 2
"""Any two files may share one, such as "Testing"."""


def is_from_an_instruction_file(state: State, learning: Item) -> bool:
    return is_instruction_file(Path("/", text_in(state.event(learning.seq).body, "file")))


class Instructed:
    """For a reader in a checkout, or with an empty `root` in none."""

    def __init__(self, visible: Visible, root: str, cwd: str = "") -> None:
        self._visible, self._state = visible, visible.state
        self._root, self._cwd = root, cwd

    def is_ordinary(self, learning: Item) -> bool:
        """Whether it may be pushed, and is no line of an instruction file."""
        if not self._visible.pushable(learning):
            return False
        if not self._is_imported(learning):
            return True
        return not (self._came_from_one(learning) or self._is_still_said(learning))

    def may_push_to(self, client_name: str, learning: Item) -> bool:
        """Whether a hook may hand it to a session of this client."""
        if not self._is_imported(learning):
            return self._visible.pushable(learning)
        if not self._visible.pushable(learning, though_search_only=True):
            return False
        if self._root and self._files.tell(client_named(client_name), *self._sought(learning)):
            return False
        is_search_only = learnings.marks_of(self._state, learning).quiet
        is_from_this_checkout = not text_in(self._state.event(learning.seq).body, "folder")
        if not (is_search_only or (is_from_this_checkout and self._came_from_one(learning))):
            return True
        if headings.states_a_withdrawal(learnings.text(self._state, learning)):
            return False
        return self._is_still_said(learning) and not self._has_own_version(client_name, learning)

    def _is_imported(self, learning: Item) -> bool:
        """A pin or a rule has become the user's, wherever it came from."""
        if not learning.source or learnings.marks_of(self._state, learning).pinned:
            return False
        return not self._visible.is_own_rule(learning)

    def _came_from_one(self, learning: Item) -> bool:
        return is_from_an_instruction_file(self._state, learning)

    def _is_still_said(self, learning: Item) -> bool:
        return bool(self._root) and self._files.say(*self._sought(learning))

    def _has_own_version(self, client_name: str, learning: Item) -> bool:
        """Whether the client's file has the note's section, in other words than the note's file.

        A GEMINI.md often begins as a copy of CLAUDE.md, and one of them then falls behind.
        """
        above = headings.meaningful(learnings.task(self._state, learning).split(headings.SEPARATOR))
        if len(above) < _HEADINGS_OF_A_COPY or self._folder_of(learning):
            return False
        return self._files.have_the_section(client_named(client_name), above)

    def _sought(self, learning: Item) -> tuple[str, str]:
        """Its text, and the subfolder to look for it in."""
        return learnings.text(self._state, learning), self._folder_of(learning)

    def _file_of(self, learning: Item) -> str:
        return text_in(self._state.event(learning.seq).body, "file")

    def _folder_of(self, learning: Item) -> str:
        """The subfolder of the checkout whose instruction files may have it."""
        if file := self._file_of(learning):
            folders = takewhile(lambda name: not name.startswith("."), file.split("/")[:-1])
            return "/".join(folders)
        nested = _IN_A_SUBFOLDER.match(learnings.task(self._state, learning))
        return nested[1].strip("/") if nested else ""

    @cached_property
    def _files(self) -> InstructionFiles:
        return InstructionFiles(self._root, self._cwd)
