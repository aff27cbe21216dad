"""The rules of graph memory: sessions, linked thoughts, and recall."""

from typing import Annotated, Any

from msgspec import Meta, field

from journal import limits
from journal.facts import Fact
from journal.facts.graph import EdgeAdded, Quality, SessionStarted, ThoughtReasoned
from projections import items
from projections.items import Item
from projections.search.results import Results
from projections.state import State
from projections.systems import graph
from server.arguments.shapes import Count, Id, Name, Slug, Text, about
from server.pipeline import ids, replies, ticketing
from server.pipeline.call import Call, Client, Decision, Look, Tool, View
from server.pipeline.ticketing import Attached
from server.refusal import excerpt
from server.text.quoting import named
from server.tools import libraries
from server.tools.think import Think

_RELATED = 3
_CONFIDENT, _DOUBTFUL = 0.8, 0.3
_MEMORY_TEXTS = ("content", "challenged_by", "revised_by")
_CONTEXT_TEXTS = ("goal", "currentFocus", "meta_assessment", "active_hypotheses")
_QUERY_TEXTS = (*_MEMORY_TEXTS, *_CONTEXT_TEXTS, "query")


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
    is_revision: bool | None = field(default=None, name="isRevision")
    revises: Annotated[Count | None, about("A thought number")] = field(
        default=None, name="revisesThought"
    )
    branch_from: Count | None = field(default=None, name="branchFromThought")
    branch: Name | None = field(default=None, name="branchId")
    needs_more: bool = field(default=False, name="needsMoreThoughts")

    def continues(self, state: State) -> Item | None:
        """By its whole id, since a shortened one would name a new session."""
        return items.find_live(state, "session", self.session_id) if self.session_id else None


class StartSession(Attached, kw_only=True, frozen=True):
    goal: Text
    library_name: Annotated[Slug | None, about("Switch to this library first")] = None


class Query(Attached, kw_only=True, frozen=True):
    query: Text
    session_id: Annotated[Id | None, about("Adds this session's context")] = None
    library_name: Slug | None = None
    limit: Annotated[Count, about("Default 10")] = 10

    def continues(self, state: State) -> Item | None:
        return ids.find_live(state, self.session_id, "session") if self.session_id else None


def _any_session(state: State, args: Reason) -> Item | None:
    """A new thought brings back a session that was withdrawn, but none of its withdrawn text."""
    return items.find(state, "session", args.session_id) if args.session_id else None


def _library(client: Client, session: Item | None) -> str:
    """A session stays in the library where it began."""
    return (session.scope if session else None) or client.library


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


def _look_related(look: Look, args: Reason) -> Results:
    if args.session_id is None:
        return Results()
    library = _library(look.client, _any_session(look.state, args))
    return look.searcher().related(args.thought, library, _RELATED)


def _reason(call: Call, args: Reason) -> Decision[list[str]]:
    texts = (args.thought, args.meta_thought, args.hypothesis, args.test_plan, args.test_result)
    cost = ticketing.thinking(call, *texts, *args.evidence)
    state, session = call.state, _any_session(call.state, args)
    chain = graph.chain_key(args.session_id, call.ticket, call.client.actor)
    revises = bool(args.revises) if args.is_revision is None else args.is_revision
    revised = graph.newest_in_chain(state, chain, args.revises) if revises else None
    fork = graph.newest_in_chain(state, chain, args.branch_from) if args.branch_from else None
    notes = [
        f"`{argument}` names thought {number}, which this chain does not have."
        for argument, number, found in (
            ("revisesThought", revises and args.revises, revised),
            ("branchFromThought", args.branch_from, fork),
        )
        if number and not found
    ]
    library = _library(call.client, session)
    thought = ThoughtReasoned(
        id=call.new_id("node" if args.session_id else "thought"),
        number=args.number,
        confidence=args.confidence,
        quality=args.reasoning_quality,
        final=not (args.more or args.needs_more),
        library=library if args.session_id else None,
        session=args.session_id,
        branch=args.branch,
        revises=revised.id if revised else None,
        branched_from=fork.id if fork else None,
        hypothesis=bool(args.hypothesis),
        tested=bool(args.test_result),
    )
    if args.session_id is None:
        return Decision[list[str]]([thought], notes, result=[]) + cost
    if library != call.client.library:
        notes.append(f"Added to the library {library}, where this session began.")
    started: list[Fact] = [] if session else [SessionStarted(args.session_id, library)]
    edges = {
        EdgeAdded(thought.id, target.id, kind): id_
        for kind, targets in (("builds_on", args.builds_on), ("challenges", args.challenges))
        for id_ in targets
        if (target := ids.find_live(state, id_, "node")) and target.scope == library
    }
    linked = {edge.target for edge in edges} | set(edges.values())
    missing = [
        id_ for id_ in dict.fromkeys([*args.builds_on, *args.challenges]) if id_ not in linked
    ]
    return Decision([*started, thought, *edges], notes, result=missing) + cost


