"""Thoughts and their links, as a graph to draw."""

from collections.abc import Iterable, Iterator

import msgspec

from projections import catalog, items
from projections.audit.mention import THOUGHTS
from projections.items import Item
from projections.state import State
from projections.systems import graph


class Vertex(msgspec.Struct, frozen=True, gc=False):
    id: str
    seq: int
    kind: str
    ticket: str | None
    text: str
    status: str = msgspec.field(name="standing")
    outside: bool
    """It was not asked for, but is linked to one that was."""


class Arrow(msgspec.Struct, frozen=True, gc=False):
    """From a thought to the earlier one that it bears on. The ends are places in `vertices`."""

    source: int
    target: int
    kind: str
    """builds_on, challenges, revises, branches_from, follows, or an imported store's own word."""


class Diagram(msgspec.Struct, frozen=True):
    vertices: list[Vertex]
    arrows: list[Arrow]


def made_by(state: State, seqs: Iterable[int]) -> list[Item]:
    wanted = set(seqs)
    return [item for item in items.select(state, "ORDER BY n") if item.seq in wanted]


def diagram(state: State, made: Iterable[Item]) -> Diagram:
    """Of the thoughts among these items, withdrawn ones too."""
    own = {item.n: item for item in made if item.kind in THOUGHTS}
    links = dict.fromkeys(link for item in own.values() for link in _links(state, item))
    linked = {(source, target) for source, target, _ in links}
    links |= dict.fromkeys(each for each in _sequence(state, own) if each[:2] not in linked)
    numbers = sorted({*own, *(n for link in links for n in link[:2])})
    place = {n: index for index, n in enumerate(numbers)}
    return Diagram(
        [_vertex(state, own.get(n) or items.at(state, n), n not in own) for n in numbers],
        [Arrow(place[source], place[target], kind) for source, target, kind in links],
    )


def _vertex(state: State, item: Item, outside: bool) -> Vertex:
    text, status = catalog.summary(state, item), catalog.status(state, item)
    return Vertex(item.id, item.seq, item.kind, item.ticket, text, status, outside)


def _links(state: State, item: Item) -> Iterator[tuple[int, int, str]]:
    if item.kind in ("node", "reasoning"):
        sql = "SELECT source, target, kind FROM edges WHERE source = :n OR target = :n"
        yield from state.run(sql, n=item.n)
        node = graph.node(state, item)
        for target, kind in ((node.revises, "revises"), (node.branched_from, "branches_from")):
            if target:
                yield item.n, target, kind


def _sequence(state: State, own: dict[int, Item]) -> Iterator[tuple[int, int, str]]:
    """Each thought follows the one before it under its ticket, in its session or by its client."""
    last: dict[str, int] = {}
    for item in own.values():
        if item.kind == "node" and not item.ticket:
            before = item.previous if item.previous in own else None
        else:
            thread = item.ticket or state.event(item.seq).head.actor
            before, last[thread] = last.get(thread), item.n
        if before:
            yield item.n, before, "follows"
