"""Importing graph memory. Each rule returns whether its entry is new."""

from hashlib import blake2b
from typing import Any

from journal.facts import Fact
from journal.facts.graph import (
    DocumentCreated,
    EdgeAdded,
    LibraryCreated,
    SessionStarted,
    ThoughtReasoned,
)
from projections import items
from projections.state import text_in
from projections.systems import documents, graph
from server.arguments import secrets
from server.importing import entries
from server.importing.batch import Batch, fields_of, may_enter_head, redacted_from
from server.importing.staging import StagedEntry
from server.refusal import Refusal, excerpt

_ALL = -1
_IN_FACTS = ("id", "library_name", "session_id", "about", "confidence", "reasoning_quality")


def _digest(key: str) -> bytes:
    """Smaller than the text, and the same whatever screening each import had."""
    return blake2b(secrets.comparable(key).encode(errors="surrogatepass"), digest_size=12).digest()


class _Register:
    """The ids that items have here, by what their source knew them by."""

    def __init__(self) -> None:
        self._ids: dict[bytes, str] = {}
        self._starred: dict[str, str] = {}

    def enter(self, key: str, id_: str) -> None:
        self._ids[_digest(key)] = id_
        if "***" in key:
            self._starred[key] = id_

    def find(self, key: str) -> str | None:
        redacted = (id_ for old, id_ in self._starred.items() if redacted_from(old, key))
        return self._ids.get(_digest(key)) or next(redacted, None)


class Graph:
    """A source's ids are unique within a library, and ours within the store. So an item keeps its
    id if it is free and may enter a head; else it gets a new one, and its body keeps the old."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._state = batch.state
        self._registers: dict[tuple[str, str], _Register] = {}
        self._made: set[tuple[str, str]] = set()
        self._edges: dict[str, set[graph.Edge]] = {}

    def library(self, entry: StagedEntry) -> bool:
        name = entry.value.library_name
        if graph.library(self._state, name) or ("library", name) in self._made:
            return False
        self._made.add(("library", name))
        self._batch.add(entry, [LibraryCreated(name)], fields_of(entry))
        return True

    def session(self, entry: StagedEntry) -> bool:
        given: entries.ImportedSession = entry.value
        if self._known("session", given.library_name).find(f"id {given.id}"):
            return False
        args = fields_of(entry, *_IN_FACTS)
        id_ = self._name("session", entry, args)
        self._batch.add(entry, [SessionStarted(id_, given.library_name)], args)
        return True

    def node(self, entry: StagedEntry) -> bool:
        given: entries.ImportedNode = entry.value
        nodes = self._known("node", given.library_name)
        if nodes.find(f"id {given.id}" if given.id else f"text {given.thought}"):
            return False
        args = fields_of(entry, *_IN_FACTS)
        id_ = self._name("node", entry, args)
        nodes.enter(f"text {given.thought}", id_)
        sessions = self._known("session", given.library_name)
        facts: list[Fact] = [
            ThoughtReasoned(
                id=id_,
                number=given.number,
                confidence=given.confidence,
                quality=given.reasoning_quality,
                library=given.library_name,
                session=sessions.find(f"id {given.session_id}") if given.session_id else None,
                hypothesis=bool(given.hypothesis),
                tested=bool(given.test_result),
            )
        ]
        if given.about and (subject := nodes.find(f"id {given.about}")):
            facts.append(EdgeAdded(id_, subject, "about"))
        self._batch.add(entry, facts, args)
        return True

    def edge(self, entry: StagedEntry) -> bool:
        given: entries.ImportedEdge = entry.value
        source, target = (self._end(given, id_) for id_ in (given.source, given.target))
        kind = given.kind if may_enter_head(given.kind) else "related"
        if source not in self._edges:
            old = items.find(self._state, "node", source)
            self._edges[source] = set(graph.edges_from(self._state, old.n) if old else ())
        if graph.Edge(kind, target) in self._edges[source]:
            return False
        self._edges[source].add(graph.Edge(kind, target))
        self._batch.add(entry, [EdgeAdded(source, target, kind)], {})
        return True

    def document(self, entry: StagedEntry) -> bool:
        given: entries.ImportedDocument = entry.value
        old = items.find_live(self._state, "document", given.name)
        if old and (old.source or documents.document(self._state, old).data == given.data):
            return False
        if old or ("document", given.name) in self._made:
            raise Refusal(
                "name_taken",
                f"Another document is called {given.name}. Change `name` in a copy of this file, "
                "and import that.",
            )
        self._made.add(("document", given.name))
        self._batch.add(entry, [DocumentCreated(given.name)], fields_of(entry))
        return True

    def _end(self, edge: entries.ImportedEdge, id_: str) -> str:
        found = self._known("node", edge.library_name).find(f"id {id_}")
        if found is None:
            raise Refusal("not_found", f"An edge needs “{excerpt(id_)}”, which is not there.")
        return found

    def _name(self, kind: str, entry: StagedEntry, args: dict[str, Any]) -> str:
        wished: str | None = entry.value.id
        id_ = wished if wished and may_enter_head(wished) else self._batch.new_id(kind)
        while (kind, id_) in self._made or items.find(self._state, kind, id_):
            id_ = self._batch.new_id(kind)
        self._made.add((kind, id_))
        if wished:
            self._known(kind, entry.value.library_name).enter(f"id {wished}", id_)
            if wished != id_:
                args["original_id"] = wished
                self._batch.remark(
                    entry.where,
                    "Its id is taken, too long, unprintable or like a secret, so it has a new one, "
                    "and the old one as `original_id`.",
                )
        return id_

    def _known(self, kind: str, library: str) -> _Register:
        if (kind, library) not in self._registers:
            known = self._registers[kind, library] = _Register()
            for item in items.latest(self._state, kind, library, _ALL):
                if item.source:
                    args = self._state.args(item.seq)
                    known.enter(f"id {text_in(args, 'original_id') or item.id}", item.id)
                    known.enter(f"text {text_in(args, 'thought')}", item.id)
        return self._registers[kind, library]
