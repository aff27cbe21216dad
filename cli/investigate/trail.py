"""The runs that an item reached, as a tree for a terminal."""

from collections import defaultdict

from cli.common import terminal
from cli.common.terminal import say
from cli.investigate.narration import WIDTH, fate_of, listing, noun, say_mention
from journal.line import short_id
from projections.audit.impact import Impact, Reached
from server.text.display import counted, one_line

_DEEPEST_INDENT = 8
_IDS = 10


def say_impact(impact: Impact) -> None:
    say_mention("", impact.item, "  ")
    for aside in impact.set_aside:
        say(f"It is live, but {fate_of(aside)}.", colour="red")
    say()
    every = impact.reached
    described = [reached for reached in every if reached.opening]
    for reached in _in_tree_order(described):
        _say_reached(reached, impact)
    if described:
        say()
    for sentence in _summary(impact):
        terminal.paragraph(sentence)
    if len(described) < len(every):
        has_sessions = any(reached.run.kind == "session" for reached in every)
        kinds = "tickets and sessions" if has_sessions else "tickets"
        terminal.note(f"The nearest {len(described)} {kinds}; --limit 0 lists them all.")


def _in_tree_order(listed: list[Reached]) -> list[Reached]:
    """Each comes after the one whose learning it was shown, and before that one's next sibling."""
    runs = {reached.run for reached in listed}
    below = defaultdict(list)
    for reached in sorted(listed, key=lambda reached: (reached.depth, reached.seq)):
        below[reached.via_run if reached.via_run in runs else None].append(reached)
    ordered = []
    waiting = below[None][::-1]
    while waiting:
        ordered.append(reached := waiting.pop())
        waiting += below[reached.run][::-1]
    return ordered


def _say_reached(reached: Reached, impact: Impact) -> None:
    margin = "    " * (min(reached.depth, _DEEPEST_INDENT) - 1)
    heading = one_line(f"{short_id(reached.run.id)} {_about(reached, impact)}", 200)
    say(margin + heading, bold=True, colour="red" if reached.outcome == "failure" else None)
    details = []
    if reached.opening and reached.opening.task is not None:
        details.append(f"task: {reached.opening.task}")
    if reached.learning is not None:
        is_a_ticket = reached.run.kind == "ticket"
        which = f"({reached.learning_status})" if is_a_ticket else short_id(reached.learnings[-1])
        details.append(f"learning {which}: {reached.learning}")
    for detail in details:
        say(f"{margin}  {one_line(detail, WIDTH - len(margin) - 2)}")


def _about(reached: Reached, impact: Impact) -> str:
    if reached.run.kind == "ticket":
        what = listing(reached.outcome, reached.status if reached.status != "closed" else None)
    else:
        what = f"session of ticket {short_id(reached.tickets[0])}" if reached.tickets else "session"
    if reached.depth > 1:
        via = short_id(reached.via)
    else:
        via = "it" if reached.via == impact.item.id else reached.via
    return listing(
        what,
        f"by {reached.opening.by}" if reached.opening else None,
        f"shown {via} at seq {reached.seq}",
        f"in subagent {short_id(reached.subagent)}" if reached.subagent else None,
        "since withdrawn for it" if reached.set_aside else None,
        "inferred" if reached.inferred else None,
        "only after writing its learning" if reached.after_learning else None,
    )


def _summary(impact: Impact) -> list[str]:
    sentences = []
    if tickets := impact.of_kind("ticket"):
        direct = sum(ticket.depth == 1 for ticket in tickets)
        endings = ", ".join(f"{count} {name}" for name, count in sorted(impact.endings.items()))
        sentences.append(
            f"Shown to {counted(direct, 'ticket')}, and {len(tickets) - direct} more "
            f"through their learnings: {endings}."
        )
    if sessions := impact.of_kind("session"):
        direct = sum(session.depth == 1 for session in sessions)
        with_tickets = sum(bool(session.tickets) for session in sessions)
        sentences.append(
            f"Shown to {counted(direct, 'session')}, and {len(sessions) - direct} more through "
            "their learnings"
            + (f": {with_tickets} of them worked under those tickets." if with_tickets else ".")
        )
    if sentences:
        sentences.append(
            f"Still live: {counted(impact.live_learnings, 'learning')} written after that. "
            "The log says what was shown, not what it caused."
        )
    else:
        sentences.append("No other ticket or session was shown it.")
    if impact.namesakes:
        kinds = " and a ".join(map(noun, impact.namesakes))
        sentences.append(f"The id also names a {kinds}, which this answer covers too.")
    if calls := impact.outside_tickets:
        seqs = ", ".join(map(str, calls[-_IDS:]))
        sentences.append(f"Outside any ticket: {counted(len(calls), 'call')}, last at seq {seqs}.")
    if twins := impact.same_text:
        ids = ", ".join(short_id(twin) for twin in twins[:_IDS])
        sentences.append(
            f"The same text is live in {counted(len(twins), 'other learning')}: {ids}."
        )
    return sentences
