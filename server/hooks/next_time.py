"""Leaving the note by which the session's next tool hook can stay silent at little cost."""

from dataclasses import replace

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
    """Another learning with the same text does as well."""
    same = learnings.with_its_text(state, item) if item.kind == "learning" else [item.n]
    return not held.isdisjoint(same)


class NextTime:
    def __init__(self, store: Store, kept: SessionFiles, given: HookInput) -> None:
        self._kept, self._given, self._session = kept, given, given.session()
        # Before the state is read, so that whatever is appended meanwhile counts as new.
        self._log_end = None if store.shared else silence.log_end(store.folder)
        self._note: QuietMark | None = None
        self._wanted: list[Item] = []
        self._inherited: list[Item] = []
        self._visible: Visible | None = None

    def saw(self, look: Look, wanted: list[Item], inherited: list[Item]) -> None:
        """`wanted` is all that bears on the moment, shown or not."""
        given, root, projects = self._given, checkouts.root_of(self._given), look.place.projects
        self._wanted, self._inherited, self._visible = wanted, inherited, look.visible
        if not (root and given.session_id and given.event in ("prompt", "tool")):
            return
        note = silence.read(self._kept, self._session, root)
        if note.projects != projects or not note.holds():
            has_any = self._log_end and files.has_learnings(look.state, look.place)
            terms = look.searcher().terms_of_learnings(look.visible) if has_any else ()
            note = QuietMark(root, None, projects, (), silence.checksums(terms))
        # Several files, or a file and an error, share the few places in one answer.
        alone = given.files if len(given.files) == 1 and not given.error else ()
        settled = tuple(dict.fromkeys((*alone, *note.settled)))[:_SETTLED_FILES]
        self._note = note._replace(settled=settled)

    def is_told(self, state: State) -> bool:
        """Whether the session has had every notice of a withdrawal."""
        visible = self._visible and replace(self._visible, state=state)
        return not (visible and notices.for_session(visible, self._session, self._inherited).texts)

    def leave_note(self, state: State, *, owed: bool) -> None:
        if self._note:
            held = sessions.in_context(state, self._session) if self._wanted else set()
            owed = owed or not all(is_held(state, each, held) for each in self._wanted)
            note = self._note._replace(log_end=None if owed else self._log_end)
            silence.write(self._kept, self._session, note)
