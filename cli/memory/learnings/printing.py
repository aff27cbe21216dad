"""A learning, as text for a terminal."""

import textwrap

from cli.common import terminal
from journal.line import short_id
from projections.learnings.rows import Listed
from server.learnings import trust
from server.learnings.render import TASK_ENDINGS
from server.text.display import counted, inert, one_line

_MARGIN = 10
_WIDTH = 80
_LINES = 12
_DETAIL_CHARACTERS = 1200
_WHOSE = {"here": "your rule", "everywhere": "your rule everywhere", "team": "your rule"}


def say_learning(row: Listed, *, full: bool = False) -> None:
    say_wrapped(", ".join(filter(None, _about(row))), short_id(row.learning_id), bold=True)
    say_text(row.learning, most_lines=None if full else _LINES, id_=short_id(row.learning_id))
    if row.files:
        say_detail(f"files: {', '.join(row.files)}")
    for change in row.stale:
        say_detail(f"stale: {change.phrase()}", "yellow")


def _about(row: Listed) -> list[str | None]:
    origin = [row.timestamp[:10], f"by {row.author}"]
    if row.rule and row.reach:
        origin = [_WHOSE[row.reach], how_often_said(row.times_said, row.last_said or row.timestamp)]
    return [
        *origin,
        _pin(row),
        "WAITS FOR YOU" if row.waiting and row.status == "live" else None,
        "private" if row.private else None,
        "global" if row.everywhere and not row.rule else None,
        "search only" if row.quiet else None,
        TASK_ENDINGS.get(row.outcome or ""),
        *trust.phrases(row),
        _shown(row),
        row.status.upper() if row.status != "live" else None,
    ]


def how_often_said(times: int, last: str) -> str:
    return f"said {times} times, last on {last[:10]}" if times > 1 else f"said on {last[:10]}"


def say_text(text: str, label: str = "", *, most_lines: int | None = None, id_: str = "") -> None:
    """Indented, so that no line of it can pose as another learning. `label` goes in the margin."""
    paragraphs = inert(text.replace("\r\n", "\n")).strip().split("\n")
    lines = [line for paragraph in paragraphs for line in _wrapped(paragraph)]
    if most_lines and len(lines) > most_lines:
        lines[most_lines - 1 :] = [f"… `journal show {id_ or label}` has the rest"]
    terminal.say(_with_margin(label, lines))


def say_wrapped(
    text: str, label: str = "", colour: str | None = None, *, bold: bool = False
) -> None:
    lines = _wrapped(one_line(text, _DETAIL_CHARACTERS))
    terminal.say(_with_margin(label, lines), colour=colour, bold=bold)


def say_detail(text: str, colour: str | None = None) -> None:
    say_wrapped(text, colour=colour)


def _wrapped(line: str) -> list[str]:
    """By the columns that it takes, of which a Chinese character takes two."""
    room = _WIDTH - _MARGIN
    lines = textwrap.wrap(line, room, break_on_hyphens=False) or [""]
    if line.isascii():
        return lines
    from rich.cells import chop_cells

    return [part for wrapped in lines for part in chop_cells(wrapped, room) or [""]]


def _with_margin(label: str, lines: list[str]) -> str:
    margins = [one_line(label), *[""] * (len(lines) - 1)]
    labelled = (f"{margin:<{_MARGIN}}{line}" for margin, line in zip(margins, lines, strict=True))
    return "\n".join(line.rstrip() for line in labelled)


def _pin(row: Listed) -> str | None:
    if not row.pinned:
        return None
    pinned = "pinned" if row.status == "live" else "was pinned"
    return f"{pinned} by {row.pinned_by}" if row.pinned_by else pinned


def _shown(row: Listed) -> str:
    if not row.last_shown:
        return "never shown"
    return f"shown {counted(row.times_shown, 'time')} (last {row.last_shown[:10]})"
