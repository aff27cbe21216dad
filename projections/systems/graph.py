"""Graph memory: libraries, sessions, and thoughts as nodes joined by typed edges."""

from typing import Any

import msgspec

from journal.facts import graph as facts
from journal.facts.graph import DEFAULT_LIBRARY
from projections import items
from projections.items import Item, Origin
from projections.state import State, text_in, texts_in
from projections.system import Details, Kind, System

_SCHEMA = f"""
CREATE TABLE libraries (
    name TEXT PRIMARY KEY, ts TEXT,
    nodes INTEGER DEFAULT 0, sessions INTEGER DEFAULT 0, connections INTEGER DEFAULT 0
) WITHOUT ROWID;
INSERT INTO libraries (name) VALUES ('{DEFAULT_LIBRARY}');
-- A chain is the thoughts of one session, or those without a session of one ticket or client.
CREATE TABLE chains (key TEXT PRIMARY KEY, length INTEGER, last INTEGER) WITHOUT ROWID;
CREATE TABLE nodes (
    n INTEGER PRIMARY KEY, chain TEXT, session TEXT, confidence REAL, quality TEXT, branch TEXT,
    revises INTEGER, branched_from INTEGER, hypothesis INTEGER, tested INTEGER
);
CREATE INDEX nodes_by_chain ON nodes (chain);
CREATE INDEX branching_nodes ON nodes (chain) WHERE branch IS NOT NULL;
CREATE INDEX hypothesis_nodes ON nodes (chain) WHERE hypothesis;
CREATE INDEX revising_nodes ON nodes (revises) WHERE revises IS NOT NULL;
CREATE TABLE edges (source INTEGER, target INTEGER, kind TEXT, PRIMARY KEY (source, target, kind))
    WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (target);
-- Triggers, because replay spends most of its time between Python and SQLite.
CREATE TRIGGER node_added AFTER INSERT ON nodes BEGIN
    INSERT INTO chains VALUES (new.chain, 1, new.n)
        ON CONFLICT DO UPDATE SET length = length + 1, last = new.n;
    UPDATE libraries SET nodes = nodes + 1 WHERE name = (SELECT scope FROM items WHERE n = new.n);
END;
CREATE TRIGGER edge_added AFTER INSERT ON edges BEGIN
    UPDATE libraries SET connections = connections + 1
        WHERE name = (SELECT scope FROM items WHERE n = new.source AND live)
        AND (SELECT live FROM items WHERE n = new.target);
END;
"""
_LIVE_IN_CHAIN = "FROM nodes CROSS JOIN items USING (n) WHERE chain = :chain AND live"
_SEARCHED = ("thought", "hypothesis", "test_result")
_HYPOTHESES_CONSIDERED = 50


class Library(msgspec.Struct, frozen=True):
    name: str
    ts: str | None
    nodes: int = 0
    sessions: int = 0
    connections: int = 0


class Node(msgspec.Struct, frozen=True, gc=False):
    n: int
    chain: str
    session: str | None
    confidence: float
    quality: str
    branch: str | None
    revises: int | None
    branched_from: int | None
    hypothesis: int
    tested: int


class Edge(msgspec.Struct, frozen=True, gc=False):
    """An edge as one of its ends sees it: `id` is the other end."""

    kind: str
    id: str


def chain_key(session: str | None, ticket: str | None, actor: str) -> str:
    return f"session:{session}" if session else f"ticket:{ticket}" if ticket else f"actor:{actor}"


def library(state: State, name: str) -> Library | None:
    row = state.one("SELECT * FROM libraries WHERE name = ?", name)
    return Library(*row) if row else None


def libraries(state: State) -> list[Library]:
    return [Library(*row) for row in state.run("SELECT * FROM libraries ORDER BY name")]


def last_modified(state: State, of: Library) -> str | None:
    """The time of the newest thing that shows in it."""
    newest = items.latest(state, "node", of.name, 1) + items.latest(state, "session", of.name, 1)
    return max((item.ts for item in newest), default=of.ts)


def node(state: State, item: Item) -> Node:
    return Node(*state.one("SELECT * FROM nodes WHERE n = ?", item.n))


def chain_length(state: State, chain: str) -> int:
    return int(state.value("SELECT length FROM chains WHERE key = ?", chain) or 0)


