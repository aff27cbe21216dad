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

from journal.files.log import FileLog
from journal.store import Store
from journal.verification import Report
from projections.audit.findings import TITLES
from projections.audit.report import Audit
from projections.audit.selection import Selection
from projections.state import State
from server.audit import stats
from server.audit.page import charts, stories
from server.text import display

_SCRIPTS = (
    *("elements", "graph", "impact", "work", "story", "list"),
    *("tickets", "sessions", "learnings", "route"),
)
_ROWS = 50
_RANKED = 10


@dataclass(frozen=True)
class Heading:
    """What the page says about itself, above the audit."""

    store_option: str
    """What a command needs after it to reach this store."""
    filters: dict[str, str | None]
    integrity: Report
    remarks: list[str]
    """On the log's redactions, repairs and checkpoints."""
    coverage: list[str]
    warnings: list[str]


def render(state: State, store: Store, audit: Audit, selection: Selection, heading: Heading) -> str:
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = _asset("page.css")
    read_only = _why_read_only(store, heading.integrity)
    contents = stories.collect(state, audit, selection, heading.store_option, read_only)
    findings = defaultdict(list)
    for finding in audit.findings:
        findings[finding.kind].append(finding)
    return _template().render(
        policy=f"default-src 'none'; script-src {_hashed(script)}; style-src {_hashed(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        script=Markup(script),
        style=Markup(style),
        # Without a "<", nothing in the data can end its element or open a comment.
        data=Markup(contents.json.replace("<", "\\u003c")),
        contents=contents,
        store=store.label,
        heading=heading,
        filters={name: value for name, value in heading.filters.items() if value},
        as_of=state.now(),
        audit=audit,
        overview=stats.overview(state, store, selection, _RANKED),
        titles=TITLES,
        findings=findings,
        timeline=charts.timeline(audit.activity),
        rows=_ROWS,
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_inert, trim_blocks=True
    )
    environment.filters.update(line=display.one_line, when=display.when, counted=display.counted)
    return environment.from_string(_asset("page.html"))


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hashed(text: str) -> str:
    """How a content security policy names an inline script or style."""
    return f"'sha256-{base64.b64encode(sha256(text.encode()).digest()).decode()}'"


def _inert(value: object) -> object:
    return display.inert(value) if type(value) is str else value


def _why_read_only(store: Store, report: Report) -> str:
    """Why a command that writes would fail on this store. Empty if it would not."""
    if isinstance(store.log, FileLog) and store.log.bare:
        return (
            "This page was made from a log folder, which can only be read. To change a learning, "
            "run journal learnings on the store that the log came from."
        )
    return "Nothing can be changed until journal repair has fixed the log." if report.where else ""
