"""A hook's first step, without the lock: what it would show and record, if anything."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from journal.facts import Fact
from journal.facts.agent_sessions import (
    SessionHolds,
    SessionReset,
    SessionTied,
)
from journal.facts.evidence import WithdrawalTold
from journal.store import Store
from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.visible import Visible
from projections.shown import sessions, withdrawals
from projections.state import State
from projections.systems import cycle
from server.checkout.session_files import SessionFiles
from server.hooks import choosing, reminders, wording
from server.hooks.forks import Fork
from server.hooks.input import HookInput
from server.hooks.next_time import NextTime, is_held
from server.hooks.recording import Recording, Worked
from server.hooks.wording import Note, Section
from server.learnings import hearing, standing
from server.learnings.hearing import Heard
from server.learnings.standing import Standing
from server.pipeline import ids, notices
from server.pipeline.call import Look, NothingToRecord
from server.pipeline.notices import Notices
from server.pipeline.ticketing import InWorkspace

_IN_A_TURN = ("prompt", "tool")
_CHOOSERS = {
    "session-start": choosing.at_start,
    "subagent-start": choosing.at_start,
    "prompt": choosing.on_prompt,
    "tool": choosing.on_tool,
    "stop": choosing.left_open,
}


@dataclass(frozen=True)
class Chosen:
    """What a hook found. Under the lock, all that another hook could change is checked again."""

    given: HookInput
    notes: list[Note]
    as_of: int
    """The last seq of the state that they were chosen from."""
    typed: list[Heard]
    """The proposed rules whose quotes are in the session's transcript."""
    inherited: list[Item]
    """What it has without a hook's saying so: from its parent as a fork, or from a file."""
    left_out: int
    """How many pins and rules are past their budget."""
    worked: Worked | None = None


class HookRun:
    """One hook in one checkout, with what it keeps outside the log."""

    def __init__(self, store: Store, given: HookInput, *, rehearsal: bool = False) -> None:
        files = self._files = SessionFiles(store.folder)
        self._recording = None if rehearsal or given.reminds == "only" else Recording(files, given)
        self._fork = Fork(files, given)
        self._next_time = NextTime(store, files, given)

    def observe(self, look: Look, args: InWorkspace) -> Chosen:
        """Raises `NothingToRecord` if there is no reason to take the lock."""
        # The others search, and what a search saves must be read anew, in case of a redaction.
        is_briefing = look.input.event in wording.BRIEFINGS
        with look.state.reading_once() if is_briefing else nullcontext():
            return self._choose(look)

    def _choose(self, look: Look) -> Chosen:
        state, given, session = look.state, look.input, look.client.actor
        pins_and_rules = standing_for(look)
        inherited = [*self._fork.inherited(state), *_loaded_from_files(look, pins_and_rules)]
        due = notices_due(look.visible, session, given, inherited)
        notes, wanted = _chosen_notes(look, pins_and_rules, due.texts, inherited)
        self._next_time.saw(look, wanted, inherited)
        left_out = len(pins_and_rules.left_out)
        chosen = Chosen(given, notes, state.tip().seq, _typed_rules(look), inherited, left_out)
        speaks = bool(due.texts or news_in(chosen, state, session))
        if speaks and given.event == "stop" and given.reminds == "later":
            reminders.put_off(self._files, given)
            chosen, speaks = replace(chosen, notes=[]), False
        worked = None
        if self._recording:  # Last, so that git takes only the time that the notes have left.
            worked = self._recording.observe(look, turn_goes_on=speaks and given.event == "stop")
        learned = due.facts or chosen.typed or inherited or session_facts(state, session, given)
        if not (speaks or worked or learned):
            raise NothingToRecord
        return replace(chosen, worked=worked)

    def finish(self, state: State) -> None:
        """Bring the session's files up to date, once the hook's event is in the log."""
        if self._recording:
            self._recording.finish()
        is_told = self._next_time.is_told(state)
        if is_told:
            self._fork.finish()
        self._next_time.leave_mark(state, owed=not is_told or self._fork.is_unread())


def standing_for(look: Look) -> Standing:
    """The pins and rules, in a briefing or for a session that lacks any. Otherwise none."""
    given = look.input
    if given.event in wording.BRIEFINGS:
        is_due = True
    elif given.event in _IN_A_TURN and given.session_id:
        in_context = sessions.in_context(look.state, look.client.actor)
        is_due = not standing.are_all_among(look.visible, in_context)
    else:
        is_due = False
    return (
        standing.of(look.visible) if is_due and not given.quiet else Standing(look.visible, [], [])
    )


