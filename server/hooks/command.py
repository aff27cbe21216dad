"""A hook as a call: it chooses without the lock, and takes it only if there is news.

What cannot be journalled is not shown, but for a briefing's pins and rules.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TypeVar

from journal.errors import JournalError, LockBusy
from journal.facts import Fact
from journal.facts.agent_sessions import (
    SessionAddressed,
    SessionBegan,
    SessionHolds,
    SessionReset,
    SessionTied,
)
from journal.facts.evidence import WithdrawalTold
from journal.facts.rules import RuleHeard
from journal.store import Store
from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.visible import Visible
from projections.search.results import Results
from projections.shown import sessions, withdrawals
from projections.state import CACHE_FAULTS, State
from projections.systems import cycle, incidents
from server.callers import identity
from server.checkout.session_files import SessionFiles
from server.hooks import checkouts, choosing, kept_edits, recording, wording
from server.hooks.forks import Fork
from server.hooks.hook_failures import LASTING
from server.hooks.input import HookInput, tool_of
from server.hooks.kept_edits import KeptEdit
from server.hooks.next_time import NextTime, is_held
from server.hooks.recording import Recording, Worked
from server.hooks.wording import Note, Section
from server.learnings import hearing, standing
from server.learnings.hearing import Heard
from server.learnings.standing import Standing
from server.pipeline import ids, notices
from server.pipeline.call import Call, Client, Command, Decision, Look, NothingToRecord, View
from server.pipeline.notices import Notices
from server.pipeline.pipeline import Pipeline, Settings
from server.pipeline.replies import Reply
from server.pipeline.request import admit
from server.pipeline.ticketing import InWorkspace
from server.policy import leaving

_LOCK_SECONDS, _BRIEFINGS_LOCK_SECONDS = 1.0, 5.0
_LATE_EDITS = 50
"""The most that one hook records for earlier ones."""
T = TypeVar("T")
_CHOOSERS = {
    "session-start": choosing.at_start,
    "subagent-start": choosing.at_start,
    "prompt": choosing.on_prompt,
    "tool": choosing.on_tool,
    "stop": choosing.left_open,
}


@dataclass(frozen=True)
class _Chosen:
    given: HookInput
    notes: list[Note]
    as_of: int
    typed: list[Heard]
    """The proposed rules whose quotes are in the session's transcript."""
    inherited: list[Item]
    """What it has without a hook's saying so: from its parent as a fork, or from a file."""
    left_out: int
    """How many pins and rules are past their budget."""
    worked: Worked | None = None


@dataclass(frozen=True)
class _ToSay:
    news: list[Note]
    due: Notices
    text: str
    inherited: list[Item]
    new_rules: list[str]


class Said(NamedTuple):
    to_agent: str = ""
    to_user: str = ""


class _HookRun:
    """One hook in one checkout, with what it keeps outside the log."""

    def __init__(self, store: Store, given: HookInput, *, rehearsal: bool = False) -> None:
        files = SessionFiles(store.folder)
        self._recording = None if rehearsal else Recording(files, given)
        self._fork = Fork(files, given)
        self._next_time = NextTime(store, files, given)

    def observe(self, look: Look, args: InWorkspace) -> _Chosen:
        state, given, session = look.state, look.input, look.client.actor
        told = _standing(look)
        inherited = [*self._fork.inherited(state), *_loaded_from_files(look, told)]
        due = _notices(look.visible, session, given, inherited)
        found, wanted = _chosen_notes(look, told, due.texts, inherited)
        self._next_time.saw(look, wanted, inherited)
        chosen = _Chosen(
            given, found, state.tip().seq, _typed_rules(look), inherited, len(told.left_out)
        )
        speaks = due.texts or _news(state, session, chosen)
        # Last, so that looking at git takes only the time that the notes have left.
        goes_on = given.event == "stop" and bool(speaks)
        worked = self._recording.observe(look, turn_goes_on=goes_on) if self._recording else None
        learned = due.facts or chosen.typed or inherited or _changes(state, session, given)
        if not (speaks or worked or learned):
            raise NothingToRecord
        return replace(chosen, worked=worked)

    def finish(self, state: State) -> None:
        if self._recording:
            self._recording.finish()
        is_told = self._next_time.is_told(state)
        if is_told:
            self._fork.finish()
        self._next_time.leave_note(state, owed=not is_told or self._fork.is_unread())


def notes(store: Store, given: HookInput, on_deciding: Callable[[], None] = lambda: None) -> Said:
    """What to show, which may be nothing. Raises `JournalError`.

    After `on_deciding` has been called, the text may be on record as shown.
    """
    if not store.log.exists():
        return Said()
    files = SessionFiles(store.folder)
    given = kept_edits.keep(files, given)
    run = _HookRun(store, given)
    command = Command(tool_of(given.event), InWorkspace, _decide, _present, run.observe, "hook")
    client = Client(f"{given.client} hook", given.session())
    wait = _BRIEFINGS_LOCK_SECONDS if given.event in wording.BRIEFINGS else _LOCK_SECONDS
    with closing(Pipeline(store, Settings(lock_seconds=wait, on_locked=on_deciding))) as pipeline:
        _record_earlier_edits(pipeline, files, given)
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


