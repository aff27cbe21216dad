"""The names that callers have chosen, which stand in the log's heads for good."""

from projections.state import State

_EVERY = """
    SELECT id FROM items WHERE kind NOT IN ('thought', 'learning')
    UNION SELECT id FROM tickets UNION SELECT agent FROM tickets UNION SELECT name FROM libraries
    UNION SELECT branch FROM nodes WHERE branch IS NOT NULL
    UNION SELECT id FROM steps UNION SELECT target FROM links
"""


def every(state: State) -> frozenset[str]:
    """This scans, so it is for the rare call with a name that looks like a secret."""
    return frozenset(name for (name,) in state.run(_EVERY))