def newest_in_chain(state: State, chain: str, number: int | None = None) -> Item | None:
    """Its newest live thought, or the newest with this thought number."""
    sql = f"""SELECT n {_LIVE_IN_CHAIN} AND (:number IS NULL OR number = :number)
              ORDER BY nodes.n DESC LIMIT 1"""
    n = state.value(sql, chain=chain, number=number)
    return items.at(state, n) if n else None


def branches(state: State, chain: str) -> list[str]:
    sql = """SELECT branch FROM nodes INDEXED BY branching_nodes CROSS JOIN items USING (n)
             WHERE chain = ? AND live AND branch IS NOT NULL GROUP BY branch ORDER BY min(n)"""
    return state.column(sql, chain)


def open_hypotheses(state: State, chain: str) -> list[str]:
    """Recent hypotheses, oldest first, less those whose thought has since been revised."""
    sql = """SELECT n, seq FROM nodes INDEXED BY hypothesis_nodes CROSS JOIN items USING (n)
             WHERE chain = ? AND live AND hypothesis ORDER BY nodes.n DESC LIMIT ?"""
    rows = state.run(sql, chain, _HYPOTHESES_CONSIDERED).fetchall()
    texts = [state.text(seq, "hypothesis") for n, seq in reversed(rows) if not revised_by(state, n)]
    return list(dict.fromkeys(texts))


def edges_from(state: State, n: int) -> list[Edge]:
    return _edges(state, "edges.source", "target", n)


def edges_to(state: State, n: int) -> list[Edge]:
    return _edges(state, "target", "edges.source", n)


def _edges(state: State, near: str, far: str, n: int) -> list[Edge]:
    sql = f"""SELECT edges.kind, id FROM edges CROSS JOIN items ON n = {far}
              WHERE {near} = ? AND live ORDER BY n, edges.kind"""
    return [Edge(*row) for row in state.run(sql, n)]


def connections(state: State, n: int) -> int:
    """Its edges both ways whose other end shows. An edge to itself counts once."""
    return int(
        state.value(
            """SELECT (SELECT count(*) FROM edges CROSS JOIN items ON n = target
                       WHERE edges.source = :n AND (live OR n = :n))
                    + (SELECT count(*) FROM edges CROSS JOIN items ON n = edges.source
                       WHERE target = :n AND live AND n != :n)""",
            n=n,
        )
    )


def challenged_by(state: State, n: int) -> list[str]:
    return [edge.id for edge in edges_to(state, n) if edge.kind == "challenges"]


def revised_by(state: State, n: int) -> list[str]:
    sql = "SELECT id FROM nodes CROSS JOIN items USING (n) WHERE revises = ? AND live ORDER BY n"
    return state.column(sql, n)


def _count(state: State, name: str | None, column: str, change: int) -> None:
    state.run(f"UPDATE libraries SET {column} = {column} + ? WHERE name = ?", change, name)


def _ensure_library(state: State, name: str, origin: Origin) -> None:
    state.run("INSERT OR IGNORE INTO libraries (name, ts) VALUES (?, ?)", name, origin.ts)


def _library_created(state: State, fact: facts.LibraryCreated, origin: Origin) -> None:
    _ensure_library(state, fact.name, origin)


def _session_started(state: State, fact: facts.SessionStarted, origin: Origin) -> None:
    _ensure_library(state, fact.library, origin)
    items.add(state, origin, "session", fact.id, scope=fact.library)
    _count(state, fact.library, "sessions", 1)


def _reasoned(state: State, fact: facts.ThoughtReasoned, origin: Origin) -> None:
    chain = chain_key(fact.session, origin.ticket, origin.event.head.actor)
    length, last = state.one("SELECT length, last FROM chains WHERE key = ?", chain) or (0, None)
    n = items.add(
        state,
        origin,
        "node" if fact.library else "reasoning",
        fact.id,
        scope=fact.library,
        tag="final" if fact.final else None,
        number=fact.number,
        previous=last if fact.session else None,
    )
    state.run(
        "INSERT OR FAIL INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        n, chain, fact.session, fact.confidence, fact.quality, fact.branch,
        _n(state, fact.revises), _n(state, fact.branched_from), fact.hypothesis, fact.tested,
    )  # fmt: skip
    if fact.session and not length:
        _settle_session(state, fact.session, origin.seq)


def _n(state: State, id_: str | None) -> int | None:
    if id_ is None:
        return None
    found = items.find(state, "node", id_) or items.find(state, "reasoning", id_)
    return found.n if found else None


