"""Who was shown an item, who was shown what they then learned, and so on.

This follows what was shown. Whether it changed anyone's mind is not in the log.
"""

from collections import Counter
from collections.abc import Collection
from operator import attrgetter

import msgspec

from projections import items
from projections.audit import namesakes
from projections.audit.mention import Mention, caller, mention
from projections.items import Item
from projections.state import State, args_of, text_in
from projections.systems import cycle, shown

# The tickets, not yet settled, that were shown these items. With min(), SQLite takes the other
# columns from the earliest showing.
_ARRIVALS = """
SELECT tickets.id, first.n, first.seq, inferred, closed, outcome, reverted, items.n, items.seq, live
FROM (SELECT ticket AS id, n, min(seq) AS seq, checkout IS NOT NULL AS inferred
      FROM json_each(?) CROSS JOIN shown ON n = value
      WHERE ticket NOT IN temp.settled GROUP BY ticket) AS first
CROSS JOIN tickets USING (id)
LEFT JOIN items INDEXED BY items_by_id ON items.id = tickets.id AND kind = 'learning'
"""


class Reached(msgspec.Struct, gc=False):
    """A ticket, at the fewest steps from the item."""

    ticket: str
    depth: int
    via: str
    """The id of what it was shown: at depth 1 the item, further on a ticket's learning."""
    seq: int
    """When it was first shown that."""
    inferred: bool
    after_learning: bool
    """It had already written its learning, so the trail does not go on through it."""
    status: str
    outcome: str | None
    learning_standing: str | None
    task: str | None = None
    learning: str | None = None
    by: str | None = None


class Impact(msgspec.Struct, frozen=True, kw_only=True):
    item: Mention
    namesakes: list[str]
    """The kinds of the other things that its id names. They are traced with it."""
    total: int
    direct: int
    endings: dict[str, int]
    live_learnings: int
    """Written after being shown it, or something that followed it, and still shown to agents."""
    outside_tickets: list[int]
    """The events that showed it to a client with no ticket."""
    same_text: list[str]
    """Other live learnings with its text, which reverting it does not withdraw."""
    described: int
    """How many of `tickets`, from the first, have their `task`, `learning` and `by`."""
    tickets: list[Reached]


def impact(state: State, subject: Item, describe: int | None) -> Impact:
    named = namesakes.of(state, subject)
    subject, *others = named
    roots = [item for each in named for item in namesakes.covered_by(state, each)]
    # Whoever made one thing of this name may have been shown another.
    alone = subject.kind in ("ticket", "learning") or not others
    reached = _spread(state, {item.n: item.id for item in roots}, subject.ticket if alone else None)
    for each in reached[:describe]:
        _describe(state, each)
    showings = (each for item in roots for each in shown.of_item(state, item.n))
    return Impact(
        item=mention(state, subject),
        namesakes=[each.kind for each in others],
        total=len(reached),
        direct=sum(each.depth == 1 for each in reached),
        endings=dict(Counter(each.outcome or each.status for each in reached)),
        live_learnings=sum(
            each.learning_standing == "live" and not each.after_learning for each in reached
        ),
        outside_tickets=sorted({each.seq for each in showings if each.ticket is None}),
        same_text=_twins(state, subject),
        described=len(reached[:describe]),
        tickets=reached,
    )


def _listed(values: Collection[int] | Collection[str]) -> str:
    return msgspec.json.encode(sorted(values)).decode()  # In order, they share pages.


def _spread(state: State, frontier: dict[int, str], owner: str | None) -> list[Reached]:
    # A popular lesson leads to every showing there is, so each level is sifted inside SQLite.
    state.run("PRAGMA cache_size = -64000")
    state.run("CREATE TEMP TABLE settled (id TEXT PRIMARY KEY) WITHOUT ROWID")
    reached: dict[str, Reached] = {}
    settled, depth = [owner] if owner else [], 0
    while frontier:
        state.run(
            "INSERT OR IGNORE INTO temp.settled SELECT value FROM json_each(?)", _listed(settled)
        )
        arrivals = state.run(_ARRIVALS, _listed(frontier))
        learnings, settled, depth = {}, [], depth + 1
        for id_, n, seq, inferred, closed, outcome, reverted, learning, learned, live in arrivals:
            late = learned is not None and seq >= learned
            if late and id_ in reached:
                continue
            status = "reverted" if reverted else "closed" if closed else "open"
            hidden = "reverted" if reverted else "superseded"
            standing = None if learning is None else "live" if live else hidden
            reached[id_] = Reached(
                id_, depth, frontier[n], seq, bool(inferred), late, status, outcome, standing
            )
            # One that saw it too late may yet have seen something that followed it in time.
            if not late:
                settled.append(id_)
                if learning is not None:
                    learnings[learning] = id_
        frontier = learnings
    state.run("DROP TABLE temp.settled")
    return sorted(reached.values(), key=attrgetter("depth", "seq"))


def _describe(state: State, reached: Reached) -> None:
    opening = state.event(cycle.need_ticket(state, reached.ticket).opened)
    learning = items.find(state, "learning", reached.ticket)
    reached.task = text_in(args_of(opening), "task_description")
    reached.learning = cycle.learning_text(state, learning) if learning else None
    reached.by = caller(opening).name


def _twins(state: State, item: Item) -> list[str]:
    if item.kind != "learning":
        return []
    others = (items.at(state, n) for n in sorted(cycle.with_its_text(state, item)) if n != item.n)
    return [each.id for each in others if each.live]
