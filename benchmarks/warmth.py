"""The first search of a server that has had two seconds to get ready, and memory with meaning."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import quality, stores, wire
from benchmarks.corpus import Corpus
from benchmarks.report import heading, ms, p50, row, times
from benchmarks.stores import WORKSPACE
from journal.facts.graph import DEFAULT_LIBRARY
from journal.line import Draft
from journal.store import find_store
from projections.cache.lifecycle import Cache

_STARTS, _LATER_QUERIES, _IDLE_SECONDS = 7, 30, 2.0
_EMBEDDED = 300


def mixed(corpus: Corpus, count: int) -> Iterator[Draft]:
    yield from stores.learnings(corpus, 3000)
    yield from stores.nodes(corpus, count)


def first_searches(folder: Path, count: int) -> None:
    store = stores.build(folder, mixed, count)
    heading(
        f"The first search, 2 s after a start, among 3,000 learnings and {count:,} other items",
        *("Call", "First", "Later", "Ratio", "Start", "Start on an empty store"),
    )
    corpus = Corpus(4)
    for tool, more in {
        "search_learnings": {"workspace_path": WORKSPACE},
        "query_reasoning_memory": {},
    }.items():
        first, later, starts, empty = [], [], [], []
        for _ in range(_STARTS):
            with wire.journal(folder / "empty") as server:
                empty.append(server.start_seconds)
            with wire.journal(store) as server:
                starts.append(server.start_seconds)
                time.sleep(_IDLE_SECONDS)
                queries = [corpus.query() for _ in range(1 + _LATER_QUERIES)]
                took = [server.timed(tool, query=query, **more) for query in queries]
            first.append(took[0])
            later += took[1:]
        ratio = times(p50(first) / p50(later))
        row(f"`{tool}`", ms(p50(first)), ms(p50(later)), ratio, ms(p50(starts)), ms(p50(empty)))


def _fill_vectors(store: Path, count: int) -> None:
    """Embedding them all would take 20 minutes, and a vector's size is the same whatever it is."""
    from projections.search.semantic import DEFAULT_MODEL, vectors
    from projections.search.semantic.model import Model

    model, corpus = Model(DEFAULT_MODEL), Corpus(6)
    some = [model.embed(corpus.item()) for _ in range(100)]
    with closing(Cache(find_store(store))) as cache:
        state = cache.state()
        path = vectors.path_for(cache.folder, state, model)
        path.unlink(missing_ok=True)
        filled = vectors.Vectors(path, model.width)
        for number in range(count):
            filled.append(state, some[number % len(some)])


def semantic_memory(folder: Path, count: int) -> None:
    store = stores.build(folder, stores.nodes, count)
    _fill_vectors(store, count - _EMBEDDED)
    title = f"A server on {count:,} nodes, of which it embeds {_EMBEDDED} with `--semantic`"
    heading(title, "Server", "Peak memory", "Search, p50")
    corpus = Corpus(5)
    for flags in ((), ("--semantic",)):
        with wire.journal(store, *flags) as server:
            quality.wait_for_vectors(server, DEFAULT_LIBRARY)
            queries = (corpus.query() for _ in range(100))
            took = [server.timed("query_reasoning_memory", query=query) for query in queries]
            name = " ".join(["journal serve", *flags])
            row(f"`{name}`", f"{server.peak_megabytes():.0f} MB", ms(p50(took)))
