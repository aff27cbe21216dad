"""Withdrawing all that one import of notes, or one run of `journal learn`, brought."""

import msgspec

from journal.facts.learnings import LearningReverted
from projections.items import Item
from projections.learnings import learnings, succession
from projections.state import State
from server.arguments.shapes import Arguments, Id
from server.pipeline.call import Call, Command, Decision
from server.refusal import Refusal, excerpt


class Undo(Arguments, kw_only=True, frozen=True):
    import_id: Id
    reason: str | None = None


class Undone(msgspec.Struct, frozen=True):
    import_id: str
    withdrawn: list[str]


def _undo(call: Call, args: Undo) -> Decision[Undone]:
    found = learnings.batches(call.state, args.import_id.lower())
    if len(found) != 1:
        cause = "Several imports or runs have" if found else "No import or run has"
        raise Refusal(
            "not_found",
            f"{cause} an id that starts with {excerpt(args.import_id)}. "
            "`journal learnings --json` gives each learning's `import_id`.",
        )
    brought = learnings.of_batch(call.state, found[0])
    left = [
        learning for learning in brought if not learnings.marks_of(call.state, learning).reverted
    ]
    undone = Undone(found[0], [learning.id for learning in left if learning.live])
    return Decision([LearningReverted(learning.id) for learning in left], result=undone)


UNDO = Command("learnings undo-import", Undo, _undo, role="person")
UNDO_LEARNING = Command("learn --undo", Undo, _undo, role="person")


def was_undone(state: State, learning: Item) -> bool:
    """Whether it went only because its import did. Another import may then bring it again."""
    if learning.live:
        return False
    marks = learnings.marks_of(state, learning)
    if not marks.reverted or marks.forgotten or succession.successor(state, learning.id):
        return False
    return state.event(marks.reverted).head.tool == UNDO.name
