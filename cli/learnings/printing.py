"""A learning, as text for a terminal."""

import textwrap
from typing import Any

from cli import terminal
from journal.code.records import Stale

_MARGIN = " " * 10
_WIDTH = 100
_LINES = 12


def say_learning(row: dict[str, Any], *, full: bool = False) -> None:
    """Its text is indented, so that no line of it can pose as another learning."""
    from server.learnings import trust
    from server.learnings.render import TASK_ENDINGS

    about = [
        row["timestamp"][:10],
        f"by {row['author']}",
        f"pinned by {row['pinned_by']}" if row.get("pinned_by") else None,
        "pinned" if row.get("pinned") and not row.get("pinned_by") else None,
        "private" if row.get("private") else None,
        "global" if row.get("global") else None,
        "never pushed" if row.get("quiet") else None,
        TASK_ENDINGS.get(row["outcome"]),
        *trust.phrases(row),
        row["standing"].upper() if row.get("standing", "live") != "live" else None,
    ]
    heading = terminal.one_line(", ".join(filter(None, about)), 200)
    terminal.say(f"{terminal.one_line(row['learning_id'][:8]):<8}  {heading}", bold=True)
    lines = [
        wrapped
        for line in terminal.inert(row["learning"].replace("\r\n", "\n")).strip().split("\n")
        for wrapped in textwrap.wrap(line, _WIDTH - len(_MARGIN), break_on_hyphens=False) or [""]
    ]
    if len(lines) > _LINES and not full:
        lines[_LINES - 1 :] = [f"… `journal show {row['learning_id'][:8]}` has the rest"]
    terminal.say("\n".join((_MARGIN + line).rstrip() for line in lines))
    if row.get("files"):
        say_detail(f"files: {', '.join(row['files'])}")
    for each in row.get("stale", ()):
        say_detail(f"stale: {Stale(**each).phrase()}", "yellow")


def say_detail(text: str, colour: str | None = None) -> None:
    terminal.say(_MARGIN + terminal.one_line(text, 300), colour=colour)
