"""A hook as a call: it chooses without the lock, and takes it only if there is news.

What cannot be journalled is not shown.
"""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from journal.errors import JournalError
from journal.facts import Fact
from journal.facts.agent_sessions import (
    SessionAddressed,
    SessionBegan,
    SessionHolds,
    SessionReset,
    SessionTied,
)
from journal.facts.evidence import WithdrawalTold
from journal.facts.rules import RuleAccepted
from journal.store import Store
from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rules import Proposal
from projections.search.results import Results
from projections.shown import sessions, withdrawals
from projections.state import State
from projections.systems import cycle
from server import ids, notices
from server.call import Call, Client, Command, Decision, Look, NothingToRecord, View
from server.callers import identity
from server.hooks import choosing, wording
from server.hooks.input import HookInput
from server.hooks.wording import Note, Section
from server.hooks.work import Recording, Worked
from server.learnings import pins, rules
from server.notices import Notices
from server.pipeline import Pipeline, Settings
from server.request import admit
from server.ticketing import InWorkspace

_LOCK_SECONDS = 1.0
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
    typed: list[Proposal]
    """The proposed rules whose quotes are in the session's transcript."""
    worked: Worked | None = None


@dataclass(frozen=True)
class _ToSay:
    news: list[Note]
    due: Notices
    text: str


class Said(NamedTuple):
    to_agent: str = ""
    to_user: str = ""


def notes(store: Store, given: HookInput, on_deciding: Callable[[], None] = lambda: None) -> Said:
    """What to show, which may be nothing. Raises `JournalError`.

    After `on_deciding`, the text may be on record as shown.
    """
    if not store.log.exists():
        return Said()
    recording = Recording(store, given)
    observe = partial(_observe, recording)
    command = Command(f"hook {given.event}", InWorkspace, _decide, _present, observe)
    client = Client(f"{given.client} hook", given.session())
    settings = Settings(lock_seconds=_LOCK_SECONDS, on_locked=on_deciding)
    with closing(Pipeline(store, settings)) as pipeline:
        where = {"workspace_path": given.workspace_path}
        request = admit(client, command, where, pipeline.screening())
        reply = pipeline.run(client, replace(request, input=given, quick=True))
    said = reply.or_raise(JournalError)
    recording.finish()
    return Said(said["message"], said.get("to_user", ""))


def rehearse(store: Store, given: HookInput) -> None:
    """Choose as `notes` does, on a snapshot, so that nothing is recorded. Raises `JournalError`."""
    from projections.snapshot import Snapshot, answer

    def choose(view: Snapshot) -> None:
        place = identity.on(store).locate(given.workspace_path, view.state, quick=True)
        look = Look(view.state, Client(), place, store, view.searcher, input=given)
        with suppress(NothingToRecord):
            _observe(None, look, InWorkspace(workspace_path=given.workspace_path))

    answer(store, choose)


def _observe(recording: Recording | None, look: Look, args: InWorkspace) -> _Chosen:
    state, given, session = look.state, look.input, look.client.actor
    due = _notices(state, session, given)
    chosen = _Chosen(given, _chosen_notes(look, due.texts), state.tip().seq, _typed_rules(look))
    speaks = due.texts or _news(state, session, chosen)
    # Last, so that looking at git takes only the time that the notes have left.
    goes_on = given.event == "stop" and bool(speaks)
    worked = recording.observe(look, turn_goes_on=goes_on) if recording else None
    if not (speaks or worked or due.facts or chosen.typed or _changes(state, session, given)):
        raise NothingToRecord
    return replace(chosen, worked=worked)


