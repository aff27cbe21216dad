"""Telling whether two texts are the same rule, and what it takes to make a learning one."""

from collections.abc import Iterable

from journal.facts import Fact
from journal.facts.learnings import LearningMadePrivate, LearningSetAside
from journal.facts.rules import RuleAccepted
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from server.policy.changing import Actor

_SHORTEST_ROOT = 4
SHORTEST_QUOTE = 10
"""In bytes. Anyone can guess that the user typed "yes"."""


def with_text(visible: Visible, text: str) -> Item | None:
    """The reader's rule that says this, or that an agent once worded so.

    Only case and a last full stop may differ, as another word may be another rule.
    """
    state, words = visible.state, words_of(text)
    for rule in visible.rules():
        wordings = filter(None, [rule, rules.agents_wording(state, rule)])
        if any(words_of(learnings.text(state, wording)) == words for wording in wordings):
            return rule
    return None


def words_of(text: str) -> tuple[str, ...]:
    """What two texts have in common if they are the same rule."""
    return tuple(text.casefold().rstrip(" .!\n").split())


def copies_of(visible: Visible, rule: Item) -> list[Item]:
    """The reader's other rules with its words and its reach, as after saying it on two machines.

    Sessions are told one of them, so a change to that one is meant for all.
    """
    state = visible.state

    def is_unpinned(learning: Item) -> bool:
        return not learnings.marks_of(state, learning).pinned

    if not (visible.is_own_rule(rule) and visible.shows(rule) and is_unpinned(rule)):
        return []
    words = words_of(learnings.text(state, rule))
    return [
        other
        for other in visible.pins_and_rules()
        if other != rule and other.scope == rule.scope and is_unpinned(other)
        if words_of(learnings.text(state, other)) == words
    ]


def in_other_projects(visible: Visible, text: str) -> list[Item]:
    """The reader's rules that say this, in projects that they do not see from here."""
    words, everywhere = words_of(text), visible.in_projects(None)
    same = (
        rule
        for rule in everywhere.rules()
        if words_of(learnings.text(visible.state, rule)) == words
    )
    return [rule for rule in same if rule not in visible]


def share_a_word(text: str, quote: str) -> bool:
    """Whether the two have a word in common, stop words aside.

    A stem that begins another counts too, since "linting" stems to "lint" and "linter" to itself.
    """
    from projections.search.text import terms

    def content_of(given: str) -> set[str]:
        return {word.term for word in terms.words(given) if not word.stop}

    def are_alike(one: str, other: str) -> bool:
        shorter, longer = sorted((one, other), key=len)
        return one == other or (len(shorter) >= _SHORTEST_ROOT and longer.startswith(shorter))

    quoted_words = content_of(quote)
    return any(are_alike(one, other) for one in content_of(text) for other in quoted_words)


def showing(visible: Visible, ids: Iterable[str]) -> list[Item]:
    """Those of these learnings that still show."""
    return [learning for learning in map(visible.find, ids) if learning and visible.shows(learning)]


def kept(actor: Actor, learning: Item, *, as_a_rule: bool, alongside: bool = False) -> list[Fact]:
    """The facts for a stored learning that its owner vouches for.

    It replaces what it was proposed to, unless `alongside`. A new rule is private until shared.
    """
    state, project = actor.state, learning.scope or ""
    proposed = [] if alongside else showing(actor.visible, rules.would_replace(state, learning))
    older = [named for named in proposed if not learnings.marks_of(state, named).pinned]
    if not as_a_rule:
        return [LearningSetAside(replaced.id, by=learning.id) for replaced in older]
    if actor.visible.is_own_rule(learning) and not older:
        return []
    aside = [
        replaced
        for replaced in older
        if actor.leaves_it_to_others(replaced, project, privately=True)
    ]
    facts: list[Fact] = [
        RuleAccepted(learning.id, tuple(replaced.id for replaced in older if replaced not in aside))
    ]
    facts += [LearningSetAside(replaced.id, by=learning.id) for replaced in aside]
    marks = learnings.marks_of(state, learning)
    return facts if marks.private or marks.shared else [*facts, LearningMadePrivate(learning.id)]
