"""A large import, while an agent goes on calling."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import wire
from benchmarks.commands import PEAK
from benchmarks.corpus import Corpus
from benchmarks.report import heading, row, times
from server.clients import launch

_BYTES_AN_ITEM = 190
"""So that the usual 100,000 items make files of 19 MB."""


def _memory_jsonl(corpus: Corpus, size: int) -> str:
    def records() -> Iterator[dict[str, object]]:
        for number in range(size // 470):
            said = [" ".join(corpus.words(12)) for _ in range(4)]
            yield {
                "type": "entity",
                "name": f"e{number}",
                "entityType": "note",
                "observations": said,
            }
            ends = {"from": f"e{number}", "to": f"e{number // 2}"}
            yield {"type": "relation", "relationType": "follows", **ends}

    return "".join(f"{json.dumps(record)}\n" for record in records())


def _library(corpus: Corpus, size: int) -> str:
    def node(number: int) -> list[object]:
        id_, before = (f"node_1700000000000_{each}" for each in (number, max(0, number - 1)))
        about = {"confidence": 0.7, "reasoning_quality": "high", "thoughtNumber": 1}
        said = {"content": corpus.item(), "type": "thought", "timestamp": 1_700_000_000_000}
        return [id_, {"id": id_, "metadata": about, "connections": [before], **said}]

    return json.dumps({"nodes": [node(number) for number in range(size // 545)], "sessions": []})


def imports(folder: Path, count: int) -> None:
    heading(
        "Importing, beside an agent that calls five times a second",
        *("Source", "Took", "Peak memory", "To the file", "Calls that failed", "Longest call"),
    )
    for name, make in (("memory.jsonl", _memory_jsonl), ("library.json", _library)):
        source, store = folder / name, folder / "imported"
        size = source.write_text(make(Corpus(5), count * _BYTES_AN_ITEM), encoding="utf-8")
        shutil.rmtree(store, ignore_errors=True)
        command = launch.command("import", str(source), "--store", str(store))
        with wire.journal(store) as server:
            start, took, failed = time.perf_counter(), [], 0
            importer = subprocess.Popen(
                [sys.executable, "-c", PEAK, *command], stdout=subprocess.PIPE
            )
            while importer.poll() is None:
                began = time.perf_counter()
                try:
                    server.call(
                        "think",
                        thought="Meanwhile",
                        thoughtNumber=1,
                        totalThoughts=1,
                        nextThoughtNeeded=False,
                    )
                except RuntimeError:
                    failed += 1
                took.append(time.perf_counter() - began)
                time.sleep(0.2)
        peak = 1024 * int(importer.communicate()[0])
        row(
            f"{name}, {size / 1e6:.0f} MB",
            f"{time.perf_counter() - start:.0f} s",
            f"{peak / 1e6:.0f} MB",
            times(peak / size),
            f"{failed} of {len(took)}",
            f"{max(took):.1f} s",
        )
