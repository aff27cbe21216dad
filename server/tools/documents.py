"""The rules of named JSON documents."""

from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from journal.facts.graph import DocumentCreated
from journal.line import timestamp
from projections import items
from projections.items import Item
from projections.search.results import Results
from projections.systems import documents
from server import replies
from server.arguments.shapes import Slug, Text, about
from server.call import Call, Decision, Tool
from server.refusal import Refusal
from server.ticketing import Attached

if TYPE_CHECKING:
    from projections.search.queries import Searcher

_FOUND, _LISTED = 20, 200
_TEXTS = ("query", "domain", "description", "tags")


class Create(Attached, kw_only=True, frozen=True):
    name: Annotated[Slug, about("Letters, digits, _ and -")]
    domain: str
    description: str
    data: dict[str, Any]
    tags: tuple[str, ...] = ()


class Get(Attached, kw_only=True, frozen=True):
    name: Slug


class Search(Attached, kw_only=True, frozen=True):
    query: Text


def _create(call: Call, args: Create) -> Decision:
    if items.find_live(call.state, "document", args.name):
        raise Refusal(
            "name_taken",
            f"The document {args.name} already exists, and is never overwritten. Call "
            "get_system_json to read it, or choose another name.",
        )
    reply = {
        "name": args.name,
        "domain": args.domain,
        "description": args.description,
        "tags": args.tags,
        "success": True,
        "message": f"Stored the document {args.name}.",
        "created": documents.epoch_ms(timestamp(call.now)),
    }
    return Decision(reply, [DocumentCreated(args.name)])


def _get(call: Call, args: Get) -> Decision:
    item = items.find_live(call.state, "document", args.name)
    if item is None:
        raise Refusal(
            "not_found",
            f"There is no document {args.name}. Call list_system_json or search_system_json.",
        )
    call.show([item])
    data = msgspec.structs.asdict(documents.document(call.state, item))
    return Decision({"name": args.name, "success": True, "message": "Found.", "data": data})


def _row(call: Call, item: Item, *fields: str) -> dict[str, Any]:
    document = documents.document(call.state, item)
    return {key: getattr(document, key) for key in ("name", "domain", "description", *fields)}


def _look(call: Call, search: "Searcher", args: Search) -> Results:
    return search.documents(args.query, _FOUND)


def _search(call: Call, args: Search) -> Decision:
    hits = call.hits()
    rows = [_row(call, hit.item, "tags") | {"score": round(hit.score, 4)} for hit in hits]
    reply = {"query": args.query, "results": rows, "totalResults": call.found.total}
    replies.fit(call, reply, _TEXTS, rows, total=call.found.total)
    call.show(hit.item for hit in hits[: len(rows)])
    replies.nothing_found(call, "documents")
    return Decision(reply)


def _list(call: Call, args: Attached) -> Decision:
    newest = items.latest(call.state, "document", "", _LISTED)
    rows = [_row(call, item) for item in newest]
    total = documents.count(call.state)
    reply = {"files": rows, "totalFiles": total, "status": "success"}
    mend = "These are the newest; search_system_json finds the others."
    replies.fit(call, reply, _TEXTS, rows, total=total, mend=mend)
    call.show(newest[: len(rows)])
    return Decision(reply)


TOOLS: list[Tool[Any]] = [
    Tool(
        "create_system_json",
        "Store a JSON document, such as a workflow or checklist, under a new name.",
        Create,
        _create,
    ),
    Tool("get_system_json", "A document, exactly as stored.", Get, _get, writes=False),
    Tool("search_system_json", "Search the documents.", Search, _search, look=_look, writes=False),
    Tool("list_system_json", "List the documents.", Attached, _list, writes=False),
]
