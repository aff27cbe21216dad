"""A learning as it is shown: the one typed row behind every reply, list and page."""

from collections.abc import Container, Sequence
from typing import Any

import msgspec

from journal.code.records import Stale
from journal.facts.learnings import GLOBAL
from projections import projects
from projections.items import Item
from projections.learnings import evidence, learnings, privacy, rules, set_aside, succession
from projections.learnings.visible import Visible
from projections.state import State

_DETAILED = (
    *("learning_id", "learning", "author", "files", "pinned", "rule", "waiting", "private"),
    *("helped", "misled", "disputed", "echo_of", "original_withdrawn", "correction"),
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
    waiting: bool = False
    """No agent is shown it until its owner keeps it."""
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
    last_said: str | None = None
    reach: rules.Reach | None = None
    """These three are for a rule of the reader's, and the last for a pin too."""

    def json(self) -> dict[str, Any]:
        return {
            "files": [],
            **dict.fromkeys(("pinned", "rule", "global", "private"), False),
        } | super().json()


def of(
    state: State, learning: Item, stale: Sequence[Stale] = (), private: Container[int] | None = None
) -> Learning:
    """A caller that makes many rows gives `private`, from `privacy.every_private`."""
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
        waiting=rules.is_waiting(state, learning),
        private=privacy.is_private(state, learning) if private is None else learning.n in private,
        everywhere=learning.scope == GLOBAL,
        under_ticket=None if learning.ticket == learning.id else learning.ticket,
        helped=votes.helped,
        misled=votes.misled,
        disputed=votes.disputed,
        echo_of=[original.id for original in originals],
        original_withdrawn=withdrawn,
        correction=newer.id if newer else None,
    )


def showings(state: State, learning: Item) -> tuple[int, str | None]:
    """How many replies and hooks showed it, and when the last one did."""
    times, last = state.one("SELECT count(*), max(seq) FROM credited WHERE n = ?", learning.n)
    return times, state.event(last).head.ts if last else None


def listed(
    visible: Visible,
    learning: Item,
    stale: Sequence[Stale] = (),
    private: Container[int] | None = None,
) -> Listed:
    """`private` is as for `of`."""
    state = visible.state
    marks, is_own_rule = learnings.marks_of(state, learning), visible.is_own_rule(learning)
    times_shown, last_shown = showings(state, learning)
    row = msgspec.structs.replace(of(state, learning, stale, private), rule=is_own_rule)
    return Listed(
        **msgspec.structs.asdict(row),
        workspace=projects.name_of(state, learning.scope or ""),
        status=visible.status(learning),
        quiet=bool(marks.quiet),
        import_id=marks.batch,
        times_shown=times_shown,
        last_shown=last_shown,
        times_said=rules.times_said(state, learning) if is_own_rule else 0,
        last_said=rules.last_said(state, learning) if is_own_rule else None,
        reach=rules.reach(state, learning) if is_own_rule or row.pinned else None,
    )


def details(state: State, learning: Item) -> dict[str, Any]:
    """For `journal_get` and `journal show`, of a learning or of the ticket whose lesson it is."""
    fields = {"files": [], "pinned": False} | of(state, learning).json()
    return {key: fields[key] for key in _DETAILED if key in fields} | {
        "supersedes": predecessors_of(state, learning.id),
        "superseded_by": succession.superseders(state, learning.id),
    }


def predecessors_of(state: State, newer: str) -> list[str]:
    """The ids of the learnings that it corrects directly, for everyone or for its own readers."""
    return [*succession.superseded(state, newer), *set_aside.corrected_by(state, newer)]
