"""What an agent may do with theories: read them, and propose."""

from typing import Annotated, Any

import msgspec

from journal import limits
from journal.facts.theories import Link, LinkKind, ProposalMade, TheoryFetched, Tier
from projections.items import Item
from projections.search.results import Results
from projections.state import State
from projections.systems import theories
from server.arguments.shapes import Arguments, Count, Id, Name, Text, about
from server.pipeline import ids, replies
from server.pipeline.call import Call, Decision, Look, Tool, View
from server.pipeline.ticketing import Attached
from server.refusal import Invalid, Refusal, excerpt

_SNIPPET_CHARACTERS = 160


class GivenLink(Arguments, kw_only=True, frozen=True):
    kind: LinkKind
    to: Name


class Steps(Attached, kw_only=True, frozen=True):
    step_min: int | None = None
    step_max: int | None = None


class SearchTheories(Steps, kw_only=True, frozen=True):
    query: Text
    tier: Tier | None = None
    limit: Annotated[Count, about("Default 20")] = 20


class GetTheory(Attached, kw_only=True, frozen=True):
    theory_id: Id
    include_links: bool = True


class Propose(Attached, kw_only=True, frozen=True):
    title: Text
    body: Text
    tier: Tier
    rationale: str | None = None
    theory_id: Annotated[Id | None, about("The theory to amend or promote")] = None
    links: tuple[GivenLink, ...] = ()


def as_links(given: tuple[GivenLink, ...]) -> tuple[Link, ...]:
    return tuple(Link(kind, to) for kind, to in sorted({(each.kind, each.to) for each in given}))


def existing(state: State, id_: str) -> Item:
    item = ids.find_live(state, id_, "theory")
    if item is None:
        raise Refusal(
            "not_found", f"There is no theory {excerpt(id_)}. Find its id with seed_search."
        )
    return item


def changeable(state: State, id_: str) -> Item:
    item = existing(state, id_)
    if theories.is_immutable(state, item):
        raise Refusal(
            "immutable",
            f"Theory {id_} is immutable and never changes. Propose a new theory that links to it.",
        )
    return item


def _bounds(args: Steps) -> tuple[int | None, int | None]:
    if args.step_min is not None and args.step_max is not None and args.step_min > args.step_max:
        raise Invalid("`step_min` is above `step_max`, so no step can match. Swap them.")
    return args.step_min, args.step_max


def _look(look: Look, args: SearchTheories) -> Results:
    limit = min(args.limit, limits.RESULTS)
    return look.searcher().theories(args.query, limit, args.tier, _bounds(args))


def _found(call: Call[Results], args: SearchTheories, decision: Decision) -> View:
    from projections.search.text.snippet import snippet

    found = call.observed
    hits = found.live(call.state)
    rows = []
    for hit in hits:
        title, body = theories.title_and_body(call.state, hit.item)
        marked = (snippet(text, found.terms, _SNIPPET_CHARACTERS) for text in (body, title))
        rows.append(
            {
                "id": hit.item.id,
                "title": title,
                "tier": hit.item.tag,
                "step": hit.item.number,
                "snippet": next(filter(None, marked), excerpt(body, _SNIPPET_CHARACTERS)),
                "score": round(-hit.score, 4),
            }
        )
    reply = {"total": found.total, "results": rows}
    notes = replies.fit(reply, ("title", "snippet"), rows, total=min(args.limit, found.total))
    narrowed = args.tier or _bounds(args) != (None, None)
    what = "theories of that tier and step" if narrowed else "theories"
    shown = [hit.item for hit in hits[: len(rows)]]
    return View(reply, shown, notes + replies.nothing_found(found, what), found)


def _fetch(call: Call, args: GetTheory) -> Decision:
    item = ids.find_live(call.state, args.theory_id, "theory")
    return Decision([TheoryFetched(item.id)] if item else [])


def _fetched(call: Call, args: GetTheory, decision: Decision) -> View:
    if not decision.facts:
        return View({"error": "not_found", "id": args.theory_id})
    item = existing(call.state, decision.the(TheoryFetched).id)
    reply = theories.details(call.state, item)
    if not args.include_links:
        del reply["links"]
    return View(reply, [item])


def _list_steps(call: Call, args: Steps, decision: Decision) -> View:
    counts = theories.step_counts(call.state, *_bounds(args))
    rows = msgspec.to_builtins(counts)
    reply = {"steps": rows, "total_theories": sum(each.count for each in counts)}
    return View(reply, notes=replies.fit(reply, (), rows))


def _propose(call: Call, args: Propose) -> Decision:
    amended = changeable(call.state, args.theory_id).id if args.theory_id else None
    links = tuple(GivenLink(kind=e.kind, to=existing(call.state, e.to).id) for e in args.links)
    made = ProposalMade(call.new_id("proposal"), args.tier, amended, as_links(links))
    return Decision([made])


def _proposed(call: Call, args: Propose, decision: Decision) -> View:
    id_ = decision.the(ProposalMade).id
    message = f"A person decides, with `journal theories approve {id_}`."
    return View({"proposal_id": id_, "status": "pending", "message": message})


INSTRUCTIONS = "seed_search finds curated knowledge; weigh each theory by its tier."
TOOLS: list[Tool[Any]] = [
    Tool(
        "seed_search",
        SearchTheories,
        present=_found,
        observe=_look,
        description="Search curated theories; CJK works too. Weigh each by its tier: only proven "
        "is settled. A lower score is better.",
        effect="reads",
    ),
    Tool(
        "seed_get",
        GetTheory,
        _fetch,
        _fetched,
        description="A theory whole, with its links and tier history.",
        effect="reads",
    ),
    Tool(
        "seed_list_steps",
        Steps,
        present=_list_steps,
        description="Count the theories by step and tier.",
        effect="reads",
    ),
    Tool(
        "seed_propose",
        Propose,
        _propose,
        _proposed,
        description="Propose a theory, or a change to one. It stays out of search until a person "
        "approves it.",
    ),
]
