"""A ticket's or a session's story, as text for a terminal.

An agent's text is put on one line, or indented under its step, so that it cannot pose as ours.
"""

import textwrap
from typing import Any

from cli.common import terminal
from cli.common.terminal import say
from journal.line import short_id
from projections.audit.agent_sessions import SessionStory
from projections.audit.asides import Aside
from projections.audit.mention import Mention
from projections.audit.story import Step, Story
from server.text import display
from server.text.display import counted, inert, one_line

WIDTH = 100
_MARGIN = " " * 18
_TEXT_CHARACTERS = 400
_COLOURS = {"refused": "yellow", "reverted": "red", "restored": "green"}
_NAMES_ITS_TOOL = ("search", "read", "call", "refused")
_MAY_BE_ANOTHERS = ("reverted", "restored")


def listing(*parts: str | None) -> str:
    """The parts that are not empty, with commas between them."""
    return ", ".join(part for part in parts if part)


def noun(kind: str) -> str:
    return "thought" if kind in ("node", "reasoning") else kind


def short(kind: str, id_: str) -> str:
    return short_id(id_) if kind in ("ticket", "learning") else id_


def _label(item: Mention) -> str:
    about = listing(
        f"its task: {item.tag}" if item.tag and item.kind == "learning" else item.tag,
        f"imported from {item.imported_from}" if item.imported_from else None,
    )
    label = f"{noun(item.kind)} {short(item.kind, item.id)}"
    return f"{label} ({about})" if about else label


def fate_of(item: Mention | Aside) -> str:
    """What has become of it, as in `live` or `SUPERSEDED by 3f2a9c01 at seq 12`."""
    if item.status == "live":
        return "live"
    fate = "WITHDRAWN" if item.status == "reverted" else item.status.upper()
    if item.superseded_by and item.superseded_by != getattr(item, "id", None):
        fate += f" by {short_id(item.superseded_by)}"
    if item.since:
        fate += f" at seq {item.since}"
    if item.only_for:
        fate += f", for {one_line(item.only_for)} only"
    return fate


def _say_text(text: str, margin: str, full: bool = False) -> None:
    if not text:
        return
    for line in text.split("\n") if full else [one_line(text, _TEXT_CHARACTERS)]:
        rows = textwrap.wrap(inert(line), WIDTH - len(margin))
        say("\n".join(margin + row for row in rows))


def say_mention(lead: str, item: Mention, margin: str, full: bool = False) -> None:
    if item.status == "live":
        say(lead + one_line(_label(item), 200))
    else:
        say(lead + one_line(f"{_label(item)}, since {fate_of(item)}", 200), colour="red")
    _say_text(item.text, margin, full)


def say_story(story: Story, *, full: bool) -> None:
    budget = f"{story.tokens_spent} of {story.token_budget}" if story.token_budget else None
    terminal.fields(
        {
            "ticket": story.ticket,
            "workspace": story.workspace,
            "opened": f"{display.when(story.opened)} by {story.by.name}",
            "agent": story.agent,
            "session": ", ".join(short_id(session) for session in story.sessions),
            "imported from": story.imported_from,
            "status": listing(story.status, story.outcome),
            "tokens": budget,
        }
    )
    say()
    for step in story.steps:
        _say_step(step, story.opened, names_its_caller=step.by.name != story.by.name, full=full)
    say()
    for learning in story.learnings:
        which = "" if learning.id == story.ticket else f" {one_line(short_id(learning.id))}"
        say(f"Its learning{which}{_by_whom(learning, story.steps)} is {fate_of(learning)}.")
    if not story.learnings:
        say("It has no learning.")
    if story.shown_to:
        others = counted(story.shown_to, "other ticket")
        say(f"Its work was shown to {others}: journal impact {one_line(short_id(story.ticket))}")


def say_session(story: SessionStory, transcript: str, *, full: bool) -> None:
    terminal.fields(
        {
            "session": story.session,
            "workspace": story.workspace,
            "began": f"{display.when(story.began)} in {story.by.name}",
            "last active": display.when(story.last_active),
            "tickets": ", ".join(short_id(ticket) for ticket in story.tickets),
            "subagents": story.subagents or None,
            "imported": story.import_id
            and f"from its transcript, by import {short_id(story.import_id)}",
            "transcript": transcript,
        }
    )
    say()
    for step in story.steps:
        # Its hooks and its MCP connection give one client two names, so names cannot be compared.
        _say_step(step, story.began, names_its_caller=step.kind in _MAY_BE_ANOTHERS, full=full)
    say()
    for learning in story.learnings:
        which = one_line(short_id(learning.id)) + _by_whom(learning, story.steps)
        say(f"Its learning {which} is {fate_of(learning)}.")
    if story.import_id:
        say("What it was shown, and what it saved, before any hook saw it is not known.")
    elif not story.learnings:
        say("It saved no learning.")
    for learning in story.said:
        say_mention("What the user typed here is behind ", learning, "  ", full)
    if story.shown_to:
        say(f"Other tickets and sessions that were shown what it saved: {story.shown_to}.")


def _by_whom(learning: Mention, steps: list[Step]) -> str:
    """Words that name the subagent which saved a learning, if one did."""
    writers = [step.subagent for step in steps if step.seq == learning.seq and step.subagent]
    return f", by subagent {one_line(short_id(writers[0]))}," if writers else ""


def _say_step(step: Step, began: str, *, names_its_caller: bool, full: bool) -> None:
    details = dict(step.details)
    outcome = details.pop("outcome", None) if step.kind == "closed" else None
    listed, folded = step.shown, None
    if step.kind == "briefing" and step.shown and not full:
        listed = [item for item in step.shown if item.status != "live"]
        folded = f"shown {counted(len(step.shown), 'item')} (--full lists them)"
    about = listing(
        _time(step.ts, began),
        step.tool if step.kind in _NAMES_ITS_TOOL else step.id,
        str(outcome or ""),
        details.pop("code", None),
        f"by {step.by.name}" if names_its_caller else None,
        "inferred: shown in its checkout" if step.inferred else None,
        f"subagent {short_id(step.subagent)}" if step.subagent else None,
        *(mark for mark in step.marks if mark != "subagent"),
        folded,
    )
    heading = f"{step.seq:>6}  {step.kind:<10}{one_line(about, 200)}"
    say(heading, bold=True, colour=_COLOURS.get(step.kind))
    _say_text(step.text, _MARGIN, full)
    for key, value in details.items():
        _say_text(f"{key.replace('_', ' ')}: {_plain(value)}", _MARGIN, full)
    for item in listed:
        say_mention(f"{'shown':>15}   ", item, _MARGIN + "  ", full)
    if step.kind == "search" and not step.shown:
        say(f"{'shown':>15}   nothing")


def _time(ts: str, began: str) -> str:
    """Without the date, on the day that the story began."""
    return display.when(ts).removeprefix(f"{began[:10]} ")


def _plain(value: Any) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)
