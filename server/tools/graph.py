"""The rules of graph memory: sessions, linked thoughts, and recall."""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, field

from journal import limits
from journal.facts import Fact
from journal.facts.graph import EdgeAdded, Quality, SessionStarted, ThoughtReasoned
from projections import items
from projections.items import Item
from projections.search.results import Results
from projections.state import State
from projections.systems import graph
from server import replies, ticketing
from server.arguments.shapes import Count, Id, Name, Slug, Text, about
from server.call import Call, Decision, Tool
from server.refusal import excerpt
from server.ticketing import Attached
from server.tools import libraries
from server.tools.think import Think

if TYPE_CHECKING:
    from projections.search.queries import Searcher

_RELATED = 3
_CONFIDENT, _DOUBTFUL = 0.8, 0.3
_MEMORY_TEXTS = ("content", "challenged_by", "revised_by")


class Reason(Think, kw_only=True, frozen=True):
    session_id: Annotated[Name | None, about("Without it, nothing is linked or recalled")] = None
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5
    reasoning_quality: Quality = "medium"
    meta_thought: Annotated[str | None, about("How your reasoning is going")] = None
    goal: str | None = None
    progress: Annotated[float, Meta(ge=0, le=1)] | None = None
    hypothesis: str | None = None
    test_plan: str | None = None
    test_result: str | None = None
    evidence: tuple[str, ...] = ()
    builds_on: Annotated[tuple[Id, ...], about("Node ids")] = ()
    challenges: Annotated[tuple[Id, ...], about("Node ids")] = ()
    is_revision: bool = field(default=False, name="isRevision")
    revises: Annotated[Count | None, about("A thought number")] = field(
        default=None, name="revisesThought"
    )
    branch_from: Count | None = field(default=None, name="branchFromThought")
    branch: Name | None = field(default=None, name="branchId")
    needs_more: bool = field(default=False, name="needsMoreThoughts")


class Start(Attached, kw_only=True, frozen=True):
    goal: Text
    library_name: Annotated[Slug | None, about("Switch to this library first")] = None


class Query(Attached, kw_only=True, frozen=True):
    query: Text
    session_id: Annotated[Id | None, about("Adds this session's context")] = None
    library_name: Slug | None = None
    limit: Annotated[Count, about("Default 10")] = 10


def _session(state: State, args: Reason | Query) -> Item | None:
    return items.find_live(state, "session", args.session_id) if args.session_id else None


def _any_session(state: State, args: Reason) -> Item | None:
    """A new thought brings back a session that was withdrawn, but none of its withdrawn text."""
    return items.find(state, "session", args.session_id) if args.session_id else None


def _library(call: Call, session: Item | None) -> str:
    """A session stays in the library where it began."""
    return (session.scope if session else None) or call.client.library


def _memory(state: State, item: Item) -> dict[str, Any]:
    return {
        "id": item.id,
        "content": state.text(item.seq, "thought"),
        "type": "thought",
        "confidence": graph.node(state, item).confidence,
        "connections": graph.connections(state, item.n),
        "challenged_by": graph.challenged_by(state, item.n),
        "revised_by": graph.revised_by(state, item.n),
    }


def _look_related(call: Call, search: "Searcher", args: Reason) -> Results:
    if args.session_id is None:
        return Results()
    return search.related(args.thought, _library(call, _any_session(call.state, args)), _RELATED)


