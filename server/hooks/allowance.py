"""How long a hook may take, and how much it may be sent. This loads nothing."""

import os

SECONDS_VARIABLE = "REASONING_HOOK_SECONDS"
_SECONDS = 2.0
_BRIEFING_SECONDS = 6.0
"""A dozen subagents may start at once, and none may go without its pins."""
GRACE_SECONDS = 3.0
"""More time for a hook that would lose an edit, or has recorded what nobody has seen yet."""
INPUT_BYTES = 32 * 1024 * 1024


def seconds(event: str = "") -> float:
    """How long the hook for this event may take."""
    chosen = os.environ.get(SECONDS_VARIABLE, "")
    if chosen.replace(".", "", 1).isdecimal():
        return float(chosen)
    return _BRIEFING_SECONDS if event.endswith("-start") else _SECONDS
