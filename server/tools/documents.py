"""The rules of named JSON documents."""

from typing import Annotated, Any

import msgspec

from journal.facts.graph import DocumentCreated
from projections import items
from projections.items import Item
from projections.search.results import Results
from projections.systems import documents
from server.arguments.shapes import Slug, Text, about
from server.pipeline import replies
from server.pipeline.call import Call, Decision, Look, Tool, View
from server.pipeline.ticketing import Attached
from server.refusal import Refusal

_FOUND, _LISTED = 20, 200
_TEXTS = ("query", "domain", "description", "tags")


class Create(Attached, kw_only=True, frozen=True):
    name: Annotated[Slug, about("Letters, digits, _ and -")]
    domain: str
    description: str
    data: dict[str, Any]
    tags: tuple[str, ...] = ()


class GetDocument(Attached, kw_only=True, frozen=True):
    name: Slug


class SearchDocuments(Attached, kw_only=True, frozen=True):
    query: Text


def _create(call: Call, args: Create) -> Decision:
    if items.find_live(call.state, "document", args.name):
        raise Refusal(
            "name_taken",
            f"The document {args.name} already exists, and is never overwritten. Call "
            "get_system_json to read it, or choose another name.",
        )
    return Decision([DocumentCreated(args.name)])


def _created(call: Call, args: Create, decision: Decision) -> View:
    row = _row(call, items.need(call.state, "document", args.name), "tags", "created")
    return View(row | {"success": True, "message": f"Stored the document {args.name}."})


def _get(call: Call, args: GetDocument, decision: Decision) -> View:
    item = items.find_live(call.state, "document", args.name)
    if item is None:
        raise Refusal(
            "not_found",
            f"There is no document {args.name}. Call list_system_json or search_system_json.",
        )
    data = msgspec.structs.asdict(documents.document(call.state, item))
    return View({"name": args.name, "success": True, "message": "Found.", "data": data}, [item])


def _row(call: Call, item: Item, *fields: str) -> dict[str, Any]:
    document = documents.document(call.state, item)
    return {key: getattr(document, key) for key in ("name", "domain", "description", *fields)}


def _look(look: Look, args: SearchDocuments) -> Results:
    return look.searcher().documents(args.query, _FOUND)


def _found(call: Call[Results], args: SearchDocuments, decision: Decision) -> View:
    found = call.observed
    hits = found.live(call.state)
    rows = [_row(call, hit.item, "tags") | {"score": round(hit.score, 4)} for hit in hits]
    reply = {"query": args.query, "results": rows, "totalResults": found.total}
    notes = replies.fit(reply, _TEXTS, rows, total=found.total)
    notes += replies.nothing_found(found, "documents")
    return View(reply, [hit.item for hit in hits[: len(rows)]], notes, found)


def _list(call: Call, args: Attached, decision: Decision) -> View:
    newest = items.latest(call.state, "document", "", _LISTED)
    rows = [_row(call, item) for item in newest]
    total = documents.count(call.state)
    reply = {"files": rows, "totalFiles": total, "status": "success"}
    fix = "These are the newest; search_system_json finds the others."
    notes = replies.fit(reply, _TEXTS, rows, total=total, fix=fix)
    return View(reply, newest[: len(rows)], notes)


TOOLS: list[Tool[Any]] = [
    Tool(
        "create_system_json",
        Create,
        _create,
        _created,
        description="Store a JSON document, such as a workflow or checklist, under a new name.",
    ),
    Tool(
        "get_system_json",
        GetDocument,
        present=_get,
        description="A document, exactly as stored.",
        effect="reads",
    ),
    Tool(
        "search_system_json",
        SearchDocuments,
        present=_found,
        observe=_look,
        description="Search the documents.",
        effect="reads",
    ),
    Tool(
        "list_system_json",
        Attached,
        present=_list,
        description="List the documents.",
        effect="reads",
    ),
]
