"""The audit as one page that makes no request.

Agents' text reaches it in two ways: escaped by the template, or as JSON that the script puts into
text nodes. Behind both, the content security policy allows only our one script and style.
"""

import base64
from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files

import jinja2
from markupsafe import Markup

from cli.common import terminal
from cli.investigate.narration import had_ended
from cli.investigate.page import charts, stories
from cli.maintain import integrity
from cli.memory.stats import Summary
from journal.verification import Report
from projections.audit.findings import TITLES
from projections.audit.report import Audit
from projections.audit.selection import Selection
from projections.state import State

_SCRIPTS = (
    *("elements", "graph", "impact", "work", "story", "list"),
    *("tickets", "sessions", "learnings", "route"),
)
_ROWS = 50


@dataclass(frozen=True)
class Heading:
    store: str
    store_option: str
    """What a command needs after it to reach this store."""
    read_only: str
    """Why the page offers no command that writes, if it offers none."""
    filters: dict[str, str | None]
    integrity: Report
    coverage: list[str]
    warnings: list[str]


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(sha256(text.encode()).digest()).decode()}'"


def _inert(value: object) -> object:
    return terminal.inert(value) if type(value) is str else value


def render(
    state: State, audit: Audit, summary: Summary, selection: Selection, heading: Heading
) -> str:
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = _asset("page.css")
    told = stories.collect(state, audit, selection, heading.store_option, heading.read_only)
    findings = defaultdict(list)
    for each in audit.findings:
        findings[each.kind].append(each)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_inert, trim_blocks=True
    )
    environment.filters |= {
        "line": terminal.one_line,
        "when": terminal.when,
        "endings": had_ended,
        "counted": terminal.counted,
    }
    return environment.from_string(_asset("page.html")).render(
        policy=f"default-src 'none'; script-src {_source(script)}; style-src {_source(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        script=Markup(script),
        style=Markup(style),
        # Without a "<", nothing in the data can end its element or open a comment.
        data=Markup(told.json.replace("<", "\\u003c")),
        told=told,
        heading=heading,
        filters={name: value for name, value in heading.filters.items() if value},
        remarks=integrity.remarks(heading.integrity),
        as_of=state.now(),
        audit=audit,
        summary=summary,
        titles=TITLES,
        findings=findings,
        timeline=charts.timeline(audit.activity),
        rows=_ROWS,
    )
