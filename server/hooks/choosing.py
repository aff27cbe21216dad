"""What bears on each moment.

A choice does not depend on what the session has seen; that is taken out afterwards. So a second
hook for the same moment is silent, where it would otherwise offer the next best.
"""

import re
from itertools import islice

from projections import items
from projections.items import Item
from projections.learnings import learnings, worth
from projections.search import thresholds
from projections.shown import seen, sessions
from projections.state import State
from projections.systems import cycle, work
from projections.systems.cycle import Ticket
from server.hooks import files
from server.hooks.input import tool_of
from server.hooks.wording import Section
from server.learnings import trust
from server.learnings.briefing import may_fill_it, open_work
from server.learnings.instructed import Instructed
from server.pipeline.call import Look

_TICKETS, _PLANS, _LEARNINGS = 5, 3, 5
_CONSIDERED, _WEIGHED = 50, 15
_READ = 300
"""The most learnings that are read in search of those that name no file."""
_FILE = r"\w/[\w-]+\.[A-Za-z]{1,5}\b"


def at_start(look: Look) -> list[Section]:
    """What follows the pins and the rules in a briefing."""
    under_way = open_work(look.state, look.place, "", _CONSIDERED)
    own = [
        ticket for ticket in sessions.tickets_of(look.state, look.client.actor) if ticket.is_open
    ]
    others = [ticket for ticket in under_way.tickets if ticket not in own][
        : max(0, _TICKETS - len(own))
    ]
    return [
        Section(", open tickets of this session", _items(look.state, own)),
        Section(", open tickets that may be another agent's", _items(look.state, others)),
        Section(", unfinished plans", under_way.plans[:_PLANS]),
        Section("", _most_worth(look)),
    ]


def _most_worth(look: Look) -> list[Item]:
    """The few notes that are most worth knowing before any task is known."""
    known = {learning.number for learning in look.visible.pins_and_rules()}
    instructed = Instructed(look.visible, look.place.root)
    best_first = worth.ranked(look.state, look.place.projects, look.visible.not_showing)
    ranked = (
        (item, score)
        for item, score in islice(best_first, _READ)
        if item.number not in known
        and not _names_a_file(look.state, item)
        and may_fill_it(look.visible, instructed, item)
    )
    best = list(islice(ranked, _WEIGHED))
    weighed = {item: score * trust.weight(look, item) for item, score in best}
    return sorted(weighed, key=weighed.__getitem__, reverse=True)[:_LEARNINGS]


def _names_a_file(state: State, learning: Item) -> bool:
    """Whether it names or cites a file. Such a note waits until that file is read."""
    if learnings.files(state, learning) or re.search(_FILE, learnings.text(state, learning)):
        return True
    code = work.cited(state, learning)
    return bool(code and any(citation.kind == "path" for citation in code.cites))


def on_prompt(look: Look) -> list[Section]:
    prompt = look.input.prompt
    if not (prompt.strip() and files.has_learnings(look.state, look.place)):
        return []
    weigh, allowed = files.preferences(look)
    found = look.searcher().worth_pushing(
        prompt, look.visible, threshold=thresholds.PROMPT, weigh=weigh, allowed=allowed
    )
    return [Section("", [hit.item for hit in found.hits])]


def on_tool(look: Look) -> list[Section]:
    given = look.input
    on_error, named = files.quoting(look, given.error), files.naming(look, given.files)
    on_files = [learning for learning in named if learning not in on_error]
    which = "this file" if len(given.files) == 1 else "these files"
    return [
        Section(" on this error", on_error),
        Section(f" on {which}", on_files[: files.MOST - len(on_error)]),
    ]


def left_open(look: Look) -> list[Section]:
    """The tickets to remind a session of as its turn ends."""
    state, session = look.state, look.client.actor
    if own := sessions.tickets_of(state, session):
        heading = "Still open in the reasoning journal, from this session:"
        return [Section(heading, _items(state, [ticket for ticket in own if ticket.is_open]))]
    heading = (
        "Still open in the reasoning journal. Unless you opened it yourself, it is another "
        "agent's: leave it alone."
    )
    holder = cycle.lane_holder(state, look.place.checkout, "")
    guessed = [holder] if holder and _may_be_its_own(state, session, holder) else []
    return [Section(heading, _items(state, guessed))]


def _may_be_its_own(state: State, session: str, ticket: Ticket) -> bool:
    """Whether a ticket that is tied to no session is worth reminding this one of.

    One that was left behind is named once, so that it does not hold up every session.
    """
    if sessions.tied_to(state, ticket.id):
        return False
    used_since = state.seqs_under(ticket.id)[-1] > (sessions.first_seq(state, session) or 0)
    return used_since or not reminded(state, items.need(state, "ticket", ticket.id))


def reminded(state: State, ticket: Item) -> set[str]:
    """The sessions that have been told that it is still open."""
    heads = (state.event(showing.seq).head for showing in seen.of_item(state, ticket.n))
    return {head.actor for head in heads if head.tool == tool_of("stop")}


def _items(state: State, tickets: list[Ticket]) -> list[Item]:
    return [items.need(state, "ticket", ticket.id) for ticket in tickets[:_TICKETS]]
