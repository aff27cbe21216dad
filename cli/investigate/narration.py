"""A story and an impact, as text for a terminal.

An agent's text is put on one line, or indented under its step, so that it cannot pose as ours.
"""

import textwrap
from collections import defaultdict
from typing import Any

from cli.common import terminal
from cli.common.terminal import counted, one_line, say
from projections.audit.agent_sessions import SessionStory
from projections.audit.impact import Impact, Reached, ReachedSession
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
            "session": ", ".join(each[:8] for each in story.sessions),
            "imported from": story.imported_from,
            "status": ", ".join(filter(None, [story.status, story.outcome])),
            "tokens": budget,
        }
    )
    say()
    for step in story.steps:
        _say_step(step, story.opened, story.by.name, full)
    say()
    for learning in story.learnings:
        which = "" if learning.id == story.ticket else f" {one_line(learning.id[:8])}"
        say(f"Its learning{which} is {_fate(learning).removeprefix('since ') or 'live'}.")
    if not story.learnings:
        say("It has no learning.")
    if story.shown_to:
        others = counted(story.shown_to, "other ticket")
        say(f"Its work was shown to {others}: journal impact {one_line(story.ticket[:8])}")


def say_session(story: SessionStory, transcript: str | None, *, full: bool) -> None:
    terminal.fields(
        {
            "session": story.session,
            "workspace": story.workspace,
            "began": f"{terminal.when(story.began)} in {story.by.name}",
            "last active": terminal.when(story.last_active),
            "tickets": ", ".join(each[:8] for each in story.tickets),
            "subagents": story.subagents or None,
            "transcript": transcript,
        }
    )
    say()
    for step in story.steps:
        # Its hooks and its MCP connection give one client two names.
        _say_step(step, story.began, step.by.name if _is_own(step) else "", full)
    say()
    for each in story.learnings:
        fate = _fate(each).removeprefix("since ") or "live"
        say(f"Its learning {one_line(each.id[:8])} is {fate}.")
    if not story.learnings:
        say("It saved no learning.")
    if story.shown_to:
        say(f"Other tickets and sessions that were shown what it saved: {story.shown_to}.")


def _is_own(step: Step) -> bool:
    return step.kind not in ("reverted", "restored")


def _say_step(step: Step, began: str, opener: str, full: bool) -> None:
    details = dict(step.details)
    about = [
        terminal.when(step.ts)[11 if step.ts[:10] == began[:10] else 0 :],
        step.tool if step.kind in _NAMES_ITS_TOOL else step.id,
        details.pop("outcome", None) if step.kind == "closed" else None,
        details.pop("code", None),
        f"by {step.by.name}" if step.by.name != opener else None,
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
    listed: list[Reached | ReachedSession] = [*impact.tickets[: impact.described]]
    # A session that is listed as its tickets appears again only for what it saved outside them.
    agents = [each for each in impact.sessions if each.learnings or not each.tickets]
    listed += [each for each in agents if each.by is not None]
    ids = {_id_of(each) for each in listed}
    below = defaultdict(list)
    for each in sorted(listed, key=lambda each: (each.depth, each.seq)):
        source = each.via_ticket or each.via_session
        below[source if source in ids else None].append(each)
    waiting = below[None][::-1]
    while waiting:
        each = waiting.pop()
        if isinstance(each, Reached):
            _say_reached(each, impact)
        else:
            _say_reached_session(each, impact)
        waiting += below[_id_of(each)][::-1]
    if listed:
        say()
    for sentence in _summary(impact):
        terminal.paragraph(sentence)
    if len(listed) < impact.total + len(agents):
        nearest = "tickets and sessions" if agents else "tickets"
        terminal.note(f"The nearest {len(listed)} {nearest}; --limit 0 lists them all.")


def _id_of(each: Reached | ReachedSession) -> str:
    return each.ticket if isinstance(each, Reached) else each.session


def _margin(depth: int) -> str:
    return "    " * (min(depth, _DEEPEST_INDENT) - 1)


def _arrival(each: Reached | ReachedSession, impact: Impact) -> str:
    what = "it" if each.via == impact.item.id else each.via
    return f"shown {what if each.depth == 1 else each.via[:8]} at seq {each.seq}"


def _say_reached_session(each: ReachedSession, impact: Impact) -> None:
    margin = _margin(each.depth)
    of = f" of ticket {each.tickets[0][:8]}" if each.tickets else ""
    heading = f"{each.session[:8]} session{of}, by {each.by}, {_arrival(each, impact)}"
    say(f"{margin}{one_line(heading, 200)}", bold=True)
    if each.learning is not None:
        learned = f"learning {each.learnings[-1][:8]}: {each.learning}"
        say(f"{margin}  {one_line(learned, _WIDTH - len(margin) - 2)}")


def _say_reached(each: Reached, impact: Impact) -> None:
    margin = _margin(each.depth)
    about = [
        ", ".join(filter(None, [each.outcome, each.status if each.status != "closed" else None])),
        f"by {each.by}",
        _arrival(each, impact),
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
    sentences = []
    if impact.total:
        endings = ", ".join(f"{count} {name}" for name, count in sorted(impact.endings.items()))
        sentences.append(
            f"Shown to {counted(impact.direct, 'ticket')}, and {impact.total - impact.direct} more "
            f"through their learnings: {endings}."
        )
    if depths := [each.depth for each in impact.sessions if not each.tickets]:
        sentences.append(
            f"Shown to {counted(depths.count(1), 'session')} outside a ticket, and "
            f"{len(depths) - depths.count(1)} more through their learnings."
        )
    sentences.append(
        f"Still live: {counted(impact.live_learnings, 'learning')} written after that. "
        "The log says what was shown, not what it caused."
        if sentences
        else "No other ticket or session was shown it."
    )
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
