"""The rules of memory libraries."""

from typing import Any

from journal.facts.graph import LibraryCreated
from projections.systems import graph
from projections.systems.graph import Library
from server import replies
from server.arguments.shapes import Slug
from server.call import Call, Decision, Tool
from server.refusal import Refusal
from server.ticketing import Attached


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


def known_or_empty(call: Call, name: str) -> Library:
    return graph.library(call.state, name) or Library(name, None)


def stats(
    of: Library, *, nodes: int = 0, sessions: int = 0, connections: int = 0
) -> dict[str, int]:
    """The library's counts, plus what the call adds."""
    return {
        "nodes": of.nodes + nodes,
        "sessions": of.sessions + sessions,
        "connections": of.connections + connections,
        "totalDocuments": of.nodes + nodes,
    }


def _now_current(library: Library, message: str) -> dict[str, Any]:
    return {
        "libraryName": library.name,
        "success": True,
        "message": message,
        "currentLibrary": library.name,
        "memoryStats": stats(library),
    }


def _create(call: Call, args: Named) -> Decision:
    name = args.library_name
    if graph.library(call.state, name):
        raise Refusal(
            "name_taken",
            f"The library {name} already exists. Call switch_memory_library to use it, or choose "
            "another name.",
        )
    reply = _now_current(Library(name, None), f"Created the library {name}; it is now current.")
    return Decision(reply, [LibraryCreated(name)], library=name)


def _switch(call: Call, args: Named) -> Decision:
    library = existing(call, args.library_name)
    reply = _now_current(library, f"The library {library.name} is now current.")
    return Decision(reply, library=library.name)


def _list(call: Call, args: Attached) -> Decision:
    rows = [
        {
            "name": each.name,
            "size": each.nodes,
            "lastModified": graph.last_modified(call.state, each),
        }
        for each in graph.libraries(call.state)
    ]
    reply = {"currentLibrary": call.client.library, "libraries": rows, "totalLibraries": len(rows)}
    replies.fit(call, reply, (), rows, mend="Any library can be switched to by its name.")
    return Decision(reply)


def _info(call: Call, args: Attached) -> Decision:
    library = known_or_empty(call, call.client.library)
    return Decision(
        {"currentLibrary": library.name, "memoryStats": stats(library), "status": "success"}
    )


TOOLS: list[Tool[Any]] = [
    Tool(
        "create_memory_library", "Create a separate graph memory and switch to it.", Named, _create
    ),
    Tool(
        "switch_memory_library",
        "Choose the library for your new sessions and queries.",
        Named,
        _switch,
        idempotent=True,
    ),
    Tool("list_memory_libraries", "List the libraries.", Attached, _list, writes=False),
    Tool(
        "get_current_library_info", "Your current library's counts.", Attached, _info, writes=False
    ),
]
