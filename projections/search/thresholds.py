"""How well a learning must match to be shown unasked. docs/search.md has the rule."""

PROMPT = 1.53
REFERENCE = 1.2
"""For a document or theory to be named beside the learnings that were searched for."""


def for_ticket(task: str) -> float:
    """In a task of up to three words each one matters, so one rare word may be enough."""
    return 0.6 if task.isascii() and len(task.split(maxsplit=3)) <= 3 else 1.2