def _reasoned(call: Call[Results], args: Reason, decision: Decision[list[str]]) -> View:
    state, thought = call.state, decision.the(ThoughtReasoned)
    chain = graph.chain_key(args.session_id, call.ticket, call.client.actor)
    reply: dict[str, Any] = {
        "thoughtNumber": args.number,
        "totalThoughts": max(args.number, args.total),
        "nextThoughtNeeded": args.more,
        "confidence": args.confidence,
        "reasoning_quality": args.reasoning_quality,
        "meta_assessment": args.meta_thought or "",
        "hypothesis": args.hypothesis,
        "branches": graph.branches(state, chain),
        "thoughtHistoryLength": graph.chain_length(state, chain),
    }
    if thought.library is None:
        note = "Journalled, but not added to the graph. Pass a session_id to link and recall"
        return View(reply | {"note": f"{note} thoughts."})
    edges: dict[str, list[str]] = {"builds_on": [], "challenges": []}
    for edge in decision.all(EdgeAdded):
        edges[edge.kind].append(edge.target)
    linked = {*edges["builds_on"], *edges["challenges"]}
    related = [hit.item for hit in call.observed.live(state)]
    conflicts = _inconsistencies(state, args, thought.id, edges)
    reply |= {
        "nodeId": thought.id,
        "edges": edges | {"missing": decision.result},
        "memoryStats": libraries.stats(libraries.existing(call, thought.library)),
        "relatedMemories": [_memory(state, item) for item in related],
        "suggested_connections": [item.id for item in related if item.id not in linked],
        "consistency_note": " ".join(conflicts) or "No conflict found.",
    }
    texts = (*_MEMORY_TEXTS, "meta_assessment", "hypothesis", "branches", *reply["edges"])
    return View(reply, related, replies.fit(reply, texts), call.observed)


def _inconsistencies(
    state: State, args: Reason, own: str, edges: dict[str, list[str]]
) -> list[str]:
    """What the graph's structure says against the thought. Its meaning is not judged."""
    found = []
    for id_ in edges["builds_on"][:5]:
        base = items.need(state, "node", id_)
        disputes = [*graph.challenged_by(state, base.n), *graph.revised_by(state, base.n)]
        if against := [each for each in disputes if each != own]:
            found.append(
                f"It builds on {named(id_)}, which {named(against[-1])} has since disputed."
            )
        elif args.confidence >= _CONFIDENT and graph.node(state, base).confidence <= _DOUBTFUL:
            found.append(f"It is confident, yet builds on {named(id_)}, which was doubtful.")
    if both := set(edges["builds_on"]) & set(edges["challenges"]):
        found.append(f"It both builds on and challenges {named(min(both))}.")
    if args.confidence >= _CONFIDENT and args.reasoning_quality == "low":
        found.append("Its confidence is high although its reasoning is rated low.")
    if args.confidence >= _CONFIDENT and args.test_plan and not args.test_result:
        found.append("Its confidence is high although its test has no result yet.")
    return found


def _start(call: Call, args: StartSession) -> Decision[bool]:
    """The result is whether the library is new."""
    library = args.library_name or call.client.library
    started = SessionStarted(call.new_id("session"), library)
    return Decision([started], library=library, result=not graph.library(call.state, library))


def _started(call: Call, args: StartSession, decision: Decision[bool]) -> View:
    session, new = decision.the(SessionStarted), ", which is new" if decision.result else ""
    return View(
        {
            "sessionId": session.id,
            "session_id": session.id,
            "goal": args.goal,
            "currentLibrary": session.library,
            "message": f"Started in the library {session.library}{new}. Use it in "
            "advanced_reasoning.",
        }
    )


def _searched_library(state: State, client: Client, args: Query) -> str:
    return args.library_name or _library(client, args.continues(state))


def _look(look: Look, args: Query) -> Results:
    library = _searched_library(look.state, look.client, args)
    return look.searcher().memories(args.query, library, min(args.limit, limits.RESULTS))


def _context(state: State, session: Item, last: Item | None) -> dict[str, Any]:
    node = graph.node(state, last) if last else None
    return {
        "sessionId": session.id,
        "goal": (state.text(last.seq, "goal") if last else "") or graph.live_goal(state, session),
        "currentFocus": state.text(last.seq, "thought") if last else graph.goal(state, session),
        "confidence": node.confidence if node else 0.5,
        "reasoning_quality": node.quality if node else "medium",
        "meta_assessment": state.text(last.seq, "meta_thought") if last else "",
        "active_hypotheses": graph.open_hypotheses(state, graph.chain_key(session.id, None, "")),
    }


def _recalled(call: Call[Results], args: Query, decision: Decision) -> View:
    state, found = call.state, call.observed
    library = libraries.existing(call, _searched_library(state, call.client, args))
    session = args.continues(state)
    last = graph.newest_in_chain(state, graph.chain_key(session.id, None, "")) if session else None
    recalled = [hit.item for hit in found.live(state)]
    rows = [_memory(state, item) for item in recalled]
    reply = {
        "query": args.query,
        "sessionContext": _context(state, session, last) if session else None,
        "relatedMemories": rows,
        "memoryStats": libraries.stats(library),
    }
    notes = []
    if args.session_id and not session:
        notes.append(f"There is no session {excerpt(args.session_id)}, so no context.")
    notes += replies.fit(reply, _QUERY_TEXTS, rows, total=min(args.limit, found.total))
    notes += replies.nothing_found(found, f"thoughts of the library {library.name}")
    return View(reply, [*recalled[: len(rows)], *filter(None, [session, last])], notes, found)


INSTRUCTIONS = (
    "For a long investigation, create_reasoning_session and then advanced_reasoning keep "
    "linked hypotheses and evidence, which query_reasoning_memory recalls."
)
TOOLS: list[Tool[Any]] = [
    Tool(
        "advanced_reasoning",
        Reason,
        _reason,
        _reasoned,
        observe=_look_related,
        description="Record one step of an investigation as a node in graph memory, with its "
        "confidence, hypothesis, test and evidence. Link it to the nodes it builds on "
        "or challenges, revise an earlier thought, or branch. Returns related "
        "memories.",
    ),
    Tool(
        "create_reasoning_session",
        StartSession,
        _start,
        _started,
        description="Start a session for advanced_reasoning.",
    ),
    Tool(
        "query_reasoning_memory",
        Query,
        present=_recalled,
        observe=_look,
        description="Search a library's thoughts. Each says whether a later one challenged or "
        "revised it.",
        effect="reads",
    ),
]
