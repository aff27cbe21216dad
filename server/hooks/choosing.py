"""What bears on each moment.

A choice does not depend on what the session has seen; that is taken out afterwards. So a second
hook for the same moment is silent, where it would otherwise offer the next best.
"""

from functools import partial
from itertools import islice

from projections import items
from projections.items import Item
from projections.learnings import learnings, worth
from projections.search import thresholds
from projections.shown import seen, sessions
from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.call import Look
from server.hooks import files
from server.hooks.wording import Section
from server.learnings import trust
from server.learnings.briefing import briefing

_TICKETS, _PLANS, _LEARNINGS = 5, 3, 5
_CONSIDERED, _WEIGHED = 50, 15


def at_start(look: Look) -> list[Section]:
    of = briefing(look.state, look.place, "", _CONSIDERED)
    own = [t for t in sessions.tickets_of(look.state, look.client.actor) if t.is_open]
    others = [each for each in of.tickets if each not in own][: max(0, _TICKETS - len(own))]
    return [
        Section(" ".join([*of.pins.notes, of.pins.heading]), of.pins.shown, of.pins.width),
        Section("Open tickets of this session:", _items(look.state, own)),
        Section("Open tickets, which may be another agent's:", _items(look.state, others)),
        Section("Unfinished plans:", of.plans[:_PLANS]),
        Section("Learnings most worth knowing:", _most_worth(look, of.pins.shown)),
    ]


def _most_worth(look: Look, besides: list[Item]) -> list[Item]:
    known = {each.number for each in besides}
    unseen = learnings.after_the_split(look.state, look.place.projects)
    ranked = (
        (item, score)
        for item, score in worth.ranked(look.state, look.place.projects)
        if item.number not in known
        and item.n not in unseen
        and learnings.may_push(look.state, item)
    )
    best = list(islice(ranked, _WEIGHED))
    best.sort(key=lambda each: each[1] * trust.weight(look, each[0]), reverse=True)
    return [item for item, _ in best[:_LEARNINGS]]


def on_prompt(look: Look) -> list[Section]:
    return [Section("Learnings:", _matching(look, look.input.prompt))]


def on_tool(look: Look) -> list[Section]:
    on_error = _matching(look, look.input.error, is_error=True)
    named = files.naming(
        look.state, look.searcher, look.place, look.input.files, partial(trust.weight, look)
    )
    on_files = [each for each in named if each not in on_error]
    which = "this file" if len(look.input.files) == 1 else "these files"
    return [
        Section("Learnings that match this error:", on_error),
        Section(f"Learnings about {which}:", on_files[: files.MOST - len(on_error)]),
    ]


def _matching(look: Look, text: str, *, is_error: bool = False) -> list[Item]:
    if not (text.strip() and files.has_learnings(look.state, look.place)):
        return []
    weigh, allowed = files.preferences(look.state, partial(trust.weight, look))
    threshold = thresholds.ERROR if is_error else thresholds.PROMPT
    found = look.searcher().worth_pushing(
        text,
        look.place.projects,
        threshold=threshold,
        weigh=weigh,
        allowed=allowed,
        is_error=is_error,
    )
    return [hit.item for hit in found.hits]


def left_open(look: Look) -> list[Section]:
    state, session = look.state, look.client.actor
    if own := sessions.tickets_of(state, session):
        heading = "Still open in the reasoning journal, from this session:"
        return [Section(heading, _items(state, [each for each in own if each.is_open]))]
    heading = (
        "Still open in the reasoning journal. Unless you opened it yourself, it is another "
        "agent's: leave it alone."
    )
    holder = cycle.lane_holder(state, look.place.checkout, "")
    guessed = [holder] if holder and _may_be_its_own(state, session, holder) else []
    return [Section(heading, _items(state, guessed))]


def _may_be_its_own(state: State, session: str, ticket: Ticket) -> bool:
    """For a client without the tool hook. A ticket left behind does not hold up every session."""
    if sessions.tied_to(state, ticket.id):
        return False
    used_since = state.seqs_under(ticket.id)[-1] > (sessions.first_seq(state, session) or 0)
    return used_since or not reminded(state, items.need(state, "ticket", ticket.id))


def reminded(state: State, ticket: Item) -> set[str]:
    """The sessions that have been told that it is still open."""
    heads = (state.event(each.seq).head for each in seen.of_item(state, ticket.n))
    return {head.actor for head in heads if head.tool == "hook stop"}


def _items(state: State, tickets: list[Ticket]) -> list[Item]:
    return [items.need(state, "ticket", each.id) for each in tickets[:_TICKETS]]
