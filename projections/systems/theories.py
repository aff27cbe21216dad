"""Tiered knowledge, and the proposals that wait for a person.

Each version of a theory is an item, and only the newest is live. Its tier is the item's `tag` and
its step the item's `number`.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, get_args

import msgspec

from journal.facts import theories as facts
from journal.facts.theories import Link, LinkKind, Tier
from projections import items
from projections.items import Item, Origin
from projections.state import State, text_in
from projections.system import Details, Kind, System

_SCHEMA = """
CREATE TABLE theories (n INTEGER PRIMARY KEY, text INTEGER, immutable INTEGER);
CREATE TABLE links (n INTEGER, kind TEXT, target TEXT, PRIMARY KEY (n, kind, target)) WITHOUT ROWID;
CREATE TABLE tiers (id TEXT, seq INTEGER, ts TEXT, tier TEXT, via TEXT, PRIMARY KEY (id, seq))
    WITHOUT ROWID;
CREATE TABLE fetches (id TEXT PRIMARY KEY, count INTEGER, day TEXT) WITHOUT ROWID;
-- A primary key cannot hold NULL, so the step of theories without one is 'none'.
CREATE TABLE step_counts (step, tier TEXT, count INTEGER, PRIMARY KEY (step, tier)) WITHOUT ROWID;
CREATE TABLE proposals (n INTEGER PRIMARY KEY, tier TEXT, theory TEXT, decided INTEGER);
"""
TIERS: tuple[Tier, ...] = get_args(Tier)
HALF_LIFE_DAYS = 90


class Theory(msgspec.Struct, frozen=True):
    id: str
    title: str
    body: str
    tier: str
    step: int | None
    created_at: str
    updated_at: str
    source: str | None
    immutable: bool


class TheoryProposal(msgspec.Struct, frozen=True):
    id: str
    status: str
    title: str
    body: str
    tier: Tier
    rationale: str | None
    theory_id: str | None
    links: list[Link]


class StepCount(msgspec.Struct):
    step: int | None
    count: int
    tiers: dict[str, int]


def given(state: State, item: Item) -> dict[str, Any]:
    """The row or the proposal that this version's text came in."""
    return state.args(state.value("SELECT text FROM theories WHERE n = ?", item.n))


def versions(state: State, id_: str) -> list[Item]:
    """Newest first."""
    return list(items.select(state, "WHERE id = ? AND +kind = 'theory' ORDER BY n DESC", id_))


def is_immutable(state: State, item: Item) -> bool:
    return bool(state.value("SELECT immutable FROM theories WHERE n = ?", item.n))


def theory(state: State, item: Item) -> Theory:
    args = given(state, item)
    first = versions(state, item.id)[-1]
    original = args if first.n == item.n else given(state, first)
    return Theory(
        id=item.id,
        title=text_in(args, "title"),
        body=text_in(args, "body"),
        tier=item.tag or "",
        step=item.number,
        created_at=text_in(args, "created_at") or text_in(original, "created_at") or first.ts,
        updated_at=text_in(args, "updated_at") or item.ts,
        source=text_in(args, "source") or text_in(original, "source") or None,
        immutable=is_immutable(state, item),
    )


def title_and_body(state: State, item: Item) -> tuple[str, str]:
    args = given(state, item)
    return text_in(args, "title"), text_in(args, "body")


def title(state: State, item: Item) -> str:
    return title_and_body(state, item)[0]


def links(state: State, item: Item) -> list[Link]:
    sql = "SELECT kind, target FROM links WHERE n = ? ORDER BY kind, target"
    return [Link(*row) for row in state.run(sql, item.n)]


def linked(state: State, item: Item) -> dict[str, list[dict[str, str | None]]]:
    """A link may come before its theory does; until then its title is null."""
    by_kind: dict[str, list[dict[str, str | None]]] = {kind: [] for kind in get_args(LinkKind)}
    for link in links(state, item):
        target = items.find_live(state, "theory", link.to)
        by_kind[link.kind].append(
            {"id": link.to, "title": title(state, target) if target else None}
        )
    return by_kind


def history(state: State, id_: str) -> list[dict[str, Any]]:
    """Each tier that it has held, oldest first."""
    rows = state.run("SELECT tier, ts, via, seq FROM tiers WHERE id = ? ORDER BY seq", id_)
    return [dict(zip(("tier", "at", "via", "seq"), row, strict=True)) for row in rows]


def step_counts(state: State, low: int | None, high: int | None) -> list[StepCount]:
    """In step order. Theories without a step come last, and only when no bound is given."""
    counts: dict[int | None, StepCount] = {}
    rows = state.run(
        """SELECT nullif(step, 'none'), tier, count FROM step_counts WHERE count
           AND (:low IS NULL AND :high IS NULL OR step != 'none')
           AND (:low IS NULL OR step >= :low) AND (:high IS NULL OR step <= :high)
           ORDER BY step""",
        low=low,
        high=high,
    )
    for step, tier, count in rows:
        entry = counts.setdefault(step, StepCount(step, 0, dict.fromkeys(TIERS, 0)))
        entry.count += count
        entry.tiers[tier] = count
    return list(counts.values())


def vitality(state: State, ns: Sequence[int]) -> dict[int, float]:
    """From 0, never fetched, to 1: immutable, or fetched often and today."""
    rows = state.run(
        """SELECT n, immutable, count, day FROM json_each(?) AS wanted
           CROSS JOIN theories ON n = wanted.value CROSS JOIN items USING (n)
           LEFT JOIN fetches ON fetches.id = items.id WHERE immutable OR count""",
        msgspec.json.encode(ns).decode(),
    )
    today = state.now()[:10]

    def faded(count: int, day: str) -> float:
        age = max(0, (date.fromisoformat(today) - date.fromisoformat(day)).days)
        return float(count / (count + 1) * 0.5 ** (age / HALF_LIFE_DAYS))

    return {n: 1.0 if immutable else faded(count, day) for n, immutable, count, day in rows}