def _chosen_notes(look: Look, notices: Sequence[str]) -> list[Note]:
    state, given, session = look.state, look.input, look.client.actor
    if given.event not in _CHOOSERS or given.quiet:
        return []
    first, sections = [], _CHOOSERS[given.event](look)
    in_turn = given.event in ("prompt", "tool")
    missed = in_turn and given.session_id and not sessions.was_briefed(state, session)
    if missed or given.event in wording.BRIEFINGS:
        scopes = look.place.projects
        briefed = rules.for_briefing(state, scopes)
        first = wording.of_the_user(look, pins.of(state, scopes), briefed, notices)
    # What the session has had takes no room from what it has not. A briefing is always the same.
    had = {each.item.n for each in first}
    had |= sessions.in_context(state, session) if in_turn else set()
    left = [Section(title, [e for e in found if e.n not in had]) for title, found in sections]
    return [*first, *wording.fitted(look, left, first, notices)]


def _typed_rules(look: Look) -> list[Proposal]:
    """Looked for as `remember` returns, and again at the turn's end, since a transcript can lag."""
    given = look.input
    if not (given.was_typed and given.session_id and (given.learnings or given.event == "stop")):
        return []
    return rules.found_typed(look.state, look.place.projects, given.was_typed)


def _notices(state: State, session: str, given: HookInput) -> Notices:
    """Of withdrawn learnings. A stop would cost a turn, and the other two show nothing."""
    if given.event in ("stop", "compact", "session-end"):
        return Notices()
    audience = withdrawals.of_session(state, session)
    owed = withdrawals.owed(state, audience) if given.superseded else []
    if own := tuple(each.id for each in owed if each.id in given.superseded):
        # It has just withdrawn these itself. Any others come with the next hook.
        return Notices(facts=(WithdrawalTold(own, (session,)),))
    return notices.for_session(state, session)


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
    return [each for each in notes if held.isdisjoint(_with_its_text(state, each.item))]


def _was_reminded(state: State, given: HookInput, ticket: Item) -> bool:
    """A client that names no session would be held up at every turn, so it is taken for any."""
    reminded = choosing.reminded(state, ticket)
    return given.session() in reminded if given.session_id else bool(reminded)


def _with_its_text(state: State, item: Item) -> list[int]:
    return learnings.with_its_text(state, item) if item.kind == "learning" else [item.n]


def _stands(state: State, item: Item) -> bool:
    if item.kind == "ticket":
        return cycle.need_ticket(state, item.id).is_open
    return bool(items.at(state, item.n).live)


def _decide(call: Call[_Chosen], args: InWorkspace) -> Decision[_ToSay]:
    """All is worked out again, because a client may run two hooks at once."""
    state, session, given = call.state, call.client.actor, call.observed.given
    due = _notices(state, session, given)
    news = [n for n in _news(state, session, call.observed) if n.item not in due.corrections]
    typed = rules.verified(state, call.observed.typed, given.parent() or session)
    facts = [*_changes(state, session, given), *due.facts, *typed]
    body: dict[str, object] = {}
    if worked := call.observed.worked:
        facts.append(worked.fact(call.place))
        body |= worked.body
    to_say = _ToSay(news, due, wording.text(given.event, news, due.texts))
    if not (facts or to_say.text):
        raise NothingToRecord  # Another hook was quicker.
    if sessions.first_seq(state, session) is None:
        facts.insert(0, SessionBegan(session, call.place.project, given.parent() or None))
    if not to_say.text:
        return Decision(facts, body=body, result=to_say)
    own = sessions.open_ticket_of(state, session)
    parents = sessions.open_ticket_of(state, given.parent())
    likely = None if own else parents or sessions.likely_ticket(state, call.place.checkout)
    facts.append(SessionAddressed(session, call.place.checkout, likely.id if likely else None))
    body["tokens"] = wording.tokens(to_say.text)
    return Decision(facts, ticket=own.id if own else None, body=body, result=to_say)


def _present(call: Call[_Chosen], args: InWorkspace, decision: Decision[_ToSay]) -> View:
    news, due = decision.result.news, decision.result.due
    saved = (items.need(call.state, "learning", each.id) for each in decision.all(RuleAccepted))
    to_user = "\n".join(rules.saved_notice(call.state, each) for each in saved)
    said = {"message": decision.result.text, "to_user": to_user}
    search = Results(as_of=call.observed.as_of) if news else None
    return View(said, [*due.corrections, *(each.item for each in news)], search=search)