def _record_earlier_edits(pipeline: Pipeline, files: SessionFiles, given: HookInput) -> None:
    """Append the events that earlier hooks in this checkout could not, each for its session."""
    command = Command(tool_of("tool"), InWorkspace, _decide_late_edit, role="hook")
    where = {"workspace_path": given.workspace_path}
    for edit in islice(kept_edits.waiting(files, checkouts.root_of(given)), _LATE_EDITS):
        if edit != given.kept_edit:
            reply = pipeline.call(Client(f"{edit.client} hook", edit.session), command, where, edit)
            if reply.failed and reply.fields["code"] in (LockBusy.code, *LASTING):
                raise _as_error(reply)
            kept_edits.discard(files, edit)


def _decide_late_edit(call: Call[KeptEdit], args: InWorkspace) -> Decision:
    edit = call.observed
    worked = recording.of_edit(call.state, edit)
    if worked is None:
        raise NothingToRecord
    facts = [*_beginning(call, edit.parent), worked.fact(call.place)]
    return Decision(facts, body=worked.body)


def _beginning(call: Call, parent: str) -> list[Fact]:
    """The fact that the caller's session began, unless the log knows the session."""
    if sessions.first_seq(call.state, call.client.actor) is not None:
        return []
    return [SessionBegan(call.client.actor, call.place.project, parent or None)]


def rehearse(store: Store, given: HookInput) -> None:
    """Choose as `notes` does, on a snapshot, so that nothing is recorded. Raises `JournalError`."""
    run = _HookRun(store, given._replace(forked=False), rehearsal=True)
    args = InWorkspace(workspace_path=given.workspace_path)
    with suppress(NothingToRecord):
        _on_a_snapshot(store, given, lambda look: run.observe(look, args))


def unrecorded_briefing(store: Store, given: HookInput) -> str:
    """The pins and rules, as far as the log can be read, for when it cannot be written."""

    def pins_and_rules(look: Look) -> str:
        if incidents.unfinished(look.state):
            return ""  # A redaction could not be applied, so a text may hold its secret.
        return wording.text(given.event, wording.of_the_user(look, _standing(look), ()))

    return _on_a_snapshot(store, given, pins_and_rules)


def _on_a_snapshot(store: Store, given: HookInput, question: Callable[[Look], T]) -> T:
    """Put a question as this hook's caller, with no lock and no event."""
    from projections.snapshot import Snapshot, answer

    def ask(view: Snapshot) -> T:
        caller = identity.on(store)
        place = caller.locate(given.workspace_path, view.state, quick=True)
        users = caller.names(view.state)
        return question(
            Look(view.state, Client(), place, store, view.searcher, given, "hook", users)
        )

    return answer(store, ask)


def _standing(look: Look) -> Standing:
    """The pins and rules come with a briefing, and any that a session lacks with a later hook."""
    given = look.input
    in_turn = given.event in ("prompt", "tool") and given.session_id
    if given.quiet or not (in_turn or given.event in wording.BRIEFINGS):
        return Standing(look.visible, [], [])
    return standing.of(look.visible)


def _loaded_from_files(look: Look, told: Standing) -> list[Item]:
    """The pins that the client has just put in the context itself, from AGENTS.md or the like."""
    given = look.input
    if given.event != "session-start" or given.elsewhere or not told.pins:
        return []
    from server.team_file import lines

    return lines.loaded_already(look.visible, told.pins, given.client, look.place.root)


def _chosen_notes(
    look: Look, told: Standing, notices: Sequence[str], inherited: list[Item]
) -> tuple[list[Note], list[Item]]:
    """What fits, and all that bears on the moment."""
    state, given = look.state, look.input
    if given.event not in _CHOOSERS or given.quiet:
        return [], []
    sections = _CHOOSERS[given.event](look)
    wanted = [each for _, found in sections for each in found]
    # What the session has had takes no room from what it has not. A briefing is always the same.
    had = {learning.n for learning in inherited}
    in_turn = given.event in ("prompt", "tool")
    if in_turn or given.elsewhere:
        had |= sessions.in_context(state, look.client.actor)
    wanted += told.shown
    first = wording.of_the_user(look, told.without(had), notices)
    had |= {each.item.n for each in first}
    left = [Section(title, [e for e in found if e.n not in had]) for title, found in sections]
    return [*first, *wording.fitted(look, left, first, notices)], wanted


