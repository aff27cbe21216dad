"""Starting, verifying, replaying and indexing."""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks import peers, stores, wire
from benchmarks.corpus import Corpus
from benchmarks.report import heading, ms, p50, row, times
from journal import verify
from journal.store import find_store
from projections.cache.lifecycle import Cache
from projections.search.index.committer import commit
from server.clients import launch

_STARTS = 9
# A child's peak counts that of the process it was forked from, so a small one starts the command.
PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def seconds_for(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run(launch.command(*arguments), check=True, capture_output=True)
    return time.perf_counter() - start


def _peak(*arguments: str) -> str:
    kilobytes = subprocess.check_output([sys.executable, "-c", PEAK, *launch.command(*arguments)])
    return f"{int(kilobytes) / 1000:.0f} MB"


def starts(folder: Path, count: int) -> None:
    large = stores.build(folder, stores.busy, count)
    samples, floor = defaultdict(list), []
    for _ in range(_STARTS):
        with peers.floor(folder) as bare:
            floor.append(bare.start_seconds)
        for size, store in (
            ("an empty store", folder / "empty"),
            (f"{10 * count:,} events", large),
        ):
            with wire.journal(store) as server:
                samples[f"Spawn to `tools/list`, {size}"].append(server.start_seconds)
        samples["`journal --help`"].append(seconds_for("--help"))
        samples[f"`journal log`, {10 * count:,} events"].append(
            seconds_for("log", "--store", str(large))
        )
    heading(f"Starting (floor: {ms(p50(floor))})", "What", "p50", "To the floor")
    for what, took in samples.items():
        row(what, ms(p50(took)), times(p50(took) / p50(floor)))


def rebuilds(folder: Path, count: int) -> None:
    heading("Verifying and rebuilding", "What", "Ours", "Compared with", "Ratio")
    large = stores.build(folder, stores.busy, count)
    bare = peers.bare_verify_rate(large)
    ours = verify(large).events / seconds_for("verify", "--store", str(large))
    row(
        "`journal verify`", f"{ours:,.0f} events/s", f"a bare loop: {bare:,.0f}", times(ours / bare)
    )
    peer = peers.eventsourcing_rate(folder, count)
    for maker in (stores.thoughts, stores.learnings, stores.nodes):
        ours = _replay_rate(_log_of(stores.write(folder, maker, count), folder))
        what = f"Replay of {maker.__name__}"
        row(what, f"{ours:,.0f} events/s", f"eventsourcing: {peer:,.0f}", times(ours / peer))
    indexing = _index_seconds(_log_of(stores.write(folder, stores.thoughts, count), folder))
    stock = peers.stock_whoosh_seconds(folder, count)
    row(
        f"Indexing {count:,} items",
        f"{indexing:.0f} s",
        f"stock Whoosh: {stock:.0f} s",
        times(stock / indexing),
    )


def _log_of(store: Path, folder: Path) -> Path:
    copy = folder / "scratch"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(store / "log", copy / "log")
    os.sync()
    return copy


def _replay_rate(store: Path) -> float:
    with closing(Cache(find_store(store))) as cache:
        start = time.perf_counter()
        return cache.rebuild().tip().seq / (time.perf_counter() - start)


def _index_seconds(store: Path) -> float:
    with closing(Cache(find_store(store))) as cache:
        state = cache.state()
        start = time.perf_counter()
        commit(state, cache.folder, cache.key)
        return time.perf_counter() - start


def memory(folder: Path, count: int) -> None:
    heading("Peak memory", "What", "Peak", "Note")
    for maker, events in ((stores.thoughts, count), (stores.busy, 10 * count)):
        store = str(_log_of(stores.write(folder, maker, count), folder))
        row(f"`journal verify`, {events:,} events", _peak("verify", "--store", store), "")
        row(
            f"`journal replay --check`, {events:,} events",
            _peak("replay", "--check", "--store", store),
            "",
        )
    indexed = stores.build(folder, stores.nodes, count)
    store, corpus = _log_of(indexed, folder), Corpus(4)
    queries = [corpus.query() for _ in range(100)]
    with wire.journal(indexed) as reference:
        expected = [reference.call("query_reasoning_memory", query=query) for query in queries]
    with wire.journal(store) as server:
        answers = [server.call("query_reasoning_memory", query=queries[0])]
        first = server.seconds
        answers += [server.call("query_reasoning_memory", query=query) for query in queries[1:]]
        same = sum(ours == theirs for ours, theirs in zip(answers, expected, strict=True))
        note = f"first search {first:.0f} s; {same} of {len(queries)} answers as with the index"
        row(
            f"A server on {count:,} nodes, its cache deleted",
            f"{server.peak_megabytes():.0f} MB",
            note,
        )
    row(
        f"`journal replay` with its index, {count:,} nodes",
        _peak("replay", "--store", str(store)),
        "",
    )