def _reason(call: Call, args: Reason) -> Decision:
    texts = (args.thought, args.meta_thought, args.hypothesis, args.test_plan, args.test_result)
    cost = ticketing.thinking(call, *texts, *args.evidence)
    session = _any_session(call.state, args)
    chain = graph.chain_key(args.session_id, call.ticket, call.client.actor)
    revised = _revised(call, chain, args)
    fork = _numbered(call, chain, args.branch_from, "branchFromThought")
    thought = ThoughtReasoned(
        id=call.new_id("node" if args.session_id else "thought"),
        number=args.number,
        confidence=args.confidence,
        quality=args.reasoning_quality,
        final=not (args.more or args.needs_more),
        library=_library(call, session) if args.session_id else None,
        session=args.session_id,
        branch=args.branch,
        revises=revised.id if revised else None,
        branched_from=fork.id if fork else None,
        hypothesis=bool(args.hypothesis),
        tested=bool(args.test_result),
    )
    branches = [*graph.branches(call.state, chain), *filter(None, [args.branch])]
    reply: dict[str, Any] = {
        "thoughtNumber": args.number,
        "totalThoughts": max(args.number, args.total),
        "nextThoughtNeeded": args.more,
        "confidence": args.confidence,
        "reasoning_quality": args.reasoning_quality,
        "meta_assessment": args.meta_thought or "",
        "hypothesis": args.hypothesis,
        "branches": list(dict.fromkeys(branches)),
        "thoughtHistoryLength": graph.chain_length(call.state, chain) + 1,
    }
    if thought.session is None or thought.library is None:
        reply["note"] = (
            "Journalled, but not added to the graph. Pass a session_id to link and recall thoughts."
        )
        return Decision(reply, [thought, *cost])
    started: list[Fact] = [] if session else [SessionStarted(thought.session, thought.library)]
    if thought.library != call.client.library:
        call.notes.append(f"Added to the library {thought.library}, where this session began.")
    edges = _link(call, args, thought, reply)
    library = libraries.known_or_empty(call, thought.library)
    reply["memoryStats"] = libraries.stats(
        library, nodes=1, sessions=0 if session and session.live else 1, connections=len(edges)
    )
    _relate(call, args, reply)
    return Decision(reply, [*started, thought, *edges, *cost])


def _numbered(call: Call, chain: str, number: int | None, argument: str) -> Item | None:
    found = graph.newest_in_chain(call.state, chain, number) if number else None
    if number and not found:
        call.notes.append(f"`{argument}` names thought {number}, which this chain does not have.")
    return found


def _revised(call: Call, chain: str, args: Reason) -> Item | None:
    if args.is_revision and args.revises is None:
        return graph.newest_in_chain(call.state, chain)
    return _numbered(call, chain, args.revises, "revisesThought")


def _link(call: Call, args: Reason, thought: ThoughtReasoned, reply: dict[str, Any]) -> list[Fact]:
    edges: list[Fact] = []
    listed: dict[str, list[str]] = {"builds_on": [], "challenges": [], "missing": []}
    for kind, targets in (("builds_on", args.builds_on), ("challenges", args.challenges)):
        for id_ in dict.fromkeys(targets):
            target = items.find_live(call.state, "node", id_)
            if target and target.scope == thought.library:
                edges.append(EdgeAdded(thought.id, id_, kind))
                listed[kind].append(id_)
            elif id_ not in listed["missing"]:
                listed["missing"].append(id_)
    reply |= {"nodeId": thought.id, "edges": listed}
    return edges


def _relate(call: Call, args: Reason, reply: dict[str, Any]) -> None:
    related = [hit.item for hit in call.hits()]
    rows = [_memory(call.state, item) for item in related]
    linked = {*args.builds_on, *args.challenges}
    reply |= {
        "relatedMemories": rows,
        "suggested_connections": [item.id for item in related if item.id not in linked],
        "consistency_note": " ".join(_inconsistencies(call, args, reply)) or "No conflict found.",
    }
    texts = (*_MEMORY_TEXTS, "meta_assessment", "hypothesis", "branches", *reply["edges"])
    replies.fit(call, reply, texts)
    call.show(related)


