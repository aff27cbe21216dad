"""A learning as it is shown: the one typed row behind every reply, list and page."""

from collections.abc import Sequence
from typing import Any

import msgspec

from journal.code.records import Stale
from journal.facts.learnings import GLOBAL
from projections import projects
from projections.items import Item
from projections.learnings import evidence, learnings, rules, succession
from projections.state import State

_DETAILED = (
    *("learning_id", "learning", "author", "files", "pinned", "rule", "private", "helped"),
    *("misled", "disputed", "echo_of", "original_withdrawn", "correction"),
)


class Learning(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """The fields are the keys of its JSON, which leaves out those at their default."""

    learning_id: str
    reasoning_ticket_id: str
    """Its own id, so that passing this to `supersedes` or revert means this learning alone."""
    timestamp: str
    task: str
    outcome: str | None
    learning: str
    author: str
    stale: list[Stale] = []
    files: list[str] = []
    pinned: bool = False
    pinned_by: str = ""
    rule: bool = False
    private: bool = False
    everywhere: bool = msgspec.field(default=False, name="global")
    under_ticket: str | None = None
    helped: int
    misled: int
    disputed: bool = False
    echo_of: list[str] = []
    original_withdrawn: bool = False
    correction: str | None = None
    """What replaced the learning that it echoes."""

    def json(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


class Listed(Learning, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """With what a person's commands also show."""

    workspace: str
    status: str = msgspec.field(name="standing")
    quiet: bool
    import_id: str | None
    times_shown: int
    last_shown: str | None
    times_said: int = 0
    """For a rule."""

    def json(self) -> dict[str, Any]:
        return {
            "files": [],
            **dict.fromkeys(("pinned", "rule", "global", "private"), False),
        } | super().json()


def of(state: State, learning: Item, stale: Sequence[Stale] = ()) -> Learning:
    votes, originals = evidence.record(state, learning), evidence.originals(state, learning)
    withdrawn = bool(originals and evidence.withdrawn_originals(state, learning))
    newer = evidence.correction_of(state, learning) if withdrawn else None
    pinned = bool(learnings.marks_of(state, learning).pinned)
    return Learning(
        learning_id=learning.id,
        reasoning_ticket_id=learning.id,
        timestamp=learning.ts,
        task=learnings.task(state, learning),
        outcome=learning.tag,
        learning=learnings.text(state, learning),
        author=str(learnings.author(state, learning)),
        stale=list(stale),
        files=learnings.files(state, learning),
        pinned=pinned,
        pinned_by=learnings.pinned_by(state, learning) if pinned else "",
        rule=rules.is_rule(state, learning),
        private=learnings.is_private(state, learning),
        everywhere=learning.scope == GLOBAL,
        under_ticket=None if learning.ticket == learning.id else learning.ticket,
        helped=votes.helped,
        misled=votes.misled,
        disputed=votes.disputed,
        echo_of=[each.id for each in originals],
        original_withdrawn=withdrawn,
        correction=newer.id if newer else None,
    )


def showings(state: State, learning: Item) -> tuple[int, str | None]:
    """How many replies and hooks showed it, and when the last one did."""
    times, last = state.one("SELECT count(*), max(seq) FROM credited WHERE n = ?", learning.n)
    return times, state.event(last).head.ts if last else None


def listed(state: State, learning: Item, stale: Sequence[Stale] = ()) -> Listed:
    marks = learnings.marks_of(state, learning)
    times_shown, last_shown = showings(state, learning)
    return Listed(
        **msgspec.structs.asdict(of(state, learning, stale)),
        workspace=projects.name_of(state, learning.scope or ""),
        status=learnings.status(state, learning),
        quiet=bool(marks.quiet),
        import_id=marks.batch,
        times_shown=times_shown,
        last_shown=last_shown,
        times_said=rules.times_said(state, learning) if rules.is_rule(state, learning) else 0,
    )


def details(state: State, learning: Item) -> dict[str, Any]:
    """For `journal_get` and `journal show`, of a learning or of the ticket whose lesson it is."""
    fields = {"files": [], "pinned": False} | of(state, learning).json()
    quotes = msgspec.to_builtins(rules.quotes(state, learning))
    return {key: fields[key] for key in _DETAILED if key in fields} | {
        **({"quotes": quotes} if quotes else {}),
        "supersedes": succession.superseded(state, learning.id),
        "superseded_by": succession.superseders(state, learning.id),
    }
