"""Whether a learning may go where others can read it: a feed, an export, a saved page.

A request to a model holds what its user sees, as their agents are told the same.
"""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, privacy, rules, withholding
from projections.learnings.visible import Visible
from projections.learnings.withholding import Withholding
from projections.state import State, args_of, text_in
from server.checkout.git import Git

RAW_LOG_IS_READABLE = (
    "This log is shared. No tool or command shows your private learnings and rules to anyone else, "
    "but whoever can read the database, or a copy of it, can read them there."
)
_GIT_SECONDS = 20.0


class Privacy:
    """Tells what is private in a state as it is now. `root` is the project's checkout, if any."""

    def __init__(self, state: State, root: str = "") -> None:
        self._state, self._root = state, root
        self._sources: dict[str, str] = {}
        self._tracked: dict[str, frozenset[str]] = {}

    def may_leave(self, learning: Item) -> bool:
        """Whether others may read it without its user's saying so now."""
        if rules.is_waiting(self._state, learning) or learning.n in self._private:
            return False
        is_untracked = self._is_from_an_untracked_file(learning)
        return not is_untracked or bool(learnings.marks_of(self._state, learning).shared)

    @cached_property
    def _private(self) -> set[int]:
        """The private learnings, and all that come of one from an untracked file."""
        sources = filter(self._is_from_an_untracked_file, privacy.imported_sources(self._state))
        return privacy.every_private(self._state, also=[learning.n for learning in sources])

    def _is_from_an_untracked_file(self, learning: Item) -> bool:
        """Imports by 0.2.0 carry no private mark, so git is asked."""
        if not learning.source or learning.source == "feed":
            return False
        body = self._state.event(learning.seq).body
        source, file = self._source_of(learning), text_in(body, "file")
        tops = filter(None, (text_in(body, "project"), text_in(body, "checkout"), self._root))
        real = Path(os.path.realpath(source))
        inside = source and any(real.is_relative_to(top) for top in tops)
        root = self._root or text_in(body, "checkout") or text_in(body, "project")
        return not (file and inside and self._is_tracked(root, file))

    def _source_of(self, learning: Item) -> str:
        """The path that was given to the import, which the last event of its batch has."""
        batch = learnings.marks_of(self._state, learning).batch or ""
        if batch and batch not in self._sources:
            event = self._state.event(learnings.of_batch(self._state, batch)[-1].seq)
            while event.head.more and self._state.has_event(event.head.seq + 1):
                event = self._state.event(event.head.seq + 1)
            self._sources[batch] = text_in(args_of(event), "path")
        return self._sources.get(batch, "")

    def _is_tracked(self, root: str, file: str) -> bool:
        if root not in self._tracked:
            listed = Git(root, _GIT_SECONDS).text("ls-files", "-z") if os.path.isdir(root) else ""
            self._tracked[root] = frozenset((listed or "").split("\0"))
        return file in self._tracked[root]


def for_a_saved_page(
    visible: Visible, root: str, own_seqs: Collection[int] | None, *, with_own: bool
) -> State:
    """The state with placeholders for what is private, and for every event but `own_seqs`.

    With `with_own`, the reader's own private learnings stay, without their quotes. `root` is as
    for `Privacy`.
    """
    state = visible.state
    if with_own:
        as_shown = withholding.private_texts(visible)
    else:
        may_leave = Privacy(state, root).may_leave
        imported = items.select(state, "WHERE kind = 'learning' AND source IS NOT NULL")
        staying = [learning.id for learning in imported if not may_leave(learning)]
        as_shown = withholding.private_texts(replace(visible, users=()), also=staying)
    state = Withholding(Withholding(state, as_shown), withholding.without_quotes)
    return state if own_seqs is None else Withholding(state, withholding.other_projects(own_seqs))


def without_local_paths(text: str, roots: Iterable[str]) -> str:
    """The text with paths into these checkouts made relative, and the home folder as `~`."""
    for root in sorted(set(roots), key=len, reverse=True):
        if root in text and (pattern := _folder(root)):
            text = pattern.sub(lambda found: "" if found[1] else ".", text)
    home = _folder(os.path.expanduser("~"))
    return home.sub(lambda found: "~" + (found[1] or ""), text) if home else text


@cache
def _folder(path: str) -> re.Pattern[str] | None:
    """None for one so short that it could be something else, as /app could be a route."""
    if not projects.is_path(path) or len(re.findall(r"[/\\][^/\\]", path)) < 2:
        return None
    end = r"(?:([/\\])(?=[\w.])|(?![\w-]|\.\w))"
    return re.compile(rf"(?<![\w.-])(?:file://)?{re.escape(path)}{end}")
