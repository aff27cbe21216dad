"""A hook as a call: it chooses without the lock, and takes it only if there is news.

What cannot be journalled is not shown.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from journal.errors import JournalError
from journal.facts import Fact
from journal.facts.agent_sessions import SessionAddressed, SessionHolds, SessionReset, SessionTied
from journal.facts.evidence import WithdrawalTold
from journal.store import Store
from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.search.results import Results
from projections.shown import sessions, withdrawals
from projections.state import State
from projections.systems import cycle
from server import ids, notices
from server.call import Call, Client, Command, Decision, Look, NothingToRecord, View
from server.callers import identity
from server.hooks import choosing, wording
from server.hooks.input import HookInput
from server.hooks.wording import Note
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


@dataclass(frozen=True)
class _ToSay:
    news: list[Note]
    due: Notices


def notes(store: Store, given: HookInput, on_deciding: Callable[[], None] = lambda: None) -> str:
    """The text to show, which may be none. Raises `JournalError`.

    After `on_deciding`, the text may be on record as shown.
    """
    if not store.log.exists():
        return ""
    command = Command(f"hook {given.event}", InWorkspace, _decide, _present, _observe)
    client = Client(f"{given.client} hook", given.session())
    settings = Settings(lock_seconds=_LOCK_SECONDS, on_locked=on_deciding)
    with closing(Pipeline(store, settings)) as pipeline:
        where = {"workspace_path": given.workspace_path}
        request = admit(client, command, where, pipeline.screening())
        reply = pipeline.run(client, replace(request, input=given, quick=True))
    return str(reply.or_raise(JournalError)["message"])


def rehearse(store: Store, given: HookInput) -> None:
    """Choose as `notes` does, on a snapshot, so that nothing is recorded. Raises `JournalError`."""
    from projections.snapshot import Snapshot, answer

    def choose(view: Snapshot) -> None:
        place = identity.on(store).locate(given.workspace_path, view.state, quick=True)
        look = Look(view.state, Client(), place, store, view.searcher, input=given)
        with suppress(NothingToRecord):
            _observe(look, InWorkspace(workspace_path=given.workspace_path))

    answer(store, choose)


def _observe(look: Look, args: InWorkspace) -> _Chosen:
    state, given, session = look.state, look.input, look.client.actor
    choose = _CHOOSERS.get(given.event)
    due = _notices(state, session, given)
    notes = wording.fitted(look, choose(look), due.texts) if choose else []
    chosen = _Chosen(given, notes, state.tip().seq)
    if not (due.facts or _news(state, session, chosen) or _changes(state, session, given)):
        raise NothingToRecord
    return chosen


def _notices(state: State, session: str, given: HookInput) -> Notices:
    """Of withdrawn learnings. A stop would cost a turn, and a compaction shows nothing."""
    if given.event in ("stop", "compact"):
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
    facts, to_say = [*_changes(state, session, given), *due.facts], _ToSay(news, due)
    if not (facts or news):
        raise NothingToRecord  # Another hook was quicker.
    if not (news or due.texts):
        return Decision(facts, result=to_say)
    own = sessions.open_ticket_of(state, session)
    parents = sessions.open_ticket_of(state, given.parent())
    likely = None if own else parents or sessions.likely_ticket(state, call.place.checkout)
    facts.append(SessionAddressed(session, call.place.checkout, likely.id if likely else None))
    return Decision(facts, ticket=own.id if own else None, result=to_say)


def _present(call: Call[_Chosen], args: InWorkspace, decision: Decision[_ToSay]) -> View:
    news, due = decision.result.news, decision.result.due
    text = wording.text(call.observed.given.event, news, due.texts)
    search = Results(as_of=call.observed.as_of) if news else None
    return View(text, [*due.corrections, *(each.item for each in news)], search=search)
