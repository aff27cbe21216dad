"""Events in other programs' formats. In each, an agent's text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from journal.line import Event
from projections.audit.diagram import Diagram
from server.text import display
from server.text.events import gist, record

_COLUMNS = (
    "seq", "ts", "actor", "client", "user", "tool", "outcome", "ticket", "text", "facts", "body",
    "hash",
)  # fmt: skip
_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@]|\t")
_BACKTICKS = re.compile("`+")
# Mermaid's lexer takes "direction TB" for a statement even inside a label.
_NOT_PLAIN = re.compile(r"[^\w ,.…]|_|\.(?=\S)|(?<=direction) ")
_ARROWS = {
    "builds_on": "==>|builds on|",
    "challenges": "-.-x|challenges|",
    "revises": "-.->|revises|",
    "branches_from": "-->|branches from|",
    "follows": "-->",
}
_LABEL_CHARACTERS = 80


def json_lines(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        yield display.as_json(record(event), indent=None) + "\n"


def spreadsheet(events: Iterable[Event]) -> Iterator[str]:
    yield _csv_row(_COLUMNS)
    for event in events:
        fields = record(event)
        who = {key: fields["body"].get(key) for key in ("client", "user")}
        values = fields | who | {"text": gist(event)}
        yield _csv_row(_cell(values[column]) for column in _COLUMNS)


def _csv_row(cells: Iterable[str]) -> str:
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(cells)
    return row.getvalue()


def _cell(value: Any) -> str:
    text = "" if value is None else display.inert(_text(value))
    return f"'{text}" if _FORMULA.match(unicodedata.normalize("NFKC", text)) else text


def _text(value: Any) -> str:
    return value if isinstance(value, str) else display.as_json(value, indent=None)


def markdown(events: Iterable[Event]) -> Iterator[str]:
    """Whatever comes from the log is inside a code span or a fence that it cannot close."""
    yield "# Journal\n"
    for event in events:
        head, body = event.head, event.body
        about = {"at": head.ts, "outcome": head.outcome, "ticket": head.ticket, "actor": head.actor}
        about |= {key: body.get(key) for key in ("client", "user")}
        said = ", ".join(f"{key} {_span(_text(value))}" for key, value in about.items() if value)
        yield f"\n## {head.seq}. {_span(head.tool)}\n\n{said}\n"
        args = body.get("args")
        texts = {**(args if isinstance(args, dict) else {}), "error": body.get("error")}
        texts["facts"] = event.facts or None
        lines = (f"{key}: {_text(value)}" for key, value in texts.items() if value is not None)
        if block := display.inert("\n".join(line.replace("\n", "\n  ") for line in lines)):
            fence = _fence(block, 3)
            yield f"\n{fence}text\n{block}\n{fence}\n"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def _span(text: str) -> str:
    line = display.one_line(text, 200) or "-"
    fence, space = _fence(line, 1), " " if "`" in line else ""
    return f"{fence}{space}{line}{space}{fence}"


def mermaid(graph: Diagram) -> Iterator[str]:
    """Ids are ours, and a label holds only letters, digits and character codes."""
    yield "flowchart BT\n"
    for place, vertex in enumerate(graph.vertices):
        withdrawn = "" if vertex.status == "live" else " (withdrawn)"
        label = _label(f"seq {vertex.seq}{withdrawn}: {vertex.text}")
        left, right = ("{{", "}}") if vertex.kind == "concern" else ("[", "]")
        yield f'  t{place}{left}"{label}"{right}\n'
    for arrow in graph.arrows:
        link = _ARROWS.get(arrow.kind) or f'-->|"{_label(arrow.kind) or "linked"}"|'
        yield f"  t{arrow.source} {link} t{arrow.target}\n"
    for place, vertex in enumerate(graph.vertices):
        if vertex.status != "live":
            yield f"  style t{place} stroke-dasharray:4,opacity:0.6\n"


def _label(text: str) -> str:
    line = display.one_line(text, _LABEL_CHARACTERS)
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", line)
