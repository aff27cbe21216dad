"""How a rule that an agent proposes comes to count.

A page or a file that an agent reads must not be able to plant a rule, nor may the agent word one.
So a hook looks for the proposal's quote in what the user typed, and their own whole sentence
becomes the rule. It hides no other rule. Whatever is in doubt waits for the owner.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from journal import limits
from journal.facts import Fact
from journal.facts.learnings import LearningSetAside
from journal.facts.rules import LearningQuoted, RuleHeard
from journal.line import short_id
from projections.items import Item
from projections.learnings import learnings
from projections.learnings import rules as stored_rules
from projections.learnings.rules import Proposal
from projections.learnings.visible import Visible
from projections.state import State
from server.learnings import rules, writing
from server.pipeline.call import Call, Row
from server.secrets import secrets
from server.text.quoting import quoted

_PROPOSALS_CHECKED = 5
_CHECKED_FOR = timedelta(hours=6)
_TOLD_CHARACTERS = 200


class Heard(NamedTuple):
    proposal: Proposal
    sentence: str
    """The user's."""
    waits: bool = False
    """Whether only its owner can make it a rule."""


def found_typed(visible: Visible, typed: Callable[[], Iterable[str]]) -> list[Heard]:
    """The recent proposals that the user's own words bear out. `typed` gives their messages."""
    state = visible.state
    recent = [
        proposal
        for proposal in visible.proposals()[:_PROPOSALS_CHECKED]
        if _is_recent(state, proposal)
    ]
    if not recent:
        return []
    messages = list(typed())
    return [heard for proposal in recent if (heard := _borne_out(visible, proposal, messages))]


def _is_recent(state: State, proposal: Proposal) -> bool:
    made = datetime.fromisoformat(state.event(proposal.seq).head.ts)
    return datetime.fromisoformat(state.now()) - made < _CHECKED_FOR


def _borne_out(visible: Visible, proposal: Proposal, messages: list[str]) -> Heard | None:
    from server.learnings import sentences  # Slow to load, and few hooks get here.
    from server.policy import risky_acts

    state = visible.state
    quote, wording = state.text(proposal.seq, "quote"), learnings.text(state, proposal.learning)
    if len(quote.strip().encode()) < rules.SHORTEST_QUOTE:
        return None
    typed = next(filter(None, (sentences.around(quote, message) for message in messages)), "")
    if not (len(typed) <= limits.QUOTE_CHARACTERS and rules.share_a_word(wording, typed)):
        return None
    sentence = secrets.mask(typed)[0]
    if stored_rules.is_rule(state, proposal.learning):
        is_said_again = sentences.denies(sentence) == sentences.denies(wording)
        return Heard(proposal, sentence) if is_said_again else None
    if not sentences.can_be_a_rule(sentence):
        return None
    if rules.with_text(visible, sentence):
        return Heard(proposal, sentence)
    may_permit_something = risky_acts.verdict(typed) != "harmless"
    return Heard(proposal, sentence, may_permit_something or _was_withdrawn(visible, sentence))


def _was_withdrawn(visible: Visible, sentence: str) -> bool:
    """Whether the user has had this rule before. No agent may bring it back."""
    state, words = visible.state, rules.words_of(sentence)
    return any(
        rule in visible and rules.words_of(learnings.text(state, rule)) == words
        for rule in stored_rules.ever_accepted(state, visible.users or ())
    )


def rows(call: Call, found: Iterable[Heard], session: str) -> Iterator[Row]:
    """The events for those of `found_typed` that no other hook has recorded meanwhile."""
    visible, new_rules = call.visible, dict[str, str]()
    still_open = visible.proposals() if found else []
    for proposal, sentence, waits in found:
        if proposal not in still_open:
            continue
        body: dict[str, object] = {**call.place.in_body, "client": call.client.name}
        body["quotes"] = [sentence]
        wording, facts = proposal.learning, list[Fact]()
        if visible.is_own_rule(wording):
            rule_id = wording.id
        elif same := rules.with_text(visible, sentence):
            rule_id = same.id
            facts = [_another_wording(rule_id, wording)]
        elif waits:
            rule_id = wording.id
        elif sentence in new_rules:
            rule_id = new_rules[sentence]
            facts = [_another_wording(rule_id, wording)]
        else:
            rule_id = new_rules[sentence] = str(call.new_uuid())
            facts = _new_rule(call, rule_id, sentence, wording)
            body |= {"args": {"learning": sentence}, "files": learnings.files(call.state, wording)}
        yield Row([*facts, LearningQuoted(rule_id, session, proposal.seq)], body)


def _another_wording(rule_id: str, wording: Item) -> Fact:
    """A second proposal for a sentence that is a rule already has nothing to wait for."""
    return LearningSetAside(wording.id, by=rule_id)


def _new_rule(call: Call, id_: str, sentence: str, wording: Item) -> list[Fact]:
    """It replaces the notes that the agent named, and stands after the rules that it named."""
    actor, project = call.actor, wording.scope or ""
    named = rules.showing(actor.visible, stored_rules.would_replace(call.state, wording))
    notes = [older.id for older in named if not actor.why_not_replace(older, project)]
    earlier_rules = tuple(older.id for older in named if actor.visible.is_own_rule(older))
    new = writing.New(id_, sentence, project, [wording.id, *notes], rule=True)
    return [*writing.facts(actor, new), RuleHeard(id_, wording.id, earlier_rules)]


def saved_notice(state: State, rule: Item) -> str:
    """What the user is told."""
    said = quoted(learnings.text(state, rule), _TOLD_CHARACTERS)
    notice = (
        f"Saved as your rule: {said} To forget it: journal learnings forget {short_id(rule.id)}"
    )
    if earlier := stored_rules.would_replace(state, rule):
        listed = ", ".join(short_id(id_) for id_ in earlier)
        notice += (
            f"\nYour earlier rule {listed} stays too. To settle that: journal learnings review"
        )
    return notice


def waiting_notice(sentence: str) -> str:
    """What the user is told of a rule that they stated, and that does not count yet."""
    said = quoted(sentence, _TOLD_CHARACTERS)
    return f"Not your rule until you keep it: {said} To do so: journal learnings review"
