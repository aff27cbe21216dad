"""The rule by which stores converge.

A learning exists if a writer that counts holds it. It has a mark (forgotten, reverted, pinned, a
vote, an echo) while some token that set the mark has not been lifted. Setting a mark makes a new
token; taking one off lifts the tokens that were known then. Those are unions of sets, so neither
order nor clocks can matter.
"""

from collections.abc import Collection

from journal.facts import Fact
from journal.facts import learnings as change
from journal.facts.evidence import LearningEchoed, LearningUnvoted, LearningVoted
from journal.facts.learnings import GLOBAL
from journal.facts.rules import RuleAccepted, RuleEnded
from projections.learnings import learnings
from projections.state import State
from projections.systems.sync import Claim, Mark, Said
from server.sync import own_marks

FORGOTTEN, REVERTED, PINNED = Mark("forgotten"), Mark("reverted"), Mark("pinned")
_VOTES = ("helped", "misled")
NEVER_TAKEN_OFF = ("echo", *own_marks.ONLY_ADDED)
"""An echo that is not here only waits for its original."""
_NOUNS: dict[type[Fact], str] = {
    change.LearningForgotten: "withdrawal",
    change.LearningReverted: "withdrawal",
    change.LearningRestored: "restore",
    change.LearningPinned: "pin",
    change.LearningUnpinned: "unpin",
    LearningVoted: "vote",
    LearningUnvoted: "vote",
    LearningEchoed: "echo",
    change.LearningTakenBack: "restore",
    change.LearningMoved: "move",
    RuleAccepted: "rule",
    RuleEnded: "move",
}


def marks_in_force(said: Said, withdrawn: Collection[str]) -> dict[Mark, list[Claim]]:
    """The marks that a learning has, each with the claims that keep it."""
    lifted = {token for token, writer in said.lifts if writer not in withdrawn}
    marks: dict[Mark, list[Claim]] = {}
    for claim in said.claims:
        if claim.writer not in withdrawn and claim.token not in lifted:
            marks.setdefault(claim.mark, []).append(claim)
    if moves := [mark for mark in marks if mark.kind == "moved"]:
        # Of moves made at the same time, one counts, and a later move lifts them all.
        moves.sort(key=lambda mark: (mark.of != GLOBAL, mark.of))
        marks[moves[0]] = [claim for mark in moves for claim in marks.pop(mark)]
    if is_orphan(said, withdrawn):
        # Its votes would go on counting for other learnings with its text.
        return {REVERTED: []} | {m: c for m, c in marks.items() if m.kind not in _VOTES}
    # A voter has one vote.
    return {m: c for m, c in marks.items() if m.kind != "helped" or ("misled", m.of) not in marks}


def is_orphan(said: Said, withdrawn: Collection[str]) -> bool:
    """Whether no writer that counts holds the learning."""
    return all(each in withdrawn for each in said.holders)


def put_on(state: State, id_: str, mark: Mark) -> Fact | None:
    """The fact that gives a learning this mark, if it can have it yet."""
    match mark.kind:
        case "forgotten":
            return change.LearningForgotten(id_)
        case "reverted":
            return change.LearningReverted(id_)
        case "set_aside":
            return change.LearningSetAside(id_, project=mark.of, forgotten=True)
        case "pinned":
            return change.LearningPinned(id_)
        case "helped" | "misled":
            return LearningVoted(id_, mark.kind, mark.of)
    original_is_here = mark.of != id_ and learnings.find(state, mark.of)
    return LearningEchoed(id_, (mark.of,)) if original_is_here else None


def taken_off(id_: str, mark: Mark) -> Fact:
    if mark == PINNED:
        return change.LearningUnpinned(id_)
    if mark.kind == "set_aside":
        return change.LearningTakenBack(id_, mark.of)
    return LearningUnvoted(id_, mark.of) if mark.of else change.LearningRestored(id_)


def nouns(made: list[Fact]) -> list[str]:
    """What a sync's report calls these facts."""
    return [_NOUNS[type(fact)] for fact in made if type(fact) in _NOUNS]
