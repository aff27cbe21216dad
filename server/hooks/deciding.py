"""A hook's steps under the lock: what it establishes, and what it says."""

from collections.abc import Iterator
from dataclasses import dataclass

from journal.facts import Fact
from journal.facts.agent_sessions import (
    SessionAddressed,
    SessionBegan,
    SessionHolds,
)
from journal.facts.rules import RuleHeard
from projections import items
from projections.items import Item
from projections.search.results import Results
from projections.shown import sessions
from server.hooks import observing, recording, wording
from server.hooks.kept_edits import KeptEdit
from server.hooks.observing import Chosen
from server.hooks.wording import Note
from server.learnings import hearing, standing
from server.pipeline.call import Call, Decision, NothingToRecord, View
from server.pipeline.notices import Notices
from server.pipeline.ticketing import InWorkspace
from server.policy import leaving


@dataclass(frozen=True)
class _ToSay:
    news: list[Note]
    due: Notices
    text: str
    inherited: list[Item]
    new_rules: list[str]
    """The ids of the rules that it has just made of the user's words."""
    waiting: list[str]
    """The user's sentences that it has found, and left for them to keep."""


def decide(call: Call[Chosen], args: InWorkspace) -> Decision[_ToSay]:
    """Check what was chosen against the present state, since two hooks may run at once."""
    state, session, chosen = call.state, call.client.actor, call.observed
    given = chosen.given
    due = observing.notices_due(call.visible, session, given, chosen.inherited)
    inherited = _newly_inherited(call)
    news = observing.news_in(chosen, state, session)
    news = [note for note in news if note.item not in due.corrections]
    heard = list(hearing.rows(call, chosen.typed, given.parent() or session))
    new_rules = [fact.id for row in heard for fact in row.facts if isinstance(fact, RuleHeard)]
    facts = [*observing.session_facts(state, session, given), *due.facts]
    if new_rules:
        facts.append(SessionHolds(session, tuple(new_rules)))
    body: dict[str, object] = {}
    worked = recording.of_edit(state, given.kept_edit) if given.kept_edit else chosen.worked
    if worked:
        facts.append(worked.fact(call.place))
        body |= worked.body
    text = wording.text(given.event, news, due.texts)
    if news and given.elsewhere:
        text = wording.naming_checkout(call.place.checkout_path) + text
    if not (facts or heard or text or inherited):
        raise NothingToRecord  # Another hook was quicker.
    facts = [*_beginning(call, given.parent()), *facts]
    waiting = [found.sentence for found in chosen.typed if found.waits and heard]
    to_say = _ToSay(news, due, text, inherited, new_rules, waiting)
    if not text:
        return Decision(facts, body=body, rows=heard, result=to_say)
    own = sessions.open_ticket_of(state, session)
    facts.append(SessionAddressed(session, call.place.checkout, None if own else _likely(call)))
    body["tokens"] = wording.tokens(text)
    return Decision(facts, ticket=own.id if own else None, body=body, rows=heard, result=to_say)


def _newly_inherited(call: Call[Chosen]) -> list[Item]:
    """What the session has without a hook's saying so, and the log does not know that it has."""
    inherited = [learning for learning in call.observed.inherited if learning.live]
    if not inherited or call.observed.given.reset:
        return inherited
    held = sessions.in_context(call.state, call.client.actor)
    return [learning for learning in inherited if learning.n not in held]


def _likely(call: Call[Chosen]) -> str | None:
    """The ticket that a session with none of its own probably works under."""
    parents = sessions.open_ticket_of(call.state, call.observed.given.parent())
    ticket = parents or sessions.likely_ticket(call.state, call.place.checkout)
    return ticket.id if ticket else None


def decide_late_edit(call: Call[KeptEdit], args: InWorkspace) -> Decision:
    """Record an edit that its own hook could not."""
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


def present(call: Call[Chosen], args: InWorkspace, decision: Decision[_ToSay]) -> View:
    to_say = decision.result
    payload = {"message": to_say.text, "to_user": "\n".join(_for_the_user(call, to_say))}
    search = Results(as_of=call.observed.as_of) if to_say.news else None
    shown = [*to_say.inherited, *to_say.due.corrections, *(note.item for note in to_say.news)]
    return View(payload, shown, search=search)


def _for_the_user(call: Call[Chosen], to_say: _ToSay) -> Iterator[str]:
    for id_ in to_say.new_rules:
        yield hearing.saved_notice(call.state, items.need(call.state, "learning", id_))
    yield from map(hearing.waiting_notice, dict.fromkeys(to_say.waiting))
    if to_say.new_rules and call.actor.is_on_a_shared_log:
        yield leaving.RAW_LOG_IS_READABLE
    if to_say.news and call.observed.given.event == "session-start" and call.observed.left_out:
        yield standing.over_budget(call.observed.left_out)