def _loaded_from_files(look: Look, pins_and_rules: Standing) -> list[Item]:
    """The pins that the client has just put in the context itself, from AGENTS.md or the like."""
    given = look.input
    if given.event != "session-start" or given.elsewhere or not pins_and_rules.pins:
        return []
    from server.team_file import lines

    return lines.loaded_already(
        look.visible, pins_and_rules.pins, given.client_name, look.place.root
    )


def _chosen_notes(
    look: Look, pins_and_rules: Standing, notices: Sequence[str], inherited: list[Item]
) -> tuple[list[Note], list[Item]]:
    """The notes that fit the hook's budget, and every item that bears on the moment."""
    given = look.input
    if given.event not in _CHOOSERS or given.quiet:
        return [], []
    sections = _CHOOSERS[given.event](look)
    wanted = [item for section in sections for item in section.items] + pins_and_rules.shown
    # What the session has had takes no room from what it has not. A briefing is always the same.
    had = {learning.n for learning in inherited}
    if given.event in _IN_A_TURN or given.elsewhere:
        had |= sessions.in_context(look.state, look.client.actor)
    first = wording.of_the_user(look, pins_and_rules.without(had), notices)
    had |= {note.item.n for note in first}
    rest = [
        Section(section.heading, [item for item in section.items if item.n not in had])
        for section in sections
    ]
    return [*first, *wording.fitted(look, rest, first, notices)], wanted


def _typed_rules(look: Look) -> list[Heard]:
    """The proposed rules that the user did type.

    They are looked for as `remember` returns, and again at the turn's end: a transcript can lag.
    """
    given = look.input
    if not (given.typed and given.session_id and (given.learnings or given.event == "stop")):
        return []
    return hearing.found_typed(look.visible, given.typed)


def notices_due(visible: Visible, session: str, given: HookInput, inherited: list[Item]) -> Notices:
    """The notices of withdrawn learnings that the session is owed, if this hook can give them."""
    if given.event in ("stop", "compact", "session-end"):
        return Notices()  # A stop would cost a turn, and the other two show nothing.
    audience = withdrawals.of_session(visible.state, session)
    owed = withdrawals.owed(visible, audience) if given.superseded else []
    if own := tuple(learning.id for learning in owed if learning.id in given.superseded):
        # It has just withdrawn these itself. Any others come with the next hook.
        return Notices(facts=(WithdrawalTold(own, (session,)),))
    return notices.for_session(visible, session, inherited)


def session_facts(state: State, session: str, given: HookInput) -> list[Fact]:
    """What the hook has learned about its session: a reset, its ticket, or what it holds."""
    facts: list[Fact] = []
    if given.reset and sessions.in_context(state, session):
        facts.append(SessionReset(session))
    if given.session_id and given.ticket:
        named = ids.find_live(state, given.ticket, "ticket")
        current = sessions.open_ticket_of(state, session)
        ticket = cycle.ticket(state, named.id) if named else None
        if ticket and ticket.is_open and ticket != current:
            facts.append(SessionTied(session, ticket.id))
    if given.session_id and given.learnings:
        held = sessions.in_context(state, session)
        found = filter(None, (learnings.find(state, id_) for id_ in given.learnings))
        if new := tuple(learning.id for learning in found if learning.n not in held):
            facts.append(SessionHolds(session, new))
    return facts


def news_in(chosen: Chosen, state: State, session: str) -> list[Note]:
    """The notes that still stand, and that the session has not had."""
    notes = [note for note in chosen.notes if _stands(state, note.item)]
    if chosen.given.event == "stop":
        return [note for note in notes if not _was_reminded(state, chosen.given, note.item)]
    held = sessions.in_context(state, session) if notes and not chosen.given.reset else set()
    return [note for note in notes if not is_held(state, note.item, held)]


def _was_reminded(state: State, given: HookInput, ticket: Item) -> bool:
    """Whether the session was told that the ticket is open.

    One with no id is taken for any session, or it would be held up at every turn.
    """
    reminded = choosing.reminded(state, ticket)
    return given.session() in reminded if given.session_id else bool(reminded)


def _stands(state: State, item: Item) -> bool:
    """Whether a ticket is still open, or another item still live."""
    if item.kind == "ticket":
        return cycle.need_ticket(state, item.id).is_open
    return bool(items.at(state, item.n).live)