def _inconsistencies(call: Call, args: Reason, reply: dict[str, Any]) -> list[str]:
    """What the graph's structure says against the thought. Its meaning is not judged."""
    found = []
    for id_ in reply["edges"]["builds_on"][:5]:
        base = items.need(call.state, "node", id_)
        if against := graph.revised_by(call.state, base.n) or graph.challenged_by(
            call.state, base.n
        ):
            found.append(f"It builds on {id_}, which {against[-1]} has since disputed.")
        elif args.confidence >= _CONFIDENT and graph.node(call.state, base).confidence <= _DOUBTFUL:
            found.append(f"It is confident, yet builds on {id_}, which was doubtful.")
    if both := set(reply["edges"]["builds_on"]) & set(reply["edges"]["challenges"]):
        found.append(f"It both builds on and challenges {min(both)}.")
    if args.confidence >= _CONFIDENT and args.reasoning_quality == "low":
        found.append("Its confidence is high although its reasoning is rated low.")
    if args.confidence >= _CONFIDENT and args.test_plan and not args.test_result:
        found.append("Its confidence is high although its test has no result yet.")
    return found


def _start(call: Call, args: Start) -> Decision:
    library = args.library_name or call.client.library
    id_ = call.new_id("session")
    made = "" if graph.library(call.state, library) else ", which is new"
    reply = {
        "sessionId": id_,
        "session_id": id_,
        "goal": args.goal,
        "currentLibrary": library,
        "message": f"Started in the library {library}{made}. Use it in advanced_reasoning.",
    }
    return Decision(reply, [SessionStarted(id_, library)], library=library)


def _searched_library(call: Call, args: Query) -> str:
    return args.library_name or _library(call, _session(call.state, args))


def _look(call: Call, search: "Searcher", args: Query) -> Results:
    return search.memories(
        args.query, _searched_library(call, args), min(args.limit, limits.RESULTS)
    )


def _context(call: Call, session: Item) -> dict[str, Any]:
    state, chain = call.state, graph.chain_key(session.id, None, "")
    last = graph.newest_in_chain(state, chain)
    node = graph.node(state, last) if last else None
    call.show(filter(None, [session, last]))
    return {
        "sessionId": session.id,
        "goal": (state.text(last.seq, "goal") if last else "")
        or graph.standing_goal(state, session),
        "currentFocus": state.text(last.seq, "thought") if last else graph.goal(state, session),
        "confidence": node.confidence if node else 0.5,
        "reasoning_quality": node.quality if node else "medium",
        "meta_assessment": state.text(last.seq, "meta_thought") if last else "",
        "active_hypotheses": graph.open_hypotheses(state, chain),
    }


def _query(call: Call, args: Query) -> Decision:
    library = libraries.existing(call, _searched_library(call, args))
    session = _session(call.state, args)
    if args.session_id and not session:
        call.notes.append(f"There is no session {excerpt(args.session_id)}, so no context.")
    recalled = [hit.item for hit in call.hits()]
    rows = [_memory(call.state, item) for item in recalled]
    reply = {
        "query": args.query,
        "sessionContext": None,
        "relatedMemories": rows,
        "memoryStats": libraries.stats(library),
    }
    if session:
        reply["sessionContext"] = _context(call, session)
    texts = (
        *_MEMORY_TEXTS,
        "query",
        "goal",
        "currentFocus",
        "meta_assessment",
        "active_hypotheses",
    )
    replies.fit(call, reply, texts, rows, total=min(args.limit, call.found.total))
    call.shown[:0] = recalled[: len(rows)]
    replies.nothing_found(call, f"thoughts of the library {library.name}")
    return Decision(reply)


TOOLS: list[Tool[Any]] = [
    Tool(
        "advanced_reasoning",
        "Record one step of an investigation as a node in graph memory, with its confidence, "
        "hypothesis, test and evidence. Link it to the nodes it builds on or challenges, revise an "
        "earlier thought, or branch. Returns related memories.",
        Reason,
        _reason,
        look=_look_related,
        began_under=_session,
    ),
    Tool("create_reasoning_session", "Start a session for advanced_reasoning.", Start, _start),
    Tool(
        "query_reasoning_memory",
        "Search a library's thoughts. Each says whether a later one challenged or revised it.",
        Query,
        _query,
        look=_look,
        writes=False,
        began_under=_session,
    ),
]
