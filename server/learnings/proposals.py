"""What a model proposes to save from conversations. It is untrusted, so each entry is checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rules import is_rule, quotes
from projections.state import State
from server import ids
from server.callers.workspace import Workspace
from server.learnings import likeness, lookup, rules


class Typed(NamedTuple):
    """Words that were found in a message of the user's."""

    text: str
    session: str
    """Its digest."""
    at: str


@dataclass(frozen=True)
class Proposal:
    text: str
    rule: bool
    quotes: Sequence[Typed]
    files: Sequence[str] = ()
    supersedes: Mapping[str, str] = field(default_factory=dict)
    """By id, their texts."""
    again: str = ""
    """The id of the learning that says this already."""
    edited: bool = False
    """The text is the user's own."""


class Dropped(Exception):
    """The message says why, in a few words that follow a count."""


def checked(state: State, place: Workspace, given: Proposal) -> Proposal:
    """As it would be saved, with whole ids. Raises `Dropped`."""
    text, said = given.text, given.quotes
    older = [_live(state, place, each) for each in given.supersedes]
    same = _live(state, place, given.again) if given.again else _with_text(state, place, text)
    if same and _is_out_of_reach(state, place, same):
        raise Dropped("about a pin or a global learning")
    if same and (is_rule(state, same) or not (given.rule and text)):
        return Proposal(learnings.text(state, same), is_rule(state, same), said, again=same.id)
    older += [same] if same else []  # Said again, it has turned out to be a rule.
    if not text:
        raise Dropped("not in the form that was asked for")
    if given.rule and not given.edited and rules.grants_permission(text):
        raise Dropped("granting a permission")
    rule = given.rule and (given.edited or any(rules.share_a_word(text, e.text) for e in said))
    for each in older:
        if _is_out_of_reach(state, place, each):
            raise Dropped("about a pin or a global learning")
        if is_rule(state, each) and not rule:
            raise Dropped("replacing a rule with what is not one")
        if each != same and _last_said(state, each) > max(quote.at for quote in said):
            raise Dropped("older than what it would replace")
    if not given.edited and any(_repeats(state, given, each) for each in declined(state, place)):
        raise Dropped("skipped or forgotten before")
    replaced = {each.id: learnings.text(state, each) for each in older}
    return replace(given, rule=rule, supersedes=replaced, again="")


def declined(state: State, place: Workspace) -> list[Item]:
    """The learnings that were skipped, forgotten or reverted, newest first."""
    hidden = (e for e in learnings.every(state, place.projects, hidden=True) if not e.live)
    return [each for each in hidden if learnings.status(state, each) != "superseded"]


def _repeats(state: State, given: Proposal, declined: Item) -> bool:
    if likeness.are_similar(given.text, learnings.text(state, declined)):
        return True
    theirs = {each.text.casefold() for each in quotes(state, declined)}
    return all(each.text.casefold() in theirs for each in given.quotes)


def _live(state: State, place: Workspace, id_: str) -> Item:
    found = ids.find_live(state, id_, "learning")
    if found is None or found.scope not in place.projects:
        raise Dropped("naming a learning that is not there")
    return found


def _with_text(state: State, place: Workspace, text: str) -> Item | None:
    if rule := rules.with_text(state, place.projects, text):
        return rule
    first = learnings.same_learning(state, text)
    twins = (items.at(state, n) for n in learnings.with_its_text(state, first)) if first else ()
    return next((each for each in twins if each.live and each.scope in place.projects), None)


def _is_out_of_reach(state: State, place: Workspace, learning: Item) -> bool:
    owners = lookup.is_owners(state, learning) and not lookup.is_replaceable_rule(state, learning)
    return bool(owners or lookup.pin_below(state, learning)) or learning.scope not in place.linked


def _last_said(state: State, learning: Item) -> str:
    """A person's own wording is newer than the quotes that it inherits."""
    said = [] if learnings.marks_of(state, learning).person else quotes(state, learning)
    return said[-1].at if said else learning.ts
