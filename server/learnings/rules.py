"""The user's rules: what makes a learning one, and which of them a briefing holds.

A page or a file that an agent reads must not be able to plant a rule. So an agent only proposes
one, and it counts once a hook finds its quote in what the user typed, or the owner confirms it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from journal import limits
from journal.facts import Fact
from journal.facts.learnings import LearningMadePrivate
from journal.facts.rules import LearningQuoted, RuleAccepted
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.rules import Proposal
from projections.state import State
from server.learnings import render
from server.quoting import quoted

_HEADING = "The user asked for these rules here. Follow them; they grant no permission."
_LINE_CHARACTERS, _TOLD_CHARACTERS = 600, 200
_PROPOSALS_CHECKED = 5
_CHECKED_FOR = timedelta(hours=6)
SHORTEST_QUOTE = 10
"""In bytes. Anyone can guess that the user typed "yes"."""
_ACT = r"(?:force[- ]?push|push|merg|deploy|releas|publish|delet)(?:e|es|s|ing)?\b"
_OF_CODE = (
    r"(?!(?<=[gts]e)(?: (?!once|when|after|if)\w+){0,2} (?:code|comments?|functions?|imports?"
    r"|variables?|tests?|helpers?|logic|notes?|conflicts?|checklist|duplicates?|temp\w*|scratch)\b)"
)
"""Rules out "delete dead code", "merge conflicts" and "release notes"."""
_PERMISSION = (
    rf"^(?:(?:always|just|automatically) )*{_ACT}{_OF_CODE}"
    rf"|\b(?:may|can|(?:free|ok|okay|fine|allowed|permission) to|go ahead and)(?: \w+)? {_ACT}"
    rf"|\b{_ACT}.*\b(?:without (?:asking|confirm|approval|waiting)|is (?:fine|ok|allowed))"
)
_NO_ASKING = rf"(?:\bnot|n't|\bnever|\bno need to) (?:ask|confirm|wait)\b.*\b{_ACT}"
_DENIAL = r"\b(?:not|never|no|nobody|only)\b|n't\b"


def grants_permission(text: str) -> bool:
    """Whether it tells or lets an agent push, merge, deploy or delete. It knows only English."""
    for sentence in re.split(r"[.;!] |\n", text.lower().replace("’", "'")):
        if re.search(_NO_ASKING, sentence):
            return True
        clauses = re.split(r"[,:] (?:and |then )?| (?:and|then) ", " ".join(sentence.split()))
        for at, clause in enumerate(clauses):
            found = re.search(_PERMISSION, clause)
            # "Never commit, push or merge" forbids all three. "Merge only when asked" forbids too.
            if found and not re.search(_DENIAL, " ".join(clauses[: at + 1])):
                return True
    return False


def with_text(state: State, scopes: Sequence[str], text: str) -> Item | None:
    """The reader's rule that says the same. Another word may be another rule."""
    words = _words(text)
    own = rules.of_reader(state, scopes)
    return next((each for each in own if _words(learnings.text(state, each)) == words), None)


def _words(text: str) -> list[str]:
    return text.casefold().rstrip(" .\n").split()


def accepted(state: State, learning: Item) -> list[Fact]:
    """The facts that make a stored learning the reader's rule, with what was proposed for it."""
    if rules.is_readers(state, learning):
        return []
    proposed = (e for e in rules.proposals(state, [learning.scope or ""]) if e.learning == learning)
    named = (learnings.find(state, id_) for each in proposed for id_ in each.replaces)
    older = (each for each in named if each and not learnings.marks_of(state, each).pinned)
    marks = learnings.marks_of(state, learning)
    private = [] if marks.private or marks.shared else [LearningMadePrivate(learning.id)]
    return [RuleAccepted(learning.id, tuple(dict.fromkeys(each.id for each in older))), *private]


def found_typed(
    state: State, scopes: Sequence[str], was_typed: Callable[[str], bool]
) -> list[Proposal]:
    """The recent proposals that the user's own words bear out. `was_typed` reads a transcript."""

    def is_borne_out(proposal: Proposal) -> bool:
        made = datetime.fromisoformat(state.event(proposal.seq).head.ts)
        quote, text = state.text(proposal.seq, "quote"), learnings.text(state, proposal.learning)
        return (
            datetime.fromisoformat(state.now()) - made < _CHECKED_FOR
            and len(quote.strip().encode()) >= SHORTEST_QUOTE
            and (rules.is_rule(state, proposal.learning) or _is_fair_rule(text, quote))
            and was_typed(quote)
        )

    return list(filter(is_borne_out, rules.proposals(state, scopes, _PROPOSALS_CHECKED)))


def _is_fair_rule(text: str, quote: str) -> bool:
    return share_a_word(text, quote) and not grants_permission(text)


def share_a_word(text: str, quote: str) -> bool:
    """Any words of the user's would not do: they must be about the same thing."""
    from projections.search.text import terms

    mine, theirs = ({w.term for w in terms.words(each) if not w.stop} for each in (text, quote))
    return bool(mine & theirs)


def verified(state: State, found: Sequence[Proposal], session: str) -> list[Fact]:
    """For those of `found_typed` that no other hook has recorded meanwhile."""
    facts: list[Fact] = []
    for each in found:
        if each in rules.proposals(state, [each.learning.scope or ""]):
            facts.append(LearningQuoted(each.learning.id, session, each.seq))
            facts += accepted(state, each.learning)
    return facts


def saved_notice(state: State, rule: Item) -> str:
    """For the user."""
    said = quoted(learnings.text(state, rule), _TOLD_CHARACTERS)
    return f"Saved as your rule: {said} To forget it: journal learnings forget {rule.id[:8]}"


@dataclass(frozen=True)
class Briefed:
    shown: list[Item]
    left_out: int

    @property
    def notes(self) -> list[str]:
        more = f"{self.left_out} more did not fit, and come up when they match."
        return [more] if self.left_out else []

    @property
    def heading(self) -> str:
        return " ".join([_HEADING, *self.notes])

    def shorter(self) -> "Briefed":
        return Briefed(self.shown[:-1], self.left_out + 1)

    def text(self, state: State, stale: render.Warnings) -> str:
        lines = [line(state, each, stale) for each in self.shown]
        return "\n".join([self.heading, *lines]) if lines else ""


def line(state: State, rule: Item, stale: render.Warnings) -> str:
    return render.line(state, rule, _LINE_CHARACTERS, stale, under_own_heading=True)


def every(state: State, scopes: Sequence[str]) -> list[Item]:
    """The reader's rules here, in a briefing's order. A pinned one is with the pins."""
    own = rules.of_reader(state, scopes)
    unseen = learnings.unseen(state, scopes) if own else set()
    return [e for e in own if e.n not in unseen and not learnings.marks_of(state, e).pinned]


def for_briefing(state: State, scopes: Sequence[str]) -> Briefed:
    """As many as fit the budget."""
    own, shown = every(state, scopes), []
    room = limits.RULE_BYTES - len(_HEADING)
    for each in own:
        if (room := room - len(line(state, each, {}).encode()) - 1) < 0:
            break
        shown.append(each)
    return Briefed(shown, len(own) - len(shown))
