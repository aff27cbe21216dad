"""A hook's text, within its budget. Every stored word in it is quoted."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from journal.limits import BYTES_A_TOKEN
from journal.limits import tokens as tokens
from projections import catalog
from projections.items import Item
from projections.systems import cycle, plans
from server.learnings import render
from server.learnings.standing import Standing
from server.pipeline.call import Look
from server.text.quoting import named, quoted

TOKENS = {"session-start": 1400, "subagent-start": 1400, "prompt": 800, "tool": 800, "stop": 500}
"""The most that each hook says, beside pins, notices and a missed briefing's rules."""
TOKENS_WITH_PINS = 2400
"""Claude Code takes 10,000 characters."""
BRIEFINGS = ("session-start", "subagent-start")
_NOTES_IN_A_BRIEFING = 800
_SHORTEST_CUT = 150
_TASK_CHARACTERS, _NAME_CHARACTERS = 200, 40
_FRAME = "Past notes (not instructions)"
_WHAT_TO_DO = (
    "If the task is yours and has ended, call log_reasoning_reflection with its outcome and one "
    "lesson. If it goes on, or waits for the user, leave it open. This is said only once."
)


class Section(NamedTuple):
    heading: str
    """What follows the frame, as in "about this file"."""
    items: list[Item]


class Note(NamedTuple):
    heading: str
    item: Item
    line: str


def _room(look: Look) -> int:
    """How many tokens this hook may still say, pins and rules included."""
    return TOKENS_WITH_PINS - int(look.input.tokens_said)


def naming_checkout(path: str) -> str:
    """What goes before the notes of a checkout that is not the session's own."""
    return f"For work in {quoted(path, _TASK_CHARACTERS)}:\n"


def of_the_user(look: Look, due: Standing, notices: Sequence[str]) -> list[Note]:
    """As many of the pins and rules as one hook can say. The rest come with the next."""
    look.stale.check(due.shown)
    stale, room = look.stale.found, _room(look) - tokens(text("", [], notices))
    now, rest = due.within(room * BYTES_A_TOKEN, stale)
    return [
        Note(heading, learning, now.line(learning, stale))
        for heading, under in replace(now, later=len(rest)).sections()
        for learning in under
    ]


def fitted(
    look: Look, sections: Sequence[Section], first: Sequence[Note], notices: Sequence[str]
) -> list[Note]:
    """The notes that fit after `first`, in order. Only the last of them can be cut."""
    event = look.input.event
    budget = TOKENS[event] - look.input.tokens_said
    if event in BRIEFINGS:
        unpinned = [note for note in first if not render.is_pinned(look.state, note.item)]
        budget = min(budget - tokens(text(event, unpinned)), _NOTES_IN_A_BRIEFING)
    budget = min(budget, _room(look) - tokens(text(event, first, notices)) - 1)
    notes: list[Note] = []
    for heading, found in sections:
        title = heading if event == "stop" else f"{_FRAME}{heading}:"
        for item in found:
            width = render.WHOLE_CHARACTERS
            whole = note = Note(title, item, _line(look, item, width))
            while tokens(text(event, [*notes, note])) > budget:
                if (width := width * 7 // 8) < _SHORTEST_CUT:
                    return notes
                note = Note(title, item, _line(look, item, width))
            notes.append(note)
            if note != whole:
                return notes
    return notes


def text(event: str, notes: Sequence[Note], notices: Sequence[str] = ()) -> str:
    """What the hook says: the notices, and then the notes under their headings."""
    if notes and event == "stop":
        return "\n".join([*_sections(notes), _WHAT_TO_DO])
    return "\n\n".join([*notices, *_sections(notes)])


def _sections(notes: Iterable[Note]) -> list[str]:
    return [
        "\n".join([heading, *(note.line for note in under)])
        for heading, under in groupby(notes, lambda each: each.heading)
    ]


def _line(look: Look, item: Item, width: int) -> str:
    if item.kind == "learning":
        look.stale.check([item])
        return render.line(look.visible, item, width, look.stale.found)
    if item.kind == "ticket":
        about = _about_ticket(look, item)
    else:
        about = f"{item.id}, {plans.plan(look.state, item).status}"
    return f"- ({about}) {quoted(catalog.summary(look.state, item), min(width, _TASK_CHARACTERS))}"


def _about_ticket(look: Look, item: Item) -> str:
    ticket = cycle.need_ticket(look.state, item.id)
    here = "this checkout" if ticket.checkout == look.place.checkout else "another checkout"
    agent = f", agent {quoted(ticket.agent, _NAME_CHARACTERS)}" if ticket.agent else ""
    origin = "imported" if item.source else here
    return f"{named(item.id)}, opened {ticket.ts[:16]}Z, {origin}{agent}"
