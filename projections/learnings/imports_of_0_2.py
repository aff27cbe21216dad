"""Reading the learnings that release 0.2.0 imported from Markdown.

It put only the nearest heading before a text, so a bullet under "Never" and "Database" was stored
as an instruction. The event's `task` holds every heading, so the others are put back on reading.
"""

import re

from journal.line import Event
from projections.learnings import headings
from projections.state import args_of, text_in

ALL_HEADINGS = "all_headings"
"""Later releases set this key in the body, to say that the text is complete."""


def is_later(event: Event) -> bool:
    return bool(event.body.get(ALL_HEADINGS))


def text(event: Event, source: str) -> str:
    """The text of an imported learning. `source` is where the import came from."""
    args = args_of(event)
    stored = text_in(args, "learning")
    if source not in ("Markdown", "feed") or is_later(event):
        return stored
    task = text_in(args, "task") or text_in(event.body, "task")
    above = headings.meaningful(task.split(headings.SEPARATOR))
    if source == "feed":
        # A feed does not say which release imported it, so only 0.2.0's exact form counts.
        above = above if above and _starts_with(stored, above[-1]) else []
    missing = [heading for heading in above if not _starts_with(stored, heading)]
    if not missing:
        return stored
    if len(missing) < len(above):
        return headings.SEPARATOR.join([*missing, stored])
    # With no heading before it, it is a whole memory file, or one line that may be a heading.
    return stored if "\n" in stored else headings.prefixed(headings.SEPARATOR.join(missing), stored)


def without_banners(stored: str) -> str:
    """It took a line such as `=== test rules ===` for text, where later releases see a heading."""
    return re.sub(r"={3,}[^=\n]+={3,}$", "", stored, flags=re.MULTILINE)


def _starts_with(stored: str, heading: str) -> bool:
    return stored.startswith(headings.as_label(heading))
