"""Recall@10 through `query_reasoning_memory`.

The file is a JSON list of collections. Each has `items` (`id`, `session`, `text`) and `questions`
(`query`, `mistyped`, and `relevant`: item ids).
"""

import json
import shutil
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import peers, wire
from benchmarks.report import heading, row
from benchmarks.wire import step

_FORMS = ("query", "mistyped")
Collection = dict[str, list[dict[str, Any]]]


def recall(folder: Path, file: Path, *, semantic: bool) -> None:
    collections: list[Collection] = json.loads(file.read_text(encoding="utf-8"))
    store = folder / "recall"
    shutil.rmtree(store, ignore_errors=True)
    ids = _load(store, collections)
    questions = sum(len(each["questions"]) for each in collections)
    heading(f"Recall@10 over {questions} questions", "Search", "As asked", "Mistyped")
    fts5 = [peers.Fts5(item["text"] for item in each["items"]) for each in collections]

    def by_fts5(number: int, query: str) -> list[str]:
        return [collections[number]["items"][at]["id"] for at in fts5[number].search(query)]

    _score("SQLite FTS5, Porter stems", collections, by_fts5)
    for flags in [(), ("--semantic",)][: 1 + semantic]:
        with wire.journal(store, *flags) as server:
            wait_for_vectors(server, f"c{len(collections) - 1}")

            def by_journal(number: int, query: str) -> list[str]:
                text = server.call("query_reasoning_memory", query=query, library_name=f"c{number}")
                return [ids[each["id"]] for each in json.loads(text)["relatedMemories"]]

            _score(
                f"`journal serve{''.join(f' {flag}' for flag in flags)}`", collections, by_journal
            )


def wait_for_vectors(server: wire.Wire, library: str) -> None:
    while "words only" in (
        text := server.call("query_reasoning_memory", query="a", library_name=library)
    ):
        if "not embedded yet" not in text and "is loading" not in text:
            raise RuntimeError(json.loads(text)["notes"])
        time.sleep(1)


def _load(store: Path, collections: list[Collection]) -> dict[str, str]:
    """A library for each collection. Returns each node's item id."""
    ids = {}
    with wire.journal(store) as server:
        for number, collection in enumerate(collections):
            server.call("create_memory_library", library_name=f"c{number}")
            for item in collection["items"]:
                given = step(item["text"], session_id=f"c{number}-{item['session']}")
                ids[json.loads(server.call("advanced_reasoning", **given))["nodeId"]] = item["id"]
    return ids


def _score(name: str, collections: list[Collection], search) -> None:
    recalls = defaultdict(list)
    for number, collection in enumerate(collections):
        for question in collection["questions"]:
            relevant = set(question["relevant"])
            for form in _FORMS:
                found = set(search(number, question[form]))
                recalls[form].append(len(found & relevant) / len(relevant))
    row(name, *(f"{mean(recalls[form]):.3f}" for form in _FORMS))
