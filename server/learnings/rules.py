"""Telling whether two texts are the same rule, and what it takes to make a learning one."""

from collections.abc import Iterable

from journal.facts import Fact
from journal.facts.learnings import LearningMadePrivate, LearningSetAside
from journal.facts.rules import RuleAccepted
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from server.policy.changing import Actor

SHORTEST_QUOTE = 10
"""In bytes. Anyone can guess that the user typed "yes"."""


def with_text(visible: Visible, text: str) -> Item | None:
    """The reader's rule that says this, or that an agent once worded so.

    Only case and a last full stop may differ, as another word may be another rule.
    """
    state, words = visible.state, _words(text)
    for rule in visible.rules():
        wordings = filter(None, [rule, rules.agents_wording(state, rule)])
        if any(_words(learnings.text(state, each)) == words for each in wordings):
            return rule
    return None


def _words(text: str) -> list[str]:
    return text.casefold().rstrip(" .!\n").split()


def share_a_word(text: str, quote: str) -> bool:
    """Whether the two have a word in common, stop words aside."""
    from projections.search.text import terms

    def content_of(given: str) -> set[str]:
        return {word.term for word in terms.words(given) if not word.stop}

    return not content_of(text).isdisjoint(content_of(quote))


def showing(visible: Visible, ids: Iterable[str]) -> list[Item]:
    """Those of these learnings that still show."""
    return [each for each in map(visible.find, ids) if each and visible.shows(each)]


def kept(actor: Actor, learning: Item, *, as_a_rule: bool, alongside: bool = False) -> list[Fact]:
    """The facts for a stored learning that its owner vouches for.

    It replaces what it was proposed to, unless `alongside`. A new rule is private until shared.
    """
    state, project = actor.state, learning.scope or ""
    proposed = [] if alongside else showing(actor.visible, rules.would_replace(state, learning))
    older = [each for each in proposed if not learnings.marks_of(state, each).pinned]
    if not as_a_rule:
        return [LearningSetAside(each.id, by=learning.id) for each in older]
    if actor.visible.is_own_rule(learning) and not older:
        return []
    aside = [each for each in older if actor.leaves_it_to_others(each, project, privately=True)]
    facts: list[Fact] = [RuleAccepted(learning.id, tuple(e.id for e in older if e not in aside))]
    facts += [LearningSetAside(each.id, by=learning.id) for each in aside]
    marks = learnings.marks_of(state, learning)
    return facts if marks.private or marks.shared else [*facts, LearningMadePrivate(learning.id)]
