"""How well a learning must match to be shown unasked. docs/search.md has the rule."""

PROMPT = 1.5
ERROR = 1.5
"""For the output of a command that failed."""
TICKET = 1.2
REFERENCE = 1.2
"""For a document or theory to be named beside the learnings that were searched for."""
