"""The rules of memory libraries."""

from typing import Any

from journal.facts.graph import LibraryCreated
from projections.systems import graph
from projections.systems.graph import Library
from server.arguments.shapes import Slug
from server.pipeline import replies
from server.pipeline.call import Call, Decision, Tool, View
from server.pipeline.ticketing import Attached
from server.refusal import Refusal


class Named(Attached, kw_only=True, frozen=True):
    library_name: Slug


def existing(call: Call, name: str) -> Library:
    library = graph.library(call.state, name)
    if library is None:
        raise Refusal(
            "not_found",
            f"There is no library {name}. Call list_memory_libraries to see them, or "
            "create_memory_library to make it.",
        )
    return library


def stats(of: Library) -> dict[str, int]:
    return {
        "nodes": of.nodes,
        "sessions": of.sessions,
        "connections": of.connections,
        "totalDocuments": of.nodes,
    }


def _create(call: Call, args: Named) -> Decision:
    name = args.library_name
    if graph.library(call.state, name):
        raise Refusal(
            "name_taken",
            f"The library {name} already exists. Call switch_memory_library to use it, or choose "
            "another name.",
        )
    return Decision([LibraryCreated(name)], library=name)


def _switch(call: Call, args: Named) -> Decision:
    return Decision(library=existing(call, args.library_name).name)


def _now_current(call: Call, args: Named, decision: Decision) -> View:
    name = args.library_name
    said = f"Created the library {name}; it" if decision.facts else f"The library {name}"
    return View(
        {
            "libraryName": name,
            "success": True,
            "message": f"{said} is now current.",
            "currentLibrary": name,
            "memoryStats": stats(existing(call, name)),
        }
    )


def _list(call: Call, args: Attached, decision: Decision) -> View:
    rows = [
        {
            "name": each.name,
            "size": each.nodes,
            "lastModified": graph.last_modified(call.state, each),
        }
        for each in graph.libraries(call.state)
    ]
    reply = {"currentLibrary": call.client.library, "libraries": rows, "totalLibraries": len(rows)}
    notes = replies.fit(reply, (), rows, fix="Any library can be switched to by its name.")
    return View(reply, notes=notes)


def _info(call: Call, args: Attached, decision: Decision) -> View:
    name = call.client.library
    counts = stats(graph.library(call.state, name) or Library(name, None))
    return View({"currentLibrary": name, "memoryStats": counts, "status": "success"})


TOOLS: list[Tool[Any]] = [
    Tool(
        "create_memory_library",
        Named,
        _create,
        _now_current,
        description="Create a separate graph memory and switch to it.",
    ),
    Tool(
        "switch_memory_library",
        Named,
        _switch,
        _now_current,
        description="Choose the library for your new sessions and queries.",
        effect="idempotent",
    ),
    Tool(
        "list_memory_libraries",
        Attached,
        present=_list,
        description="List the libraries.",
        effect="reads",
    ),
    Tool(
        "get_current_library_info",
        Attached,
        present=_info,
        description="Your current library's counts.",
        effect="reads",
    ),
]
