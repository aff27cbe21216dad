"""Importing graph memory. Each rule returns whether its entry is new."""

from functools import lru_cache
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
from server.importing import entries
from server.importing.batch import Batch, fields_of, may_enter_head, redacted_from
from server.importing.staging import StagedEntry
from server.refusal import Refusal, excerpt
from server.secrets import secrets

_ALL = -1
_IN_FACTS = ("id", "library_name", "session_id", "about", "confidence", "reasoning_quality")


@lru_cache(maxsize=16)  # A key is looked up and then entered, and an entity's comes again soon.
def _digest(key: str) -> bytes:
    """A short stand-in for a key, which is the same whatever screening each import had."""
    return blake2b(secrets.comparable(key).encode(errors="surrogatepass"), digest_size=12).digest()


class _Register:
    """The ids that items have here, by what their source knew them by."""

    def __init__(self) -> None:
        self._ids: dict[bytes, str] = {}
        self._redacted: dict[str, str] = {}
        """By key, for those in which `journal redact` has masked something."""

    def enter(self, key: str, id_: str) -> None:
        self._ids[_digest(key)] = id_
        if "***" in key:
            self._redacted[key] = id_

    def find(self, key: str) -> str | None:
        if id_ := self._ids.get(_digest(key)):
            return id_
        for stored_key, id_ in self._redacted.items():
            if redacted_from(stored_key, key):
                return id_
        return None


class Graph:
    """A source's ids are unique within a library, and ours within the store. So an item keeps its
    id if it is free and may enter a head; else it gets a new one, and its body keeps the old."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._state = batch.state
        self._registers: dict[tuple[str, str], _Register] = {}
        self._made: set[tuple[str, str]] = set()
        """The kinds and ids of what this import adds."""
        self._edges: dict[str, set[graph.Edge]] = {}
        """By a node's id, the edges from it: the stored ones, and this import's."""

    def library(self, entry: StagedEntry) -> bool:
        name = entry.value.library_name
        if graph.library(self._state, name) or ("library", name) in self._made:
            return False
        self._made.add(("library", name))
        self._batch.add(entry, [LibraryCreated(name)], fields_of(entry))
        return True

    def session(self, entry: StagedEntry) -> bool:
        given: entries.ImportedSession = entry.value
        if self._register("session", given.library_name).find(f"id {given.id}"):
            return False
        args = fields_of(entry, *_IN_FACTS)
        id_ = self._new_id_for("session", entry, args)
        self._batch.add(entry, [SessionStarted(id_, given.library_name)], args)
        return True

    def node(self, entry: StagedEntry) -> bool:
        given: entries.ImportedNode = entry.value
        nodes = self._register("node", given.library_name)
        if nodes.find(f"id {given.id}" if given.id else f"text {given.thought}"):
            return False
        args = fields_of(entry, *_IN_FACTS)
        id_ = self._new_id_for("node", entry, args)
        nodes.enter(f"text {given.thought}", id_)
        sessions = self._register("session", given.library_name)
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
        source = self._id_of_end(given, given.source)
        target = self._id_of_end(given, given.target)
        kind = given.kind if may_enter_head(given.kind) else "related"
        if source not in self._edges:
            is_new = ("node", source) in self._made
            old = None if is_new else items.find(self._state, "node", source)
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

    def _id_of_end(self, edge: entries.ImportedEdge, id_: str) -> str:
        found = self._register("node", edge.library_name).find(f"id {id_}")
        if found is None:
            raise Refusal("not_found", f"An edge needs “{excerpt(id_)}”, which is not there.")
        return found

    def _new_id_for(self, kind: str, entry: StagedEntry, args: dict[str, Any]) -> str:
        """Choose and register the id of a new item. If it is not its own, note that in `args`."""
        wished: str | None = entry.value.id
        id_ = wished if wished and may_enter_head(wished) else self._batch.new_id(kind)
        while (kind, id_) in self._made or items.find(self._state, kind, id_):
            id_ = self._batch.new_id(kind)
        self._made.add((kind, id_))
        if wished:
            self._register(kind, entry.value.library_name).enter(f"id {wished}", id_)
            if wished != id_:
                args["original_id"] = wished
                self._batch.remark(
                    entry.where,
                    "Its id is taken, too long, unprintable or like a secret, so it has a new one, "
                    "and the old one as `original_id`.",
                )
        return id_

    def _register(self, kind: str, library: str) -> _Register:
        """The imported items of a kind in a library. The stored ones are read at first use."""
        if (kind, library) not in self._registers:
            register = self._registers[kind, library] = _Register()
            for item in items.latest(self._state, kind, library, _ALL):
                if item.source:
                    args = self._state.args(item.seq)
                    register.enter(f"id {text_in(args, 'original_id') or item.id}", item.id)
                    register.enter(f"text {text_in(args, 'thought')}", item.id)
        return self._registers[kind, library]
