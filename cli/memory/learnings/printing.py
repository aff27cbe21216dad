"""A learning, as text for a terminal."""

import textwrap

from cli.common import terminal
from projections.learnings.rows import Listed
from server.learnings import trust
from server.learnings.render import TASK_ENDINGS

_MARGIN = " " * 10
_WIDTH = 100
_LINES = 12


def say_learning(row: Listed, *, full: bool = False) -> None:
    """Its text is indented, so that no line of it can pose as another learning."""
    about = [
        row.timestamp[:10],
        f"by {row.author}",
        _pin(row),
        f"rule, said {row.times_said} times"
        if row.times_said > 1
        else "rule"
        if row.rule
        else None,
        "WAITS FOR YOU" if row.waiting and row.status == "live" else None,
        "private" if row.private else None,
        "global" if row.everywhere else None,
        "search only" if row.quiet else None,
        TASK_ENDINGS.get(row.outcome or ""),
        *trust.phrases(row),
        _shown(row),
        row.status.upper() if row.status != "live" else None,
    ]
    heading = terminal.one_line(", ".join(filter(None, about)), 200)
    terminal.say(f"{terminal.one_line(row.learning_id[:8]):<8}  {heading}", bold=True)
    lines = [
        wrapped
        for line in terminal.inert(row.learning.replace("\r\n", "\n")).strip().split("\n")
        for wrapped in textwrap.wrap(line, _WIDTH - len(_MARGIN), break_on_hyphens=False) or [""]
    ]
    if len(lines) > _LINES and not full:
        lines[_LINES - 1 :] = [f"… `journal show {row.learning_id[:8]}` has the rest"]
    terminal.say("\n".join((_MARGIN + line).rstrip() for line in lines))
    if row.files:
        say_detail(f"files: {', '.join(row.files)}")
    for each in row.stale:
        say_detail(f"stale: {each.phrase()}", "yellow")


def _pin(row: Listed) -> str | None:
    if not row.pinned:
        return None
    pinned = "pinned" if row.status == "live" else "was pinned"
    return f"{pinned} by {row.pinned_by}" if row.pinned_by else pinned


def _shown(row: Listed) -> str:
    if not row.last_shown:
        return "never shown"
    return f"shown {terminal.counted(row.times_shown, 'time')} (last {row.last_shown[:10]})"


def say_detail(text: str, colour: str | None = None) -> None:
    terminal.say(_MARGIN + terminal.one_line(text, 300), colour=colour)
