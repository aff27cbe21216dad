"""Leaving the mark by which the session's next tool hook can stay silent at little cost."""

from dataclasses import replace

from journal.files import glance
from journal.store import Store
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.visible import Visible
from projections.shown import sessions
from projections.state import State
from server.checkout.session_files import SessionFiles
from server.hooks import checkouts, files, silence
from server.hooks.input import HookInput
from server.hooks.silence import QuietMark
from server.pipeline import notices
from server.pipeline.call import Look

_SETTLED_FILES = 200


def is_held(state: State, item: Item, held: set[int]) -> bool:
    """Whether the item is among those held. Another learning with the same text does as well."""
    if item.n in held or item.kind != "learning" or not held:
        return item.n in held
    return not held.isdisjoint(learnings.with_its_text(state, item))


class NextTime:
    """One hook's `QuietMark`, from choosing its notes until they are in the log."""

    def __init__(self, store: Store, session_files: SessionFiles, given: HookInput) -> None:
        self._files, self._given, self._session = session_files, given, given.session()
        # Before the state is read, so that whatever is appended meanwhile counts as new.
        self._log_end = None if store.shared else glance.end_of(store.folder)
        self._mark: QuietMark | None = None
        self._wanted: list[Item] = []
        self._inherited: list[Item] = []
        self._visible: Visible | None = None

    def saw(self, look: Look, wanted: list[Item], inherited: list[Item]) -> None:
        """Prepare the mark. `wanted` is all that bears on the moment, shown or not."""
        given, root, projects = self._given, checkouts.root_of(self._given), look.place.projects
        self._wanted, self._inherited, self._visible = wanted, inherited, look.visible
        if not (root and given.session_id and given.event in ("prompt", "tool")):
            return
        mark = silence.read(self._files, self._session, root)
        if mark.projects != projects or not mark.holds():
            has_any = self._log_end and files.has_learnings(look.state, look.place)
            terms = look.searcher().terms_of_learnings(look.visible) if has_any else ()
            mark = QuietMark(root, None, projects, (), silence.checksums(terms))
        # Several files, or a file and an error, share the few places in one answer.
        alone = given.files if len(given.files) == 1 and not given.error else ()
        settled = tuple(dict.fromkeys((*alone, *mark.settled)))[:_SETTLED_FILES]
        self._mark = mark._replace(settled=settled)

    def is_told(self, state: State) -> bool:
        """Whether the session has had every notice of a withdrawal."""
        visible = self._visible and replace(self._visible, state=state)
        return not (visible and notices.for_session(visible, self._session, self._inherited).texts)

    def leave_mark(self, state: State, *, owed: bool) -> None:
        """Write the mark. It lets no hook stay silent while the session is owed something."""
        if self._mark:
            held = sessions.in_context(state, self._session) if self._wanted else set()
            owed = owed or not all(is_held(state, item, held) for item in self._wanted)
            mark = self._mark._replace(log_end=None if owed else self._log_end)
            silence.write(self._files, self._session, mark)
