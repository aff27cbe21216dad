"""Keeping texts out of an audit that a reader may not see.

An audit tells of every event, and finds its texts in many ways. So it is given a state whose events
come with placeholders, and cannot show what it was never handed.
"""

from collections.abc import Callable, Collection
from typing import Any

import msgspec

from journal.line import Event
from projections.learnings import privacy
from projections.learnings.visible import Visible
from projections.state import State, args_of, json_list, text_in

PRIVATE, OF_ANOTHER_PROJECT = "[private]", "[another project's]"
_WHO = ("client", "user", "writer", "tokens", "code")
_WHERE = ("project", "project_name", "checkout")


class _Withheld(Event, frozen=True, gc=False):
    """An event with another body than its line has."""

    shown: bytes = b"{}"

    @property
    def raw_body(self) -> bytes:
        return self.shown


def _with_body(event: Event, body: dict[str, Any]) -> Event:
    return _Withheld(event.hash, event.head, event.line, event.place, msgspec.json.encode(body))


class Withholding(State):
    """For reading only. Never search through it, or the index would keep its placeholders."""

    def __init__(self, state: State, as_shown: Callable[[Event], Event]) -> None:
        super().__init__(state.db, state.log)
        self._state, self._as_shown = state, as_shown

    def as_shown(self, event: Event) -> Event:
        return self._as_shown(self._state.as_shown(event))

    def event(self, seq: int) -> Event:
        return self._as_shown(self._state.event(seq))


def private_to_others(visible: Visible) -> State:
    """The reader's state, without the texts that are private to anyone else."""
    if visible.users is None or (not any(visible.users) and not visible.private_to_others):
        return visible.state
    return Withholding(visible.state, private_texts(visible))


def private_texts(visible: Visible, also: Collection[str] = ()) -> Callable[[Event], Event]:
    """A function that takes out of an event what is private to anyone but the reader.

    `also` has the ids of more learnings to treat so.
    """
    state, users = visible.state, visible.users or ()
    sql = "SELECT items.id FROM json_each(?) CROSS JOIN items ON n = value"
    private = {*state.column(sql, json_list(visible.private_to_others)), *also}

    def as_shown(event: Event) -> Event:
        is_own = privacy.user_of(event) in users
        if not private.isdisjoint(_learnings_named(event)) or (
            not is_own and _may_be_private(event)
        ):
            # A reflection's body also has its ticket's work, which is no secret.
            work = ("git",) if event.head.tool == "log_reasoning_reflection" else ()
            return _with_placeholders(event, PRIVATE, (*_WHO, *_WHERE, *work))
        return event if is_own else without_quotes(event)

    return as_shown


def without_quotes(event: Event) -> Event:
    """The event without the user's words behind a rule, which are never for others."""
    if b'"quote' not in event.raw_body:
        return event
    args = {key: value for key, value in args_of(event).items() if key != "quote"}
    return _with_body(event, event.body | {"args": args, "quotes": []})


def other_projects(own_seqs: Collection[int]) -> Callable[[Event], Event]:
    """A function that takes the text out of every event but these."""

    def as_shown(event: Event) -> Event:
        if event.head.seq in own_seqs:
            return event
        return _with_placeholders(event, OF_ANOTHER_PROJECT, _WHO)

    return as_shown


def _learnings_named(event: Event) -> list[str]:
    """The ids of the learnings that it writes or changes."""
    return [
        text_in(fact, "id") or event.head.ticket or ""
        for fact in event.facts
        if text_in(fact, "type").startswith(("learning.", "rule."))
        and text_in(fact, "type") != "learning.voted"
        # A correction that sets a learning aside is private or not by itself.
        and not (text_in(fact, "type") == "learning.set_aside" and fact.get("by"))
    ]


def _may_be_private(event: Event) -> bool:
    """Whether it holds words that no learning accounts for: a refused call's, or a repeat's."""
    head, args = event.head, args_of(event)
    if head.tool == "remember":
        is_saved = any(fact.get("type") == "learning.remembered" for fact in event.facts)
        return bool(args.get("rule")) and not is_saved
    is_private = args.get("rule") or args.get("private") or head.tool != "learnings add"
    return head.outcome != "ok" and head.tool.startswith("learnings ") and bool(is_private)


def _with_placeholders(event: Event, placeholder: str, kept: Collection[str]) -> Event:
    body: dict[str, Any] = dict.fromkeys(event.body.keys() & {*_WHERE, "error"}, placeholder)
    body["args"] = {key: placeholder for key, value in args_of(event).items() if type(value) is str}
    body |= {key: event.body[key] for key in kept if key in event.body}
    return _with_body(event, body)