def _edge_added(state: State, fact: facts.EdgeAdded, origin: Origin) -> None:
    added = state.db.execute(
        """INSERT OR IGNORE INTO edges SELECT a.n, b.n, ? FROM items AS a, items AS b
           WHERE a.id = ? AND +a.kind = 'node' AND b.id = ? AND +b.kind = 'node'""",
        (fact.kind, fact.source, fact.target),
    )
    if not added.rowcount:  # The edge was there, or an end is lost.
        items.need(state, "node", fact.source)
        items.need(state, "node", fact.target)


def _settle_session(state: State, id_: str, seq: int) -> None:
    """A session shows while its creator or any of its thoughts does."""
    session = items.find(state, "session", id_)
    if session is None:
        return
    creator = items.find(state, "ticket", session.ticket) if session.ticket else None
    live = not creator or bool(creator.live) or chain_length(state, chain_key(id_, None, "")) > 0
    if items.set_live(state, session.n, live, seq):
        _count(state, session.scope, "sessions", 1 if live else -1)


def _toggle_node(state: State, item: Item, live: bool, seq: int) -> None:
    if not items.set_live(state, item.n, live, seq):
        return
    sign = 1 if live else -1
    of = node(state, item)
    state.run("UPDATE chains SET length = length + ? WHERE key = ?", sign, of.chain)
    _count(state, item.scope, "nodes", sign)
    _count(state, item.scope, "connections", sign * connections(state, item.n))
    if of.session:
        _settle_session(state, of.session, seq)


def _node_text(state: State, item: Item) -> str:
    args = state.args(item.seq)
    return "\n".join([*(text_in(args, key) for key in _SEARCHED), *texts_in(args, "evidence")])


def _shown_id(state: State, n: int | None, seen_from: Item) -> str | None:
    other = items.at(state, n) if n else None
    return other.id if other and (other.live or not seen_from.live) else None


def _node_details(state: State, item: Item) -> Details:
    of = node(state, item)
    args: dict[str, Any] = state.args(item.seq)
    args.pop("reasoning_ticket_id", None)
    return args | {
        "confidence": of.confidence,
        "reasoning_quality": of.quality,
        "session_id": of.session,
        "library": item.scope,
        "edges_out": msgspec.to_builtins(edges_from(state, item.n)),
        "edges_in": msgspec.to_builtins(edges_to(state, item.n)),
        "revises": _shown_id(state, of.revises, item),
        "branched_from": _shown_id(state, of.branched_from, item),
        "revised_by": revised_by(state, item.n),
    }


def goal(state: State, session: Item) -> str:
    return state.text(session.seq, "goal")


def live_goal(state: State, session: Item) -> str:
    """The goal, unless it came with a thought that has been withdrawn."""
    withdrawn = session.n < items.count(state) and (
        (first := items.at(state, session.n + 1)).seq == session.seq and not first.live
    )
    return "" if withdrawn else goal(state, session)


def _session_details(state: State, item: Item) -> Details:
    chain = chain_key(item.id, None, "")
    return {
        "goal": live_goal(state, item) if item.live else goal(state, item),
        "library": item.scope,
        "branches": branches(state, chain),
        "thoughts": state.column(f"SELECT id {_LIVE_IN_CHAIN} ORDER BY nodes.n", chain=chain),
    }


_NODE = Kind(
    summary=lambda state, item: state.text(item.seq, "thought"),
    details=_node_details,
    searchable=_node_text,
    toggle=_toggle_node,
    noun="thought",
    group="thought",
)

SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.LibraryCreated: _library_created,
        facts.SessionStarted: _session_started,
        facts.ThoughtReasoned: _reasoned,
        facts.EdgeAdded: _edge_added,
    },
    steps={
        facts.ThoughtReasoned: ("thought", "thought"),
        facts.SessionStarted: ("session", "goal"),
    },
    kinds={
        "node": _NODE,
        "reasoning": _NODE,
        "session": Kind(
            summary=goal,
            details=_session_details,
            toggle=lambda state, item, live, seq: _settle_session(state, item.id, seq),
            # It may stay, for the thoughts of other tickets.
            tallied=lambda item: False,
        ),
    },
    digested=(
        "SELECT name, ts, nodes, sessions, connections FROM libraries ORDER BY name",
        "SELECT key, length FROM chains ORDER BY key",
        "SELECT n, chain, confidence, quality, branch, revises, branched_from, hypothesis, tested"
        " FROM nodes ORDER BY n",
        "SELECT source, target, kind FROM edges ORDER BY source, target, kind",
    ),
)
