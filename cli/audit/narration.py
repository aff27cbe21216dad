"""A story and an impact, as text for a terminal.

An agent's text is put on one line, or indented under its step, so that it cannot pose as ours.
"""

import textwrap
from collections import defaultdict
from typing import Any

from cli import terminal
from cli.terminal import counted, one_line, say
from projections.audit.impact import Impact, Reached
from projections.audit.mention import Mention
from projections.audit.story import Step, Story

_WIDTH = 100
_MARGIN = " " * 18
_TEXT_CHARACTERS = 400
_DEEPEST_INDENT = 8
_COLOURS = {"refused": "yellow", "reverted": "red", "restored": "green"}
_NAMES_ITS_TOOL = ("search", "read", "call", "refused", "briefing")


def noun(kind: str) -> str:
    return "thought" if kind in ("node", "reasoning") else kind


def short(kind: str, id_: str) -> str:
    return id_[:8] if kind in ("ticket", "learning") else id_


def had_ended(reverted: dict[str, int]) -> str:
    return "had been: " + ", ".join(f"{count} {name}" for name, count in sorted(reverted.items()))


def _label(item: Mention) -> str:
    tag = f"its task: {item.tag}" if item.tag and item.kind == "learning" else item.tag
    about = [tag, item.imported_from and f"imported from {item.imported_from}"]
    said = ", ".join(filter(None, about))
    return f"{noun(item.kind)} {short(item.kind, item.id)}" + (f" ({said})" if said else "")


def _fate(item: Mention) -> str:
    if item.status == "live":
        return ""
    newer = item.superseded_by
    by = f" by {newer[:8]}" if newer and newer != item.id else ""
    word = "WITHDRAWN" if item.status == "reverted" else item.status.upper()
    return f"since {word}{by}" + (f" at seq {item.since}" if item.since else "")


def _say_text(text: str, margin: str, full: bool = False) -> None:
    room = _WIDTH - len(margin)
    lines = text.split("\n") if full else [one_line(text, _TEXT_CHARACTERS)]
    for line in lines if text else ():
        say("\n".join(margin + row for row in textwrap.wrap(terminal.inert(line), room)))


def say_mention(lead: str, item: Mention, margin: str, full: bool = False) -> None:
    fate = _fate(item)
    heading = one_line(f"{_label(item)}, {fate}" if fate else _label(item), 200)
    say(f"{lead}{heading}", colour="red" if fate else None)
    _say_text(item.text, margin, full)


def say_story(story: Story, *, full: bool) -> None:
    budget = f"{story.tokens_spent} of {story.token_budget}" if story.token_budget else None
    terminal.fields(
        {
            "ticket": story.ticket,
            "workspace": story.workspace,
            "opened": f"{terminal.when(story.opened)} by {story.by.name}",
            "agent": story.agent,
            "imported from": story.imported_from,
            "status": ", ".join(filter(None, [story.status, story.outcome])),
            "tokens": budget,
        }
    )
    say()
    for step in story.steps:
        _say_step(step, story, full)
    say()
    for learning in story.learnings:
        which = "" if learning.id == story.ticket else f" {one_line(learning.id[:8])}"
        say(f"Its learning{which} is {_fate(learning).removeprefix('since ') or 'live'}.")
    if not story.learnings:
        say("It has no learning.")
    if story.shown_to:
        others = counted(story.shown_to, "other ticket")
        say(f"Its work was shown to {others}: journal impact {one_line(story.ticket[:8])}")


def _say_step(step: Step, story: Story, full: bool) -> None:
    details = dict(step.details)
    about = [
        terminal.when(step.ts)[11 if step.ts[:10] == story.opened[:10] else 0 :],
        step.tool if step.kind in _NAMES_ITS_TOOL else step.id,
        details.pop("outcome", None) if step.kind == "closed" else None,
        details.pop("code", None),
        f"by {step.by.name}" if step.by.name != story.by.name else None,
        "inferred: shown in its checkout" if step.inferred else None,
        *step.marks,
    ]
    heading = one_line(", ".join(str(each) for each in about if each), 200)
    say(f"{step.seq:>6}  {step.kind:<10}{heading}", bold=True, colour=_COLOURS.get(step.kind))
    _say_text(step.text, _MARGIN, full)
    for key, value in details.items():
        _say_text(f"{key.replace('_', ' ')}: {_plain(value)}", _MARGIN, full)
    for item in step.shown:
        say_mention(f"{'shown':>15}   ", item, _MARGIN + "  ", full)
    if step.kind == "search" and not step.shown:
        say(f"{'shown':>15}   nothing")


def _plain(value: Any) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def say_impact(impact: Impact) -> None:
    say_mention("", impact.item, "  ")
    say()
    listed = impact.tickets[: impact.described]
    below = defaultdict(list)
    for each in listed:
        below[each.via_ticket].append(each)
    waiting = below[None][::-1]
    while waiting:
        each = waiting.pop()
        _say_reached(each, impact)
        waiting += below[each.ticket][::-1]
    if listed:
        say()
    for sentence in _summary(impact):
        terminal.paragraph(sentence)
    if len(listed) < impact.total:
        terminal.note(f"The nearest {len(listed)} tickets; --limit 0 lists them all.")


def _say_reached(each: Reached, impact: Impact) -> None:
    margin = "    " * (min(each.depth, _DEEPEST_INDENT) - 1)
    what = "it" if each.via == impact.item.id else each.via
    about = [
        ", ".join(filter(None, [each.outcome, each.status if each.status != "closed" else None])),
        f"by {each.by}",
        f"shown {what if each.depth == 1 else each.via[:8]} at seq {each.seq}",
        "inferred" if each.inferred else None,
        "only after writing its learning" if each.after_learning else None,
    ]
    heading = one_line(f"{each.ticket[:8]} {', '.join(filter(None, about))}", 200)
    say(f"{margin}{heading}", bold=True, colour="red" if each.outcome == "failure" else None)
    room = _WIDTH - len(margin)
    say(f"{margin}  {one_line(f'task: {each.task}', room - 2)}")
    if each.learning is not None:
        learned = f"learning ({each.learning_status}): {each.learning}"
        say(f"{margin}  {one_line(learned, room - 2)}")


def _summary(impact: Impact) -> list[str]:
    sentences = ["No other ticket was shown it."]
    if impact.total:
        endings = ", ".join(f"{count} {name}" for name, count in sorted(impact.endings.items()))
        sentences = [
            f"Shown to {counted(impact.direct, 'ticket')}, and {impact.total - impact.direct} more "
            f"through their learnings: {endings}.",
            f"Still live: {counted(impact.live_learnings, 'learning')} written after that. "
            "The log says what was shown, not what it caused.",
        ]
    if impact.namesakes:
        kinds = " and a ".join(map(noun, impact.namesakes))
        sentences.append(f"The id also names a {kinds}, which this answer covers too.")
    if loose := impact.outside_tickets:
        seqs = ", ".join(map(str, loose[-10:]))
        sentences.append(f"Outside any ticket: {counted(len(loose), 'call')}, last at seq {seqs}.")
    if twins := impact.same_text:
        ids = ", ".join(each[:8] for each in twins[:10])
        sentences.append(
            f"The same text is live in {counted(len(twins), 'other learning')}: {ids}."
        )
    return sentences
