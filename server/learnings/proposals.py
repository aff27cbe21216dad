"""What a model proposes to save from conversations. It is untrusted, so each entry is checked."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from projections.items import Item
from projections.learnings import learnings, privacy, readings
from projections.learnings.visible import Visible
from server.learnings import likeness, rules, skipping
from server.pipeline import ids
from server.policy import risky_acts
from server.policy.changing import Actor

WHY_IT_WAITS = "may let an agent push, merge, deploy, release or delete, or go against your words"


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
    permits: bool | None = None
    """The model's word on whether it tells or lets an agent push, merge, deploy or delete."""
    read: bool = False
    """The owner has read it, and kept it."""
    demoted: bool = False
    """The model called it a rule, but it has no word in common with the quotes."""
    may_turn_words_round: bool = False
    """The model's quote left out a denial, and its text has none."""
    may_hold_everywhere: bool = False
    """The model thinks so, or the user has the same rule in another project."""

    @property
    def waits(self) -> bool:
        """Whether no agent may be shown it before its owner has kept it."""
        if self.read or self.again:
            return False
        forbade = any(map(risky_acts.forbids_an_act, self.supersedes.values()))
        if self.may_turn_words_round or (forbade and not risky_acts.forbids_an_act(self.text)):
            return True
        verdict = risky_acts.verdict(self.text)
        if verdict == "unsure":
            return self.permits is not False
        return verdict == "grants" or bool(self.permits)


class Dropped(Exception):
    """The message says why, in a few words that follow a count."""


def checked(actor: Actor, given: Proposal) -> Proposal:
    """The proposal as it would be saved, with whole ids. Raises `Dropped`."""
    state, visible, text, said = actor.state, actor.visible, given.text, given.quotes
    older = [_showing(visible, id_) for id_ in given.supersedes]
    same = _showing(visible, given.again) if given.again else _with_text(visible, text)
    if same and learnings.marks_of(state, same).pinned:
        raise Dropped("about a pin or a global learning")
    if same and not visible.shows(same):
        older.append(same)  # It waits, and this takes its place.
        same = None
    if same and (visible.is_own_rule(same) or not (given.rule and text)):
        return Proposal(learnings.text(state, same), visible.is_own_rule(same), said, again=same.id)
    if same and not actor.why_not_replace(same, actor.place.project):
        older.append(same)  # Said again, it has turned out to be a rule.
    if not text:
        raise Dropped("not in the form that was asked for")
    in_their_words = any(rules.share_a_word(text, quote.text) for quote in said)
    rule = given.rule and (given.edited or in_their_words)
    for learning in older:
        if actor.why_not_replace(learning, actor.place.project):
            raise Dropped("about a pin or a global learning")
        if visible.is_own_rule(learning) and not rule:
            raise Dropped("replacing a rule with what is not one")
        is_another = learning != same and visible.shows(learning)
        if is_another and _last_said(visible, learning) > max(quote.at for quote in said):
            raise Dropped("older than what it would replace")
    if not given.edited and _was_declined(visible, given):
        raise Dropped("skipped or forgotten before")
    replaced = {learning.id: learnings.text(state, learning) for learning in older}
    demoted = given.demoted or (given.rule and not rule)
    is_a_habit = rule and (given.may_hold_everywhere or rules.in_other_projects(visible, text))
    return replace(
        given,
        rule=rule,
        supersedes=replaced,
        again="",
        demoted=demoted,
        may_hold_everywhere=bool(is_a_habit),
    )


def without_words(proposal: Proposal, words: Collection[str]) -> Proposal:
    """The proposal with "…" for these words in its quotes, and without the files that have one."""
    if not words:
        return proposal
    longest_first = sorted(words, key=len, reverse=True)
    any_word = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)
    quotes = [quote._replace(text=any_word.sub("…", quote.text)) for quote in proposal.quotes]
    files = [file for file in proposal.files if not any_word.search(file)]
    return replace(proposal, quotes=quotes, files=files)


def as_skipped(project: str, proposal: Proposal) -> readings.Skipped:
    return skipping.skipped(project, proposal.text, [quote.text for quote in proposal.quotes])


def declined(visible: Visible) -> list[Item]:
    """What the user, and not a teammate, has forgotten or reverted. Newest first."""
    state, users = visible.state, visible.users or ()
    withdrawals = ((learning, visible.hidden_at(learning)) for learning in visible.declined())
    return [each for each, seq in withdrawals if seq and privacy.user_of(state.event(seq)) in users]


def _was_declined(visible: Visible, given: Proposal) -> bool:
    if any(_repeats(visible, given, learning) for learning in declined(visible)):
        return True
    new = as_skipped("", given)
    return any(
        old.project in (visible.projects or ()) and skipping.is_repeat(new, old)
        for request in readings.newest(visible.state, visible.users or ())
        for old in request.reading.skipped
    )


def _repeats(visible: Visible, given: Proposal, declined: Item) -> bool:
    if likeness.are_similar(given.text, learnings.text(visible.state, declined)):
        return True
    theirs = {quote.text.casefold() for quote in visible.quotes(declined)}
    return all(quote.text.casefold() in theirs for quote in given.quotes)


def _showing(visible: Visible, id_: str) -> Item:
    found = ids.find_live(visible.state, id_, "learning")
    if found is None or not replace(visible, by_a_person=True).shows(found):
        raise Dropped("naming a learning that is not there")
    return found


def _with_text(visible: Visible, text: str) -> Item | None:
    """One that waits counts too, or each run would add another."""
    return rules.with_text(visible, text) or replace(visible, by_a_person=True).with_text(text)


def _last_said(visible: Visible, learning: Item) -> str:
    """When the user last said it. A person's own wording is newer than the quotes it inherits."""
    said = [] if learnings.marks_of(visible.state, learning).person else visible.quotes(learning)
    return said[-1].at if said else learning.ts