def _typed_rules(look: Look) -> list[Heard]:
    """Looked for as `remember` returns, and again at the turn's end, since a transcript can lag."""
    given = look.input
    if not (given.typed and given.session_id and (given.learnings or given.event == "stop")):
        return []
    return hearing.found_typed(look.visible, given.typed)


def _notices(visible: Visible, session: str, given: HookInput, inherited: list[Item]) -> Notices:
    """Of withdrawn learnings. A stop would cost a turn, and the other two show nothing."""
    if given.event in ("stop", "compact", "session-end"):
        return Notices()
    audience = withdrawals.of_session(visible.state, session)
    owed = withdrawals.owed(visible, audience) if given.superseded else []
    if own := tuple(each.id for each in owed if each.id in given.superseded):
        # It has just withdrawn these itself. Any others come with the next hook.
        return Notices(facts=(WithdrawalTold(own, (session,)),))
    return notices.for_session(visible, session, inherited)


def _changes(state: State, session: str, given: HookInput) -> list[Fact]:
    """What the hook has learned about its session."""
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
        if new := tuple(each.id for each in found if each.n not in held):
            facts.append(SessionHolds(session, new))
    return facts


def _news(state: State, session: str, chosen: _Chosen) -> list[Note]:
    """The notes that still stand, and that the session has not had."""
    notes = [each for each in chosen.notes if _stands(state, each.item)]
    if chosen.given.event == "stop":
        return [each for each in notes if not _was_reminded(state, chosen.given, each.item)]
    held = sessions.in_context(state, session) if notes and not chosen.given.reset else set()
    return [each for each in notes if not is_held(state, each.item, held)]


def _was_reminded(state: State, given: HookInput, ticket: Item) -> bool:
    """A client that names no session would be held up at every turn, so it is taken for any."""
    reminded = choosing.reminded(state, ticket)
    return given.session() in reminded if given.session_id else bool(reminded)


def _stands(state: State, item: Item) -> bool:
    if item.kind == "ticket":
        return cycle.need_ticket(state, item.id).is_open
    return bool(items.at(state, item.n).live)


def _decide(call: Call[_Chosen], args: InWorkspace) -> Decision[_ToSay]:
    """All is worked out again, because a client may run two hooks at once."""
    state, session, given = call.state, call.client.actor, call.observed.given
    due = _notices(call.visible, session, given, call.observed.inherited)
    held = sessions.in_context(state, session) if call.observed.inherited else set()
    held = set() if given.reset else held
    inherited = [each for each in call.observed.inherited if each.live and each.n not in held]
    news = [n for n in _news(state, session, call.observed) if n.item not in due.corrections]
    heard = list(hearing.rows(call, call.observed.typed, given.parent() or session))
    new_rules = [fact.id for row in heard for fact in row.facts if isinstance(fact, RuleHeard)]
    facts = [*_changes(state, session, given), *due.facts]
    if new_rules:
        facts.append(SessionHolds(session, tuple(new_rules)))
    body: dict[str, object] = {}
    worked = recording.of_edit(state, given.kept_edit) if given.kept_edit else call.observed.worked
    if worked:
        facts.append(worked.fact(call.place))
        body |= worked.body
    text = wording.text(given.event, news, due.texts)
    if news and given.elsewhere:
        text = wording.naming_checkout(call.place.checkout_path) + text
    to_say = _ToSay(news, due, text, inherited, new_rules)
    if not (facts or heard or text or inherited):
        raise NothingToRecord  # Another hook was quicker.
    facts = [*_beginning(call, given.parent()), *facts]
    if not text:
        return Decision(facts, body=body, rows=heard, result=to_say)
    own = sessions.open_ticket_of(state, session)
    parents = sessions.open_ticket_of(state, given.parent())
    likely = None if own else parents or sessions.likely_ticket(state, call.place.checkout)
    facts.append(SessionAddressed(session, call.place.checkout, likely.id if likely else None))
    body["tokens"] = wording.tokens(text)
    return Decision(facts, ticket=own.id if own else None, body=body, rows=heard, result=to_say)


def _present(call: Call[_Chosen], args: InWorkspace, decision: Decision[_ToSay]) -> View:
    news, due = decision.result.news, decision.result.due
    to_user = "\n".join(_for_the_user(call, decision.result))
    said = {"message": decision.result.text, "to_user": to_user}
    search = Results(as_of=call.observed.as_of) if news else None
    shown = [*decision.result.inherited, *due.corrections, *(each.item for each in news)]
    return View(said, shown, search=search)


def _for_the_user(call: Call[_Chosen], said: _ToSay) -> Iterator[str]:
    for id_ in said.new_rules:
        yield hearing.saved_notice(call.state, items.need(call.state, "learning", id_))
    if said.new_rules and call.actor.is_on_a_shared_log:
        yield leaving.RAW_LOG_IS_READABLE
    if said.news and call.observed.given.event == "session-start" and call.observed.left_out:
        yield standing.over_budget(call.observed.left_out)
