"""Withdrawing all that one import of notes brought."""

from journal.facts.learnings import LearningReverted
from projections.items import Item
from projections.state import State
from projections.systems import learnings, succession
from server.arguments.shapes import Arguments, Id
from server.call import Call, Decision, Tool
from server.refusal import Refusal, excerpt


class Undo(Arguments, kw_only=True, frozen=True):
    import_id: Id
    reason: str | None = None


def _undo(call: Call, args: Undo) -> Decision:
    found = learnings.batches(call.state, args.import_id.lower())
    if len(found) != 1:
        cause = "Several imports have" if found else "No import has"
        raise Refusal(
            "not_found",
            f"{cause} an id that starts with {excerpt(args.import_id)}. "
            "`journal learnings --json` gives each imported learning's `import_id`.",
        )
    brought = learnings.of_batch(call.state, found[0])
    left = [each for each in brought if not learnings.marks_of(call.state, each).reverted]
    report = {"import_id": found[0], "withdrawn": [each.id for each in left if each.live]}
    return Decision([LearningReverted(each.id) for each in left], report=report)


UNDO = Tool("learnings undo-import", "", Undo, _undo, attaches=False)


def was_undone(state: State, learning: Item) -> bool:
    """Whether it went only because its import did. Another import may then bring it again."""
    if learning.live:
        return False
    marks = learnings.marks_of(state, learning)
    if not marks.reverted or marks.forgotten or succession.successor(state, learning.id):
        return False
    return state.event(marks.reverted).head.tool == UNDO.name
