"""A reflection's votes on the learnings that its ticket was shown. Outcomes count for nothing."""

from collections.abc import Sequence

from journal.facts.evidence import LearningVoted, Vote
from projections.items import Item
from projections.learnings import learnings
from projections.shown import seen
from server.learnings import lookup
from server.pipeline.call import Call, Decision
from server.refusal import Refusal
from server.text.quoting import quoted

_NAMED = 5


def cast(call: Call, ticket: str, helped: Sequence[str], misled: Sequence[str]) -> Decision:
    """The facts for a reflection's votes, and a note on those that cannot count."""
    if not (helped or misled):
        return Decision()
    shown = {showing.n for showing in seen.by_ticket(call.state, ticket)}
    given: dict[Vote, Sequence[str]] = {"helped": helped, "misled": misled}
    votes: dict[str, set[Vote]] = {}
    ignored: dict[str, str] = {}
    for vote, ids in given.items():
        for id_ in filter(None, map(str.strip, ids)):
            found = _eligible(call, id_, ticket, shown)
            if isinstance(found, str):
                ignored[id_] = found
            else:
                votes.setdefault(found.id, set()).add(vote)
    ignored |= {id_: "it is in both lists" for id_, said in votes.items() if len(said) > 1}
    facts = [LearningVoted(id_, min(said)) for id_, said in votes.items() if len(said) == 1]
    named = [f"{quoted(id_, 40)} ({why})" for id_, why in list(ignored.items())[:_NAMED]]
    more = f", and {len(ignored) - _NAMED} more" if len(ignored) > _NAMED else ""
    return Decision(facts, [f"Votes ignored: {', '.join(named)}{more}."] if named else [])


def _eligible(call: Call, id_: str, ticket: str, shown: set[int]) -> Item | str:
    """The learning, or why this ticket has no vote on it."""
    try:
        learning = lookup.find(call.visible, id_)
    except Refusal:
        return "it names several learnings"
    if learning is None:
        return "there is no such learning"
    if learning.ticket == ticket:
        return "this ticket wrote it"
    if shown.isdisjoint(learnings.with_its_text(call.state, learning)):
        return "this ticket was not shown it"
    return learning
