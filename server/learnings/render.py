"""How a learning is shown to an agent: as a row of JSON, or as a line of prose."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec

from journal.code.records import Stale
from journal.line import short_id
from projections import projects
from projections.items import Item
from projections.learnings import evidence, learnings, rows
from projections.learnings.visible import Visible
from projections.state import State, text_in
from server.refusal import excerpt
from server.text.quoting import named, quoted, quoted_as_it_fits

TEXTS = ("task", "learning", "files", "author", "same_text_in", "stale")
"""The fields of a row that may be shortened to fit a reply."""
WHOLE_CHARACTERS = 2000
"""The longest note that is shown whole in prose."""
_LINE_CHARACTERS, _AUTHOR_CHARACTERS = 400, 60
_TWINS = 20
_WARNINGS, _PATH_CHARACTERS = 3, 100
_WARNING_BYTES = 1600
"""Shared by a call's stale learnings, so that warnings cannot crowd out the owner's rules."""
_ENTRY_BYTES = 120
Warnings = Mapping[str, Sequence[Stale]]
"""By the id of the learning, as `call.stale` has them."""
_NONE: Warnings = {}
TASK_ENDINGS = {
    "success": "from a task that succeeded",
    "failure": "from a task that failed",
    "abandoned": "from a task that was abandoned",
}


def row(state: State, learning: Item, stale: Warnings = _NONE) -> dict[str, Any]:
    return rows.of(state, learning, stale.get(learning.id, ())).json()


def line(
    visible: Visible,
    learning: Item,
    width: int = _LINE_CHARACTERS,
    stale: Warnings = _NONE,
    *,
    standing_labels: Sequence[str] | None = None,
) -> str:
    """One line of a list, with only the labels that change what an agent should do.

    `standing_labels` is given for a pin or a rule under a heading that says what it is.
    """
    state, under_own_heading = visible.state, standing_labels is not None
    id_, is_a_pin = _id_for_an_agent(learning.id), is_pinned(state, learning)
    teammate = text_in(state.event(learning.seq).body, "writer")
    pinned_by = learnings.pinned_by(state, learning) if is_a_pin else ""
    labels = {
        f"from {quoted(teammate, _AUTHOR_CHARACTERS)}": teammate,
        f"pinned by {quoted(pinned_by, _AUTHOR_CHARACTERS)}": pinned_by,
        "pinned by the owner": is_a_pin and not (pinned_by or under_own_heading),
        "the user's rule": not under_own_heading and visible.is_own_rule(learning),
        TASK_ENDINGS["failure"]: learning.tag == "failure",
        "DISPUTED": evidence.record(state, learning).disputed,
        "repeats a WITHDRAWN learning": evidence.withdrawn_originals(state, learning),
    }
    about = ", ".join(
        [id_, *(label for label in labels if labels[label]), *(standing_labels or ())]
    )
    text, is_whole = quoted_as_it_fits(learnings.text(state, learning), width)
    rest = "" if is_whole else f" (journal_get {id_} has the rest)"
    return f"- ({about}) {text}{rest}{_warning(learning, stale)}"


def _id_for_an_agent(id_: str) -> str:
    """The short id of a UUID. An imported id is given whole, since its start may be many ids'."""
    return short_id(id_) if re.match("[0-9a-f]{8}-", id_) else named(id_)


def is_pinned(state: State, learning: Item) -> bool:
    return bool(learnings.marks_of(state, learning).pinned)


def _share(every: Warnings) -> int:
    """How many bytes of warning each stale learning of a call may have."""
    return _WARNING_BYTES // sum(map(bool, every.values()))


def brief_stale(learning: Item, every: Warnings) -> list[Any]:
    """A row's `stale` within its share, for a row that cannot be left out. At least one stays."""
    stale = list(every[learning.id])
    while len(stale) > 1 and len(msgspec.json.encode(stale)) > _share(every):
        stale.pop()
    if len(msgspec.json.encode(stale)) > max(_share(every), _ENTRY_BYTES):
        stale = [Stale(excerpt(stale[0].what, _PATH_CHARACTERS), stale[0].change)]
    return list(msgspec.to_builtins(stale))


def _warning(learning: Item, every: Warnings) -> str:
    """What ends the line of a stale learning: as many of its changes as fit its share."""
    if not (stale := every.get(learning.id)):
        return ""
    room = _share(every)
    told = [change.phrase(partial(quoted, width=_PATH_CHARACTERS)) for change in stale[:_WARNINGS]]
    while told:
        more = f"; and {len(stale) - len(told)} more" if len(stale) > len(told) else ""
        if len((said := f" STALE in this checkout: {'; '.join(told)}{more}.").encode()) <= room:
            return said
        told.pop()
    return " STALE in this checkout; journal_get says why."


def lines(visible: Visible, shown: Iterable[Item], stale: Warnings = _NONE) -> str:
    return "\n".join(line(visible, learning, stale=stale) for learning in shown)


def same_text_in(visible: Visible, given: list[Item], besides: str | None = None) -> list[str]:
    """The ids of the other learnings that show, in the project of one of these, with its text."""
    own, found = {besides, *(learning.id for learning in given)}, []
    for learning in given:
        there = visible.in_projects(projects.linked(visible.state, learning.scope or ""))
        found += [twin.id for twin in there.twins(learning) if twin.id not in own]
    return list(dict.fromkeys(found))[:_TWINS]


def still_showing(visible: Visible, hidden: Iterable[str], besides: str | None = None) -> str:
    """A sentence that names them. Those with one text show as one, so a change may seem idle."""
    given = [learning for id_ in hidden if (learning := learnings.find(visible.state, id_))]
    others = ", ".join(map(named, same_text_in(visible, given, besides)))
    return f" The same text still shows from these learnings: {others}." if others else ""