def proposal(state: State, item: Item) -> TheoryProposal:
    args = state.args(item.seq)
    tier, theory_id = state.one("SELECT tier, theory FROM proposals WHERE n = ?", item.n)
    return TheoryProposal(
        id=item.id,
        status=item.tag or "",
        title=text_in(args, "title"),
        body=text_in(args, "body"),
        tier=tier,
        rationale=text_in(args, "rationale") or None,
        theory_id=theory_id,
        links=links(state, item),
    )


def proposals(state: State, *, decided: bool) -> list[Item]:
    """Those that show, oldest first: the pending ones, and the others if asked for."""
    clauses = (
        "WHERE kind = 'proposal' AND scope = '' AND live AND (? OR tag = 'pending') ORDER BY n"
    )
    return list(items.select(state, clauses, decided))


def _count(state: State, step: int | None, tier: str | None, change: int) -> None:
    state.run(
        "INSERT INTO step_counts VALUES (coalesce(:step, 'none'), :tier, :change)"
        " ON CONFLICT DO UPDATE SET count = count + :change",
        step=step, tier=tier, change=change,
    )  # fmt: skip


def _link(state: State, n: int, to: Iterable[Link]) -> None:
    rows = [(n, link.kind, link.to) for link in to]
    state.db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", rows)


def _enter_tier(state: State, origin: Origin, id_: str, tier: str, via: str) -> None:
    sql = "INSERT OR REPLACE INTO tiers VALUES (?, ?, ?, ?, ?)"
    state.run(sql, id_, origin.seq, origin.ts, tier, via)


def _stored(state: State, fact: facts.TheoryStored, origin: Origin) -> None:
    text = items.need(state, "proposal", fact.proposal).seq if fact.proposal else origin.seq
    old = items.find_live(state, "theory", fact.id)
    if old:
        items.set_live(state, old.n, False, origin.seq)
        _count(state, old.number, old.tag, -1)
    n = items.add(state, origin, "theory", fact.id, scope="", tag=fact.tier, number=fact.step)
    state.run("INSERT INTO theories VALUES (?, ?, ?)", n, text, fact.immutable)
    _link(state, n, fact.links)
    _count(state, fact.step, fact.tier, 1)
    if old is None or old.tag != fact.tier:
        via = "proposal" if fact.proposal else "import" if origin.source else "ingest"
        _enter_tier(state, origin, fact.id, fact.tier, via)


def _promoted(state: State, fact: facts.TheoryPromoted, origin: Origin) -> None:
    item = items.need(state, "theory", fact.id)
    items.set_tag(state, item.n, fact.tier, origin.seq)
    _count(state, item.number, item.tag, -1)
    _count(state, item.number, fact.tier, 1)
    _enter_tier(state, origin, fact.id, fact.tier, "promotion")


def _fetched(state: State, fact: facts.TheoryFetched, origin: Origin) -> None:
    state.run(
        "INSERT INTO fetches VALUES (:id, 1, :day)"
        " ON CONFLICT DO UPDATE SET count = count + 1, day = :day",
        id=fact.id, day=origin.ts[:10],
    )  # fmt: skip


def _proposed(state: State, fact: facts.ProposalMade, origin: Origin) -> None:
    n = items.add(state, origin, "proposal", fact.id, scope="", tag="pending")
    state.run("INSERT INTO proposals VALUES (?, ?, ?, NULL)", n, fact.tier, fact.theory)
    _link(state, n, fact.links)


def _decided(state: State, fact: facts.ProposalDecided, origin: Origin) -> None:
    item = items.need(state, "proposal", fact.id)
    items.set_tag(state, item.n, fact.verdict, origin.seq)
    state.run("UPDATE proposals SET decided = ? WHERE n = ?", origin.seq, item.n)


def _toggle_proposal(state: State, item: Item, live: bool, seq: int) -> None:
    # What a person has decided is no longer the ticket's to withdraw.
    if item.tag == "pending":
        items.set_live(state, item.n, live, seq)


def searchable(state: State, item: Item) -> str:
    return "\n".join(title_and_body(state, item))


def details(state: State, item: Item) -> Details:
    extra = {"links": linked(state, item), "history": history(state, item.id)}
    return msgspec.structs.asdict(theory(state, item)) | extra


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.TheoryStored: _stored,
        facts.TheoryPromoted: _promoted,
        facts.TheoryFetched: _fetched,
        facts.ProposalMade: _proposed,
        facts.ProposalDecided: _decided,
    },
    steps={facts.ProposalMade: ("proposal", "title")},
    kinds={
        "theory": Kind(summary=title, details=details, searchable=searchable),
        "proposal": Kind(
            summary=lambda state, item: state.text(item.seq, "title"),
            details=lambda state, item: dict(msgspec.to_builtins(proposal(state, item))),
            # A proposal is invisible to search until a person approves it.
            searchable=lambda state, item: "",
            toggle=_toggle_proposal,
            group="theory",
            tallied=lambda item: item.tag == "pending",
        ),
    },
    digested=(
        "SELECT n, text, immutable FROM theories ORDER BY n",
        "SELECT n, kind, target FROM links ORDER BY n, kind, target",
        "SELECT id, seq, tier, via FROM tiers ORDER BY id, seq",
        "SELECT id, count, day FROM fetches ORDER BY id",
        "SELECT step, tier, count FROM step_counts WHERE count ORDER BY step, tier",
        "SELECT n, tier, theory, decided FROM proposals ORDER BY n",
    ),
)
