"""How well a learning must match to be shown unasked. docs/search.md has the rule."""

PROMPT = 1.5
ERROR = 1.3
"""For the output of a command that failed."""
REFERENCE = 1.2
"""For a document or theory to be named beside the learnings that were searched for."""


def for_ticket(task: str) -> float:
    """An agent that puts its task in three words has chosen each, so one rare word may do."""
    return 0.6 if task.isascii() and len(task.split(maxsplit=3)) <= 3 else 1.2
