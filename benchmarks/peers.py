"""What the figures are compared with."""

import json
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import msgspec
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from whoosh import fields, index

from benchmarks.corpus import Corpus
from benchmarks.wire import Wire
from projections.search.text.terms import STOP_WORDS

SERVER_MEMORY = "@modelcontextprotocol/server-memory@2026.8.31"


def floor(folder: Path) -> Wire:
    return Wire(
        [sys.executable, "-I", str(Path(__file__).with_name("floor.py")), str(folder / "floor")]
    )


def entity(name: str, text: str) -> dict[str, object]:
    return {"name": name, "entityType": "note", "observations": [text]}


def server_memory(folder: Path, count: int) -> Wire:
    package = folder / "node_modules" / SERVER_MEMORY.rpartition("@")[0]
    if not package.exists():
        install = [
            "npm",
            "install",
            "--silent",
            "--no-save",
            "--prefix",
            str(folder),
            SERVER_MEMORY,
        ]
        subprocess.run(install, check=True)
    corpus = Corpus(1)
    rows = ({"type": "entity"} | entity(f"item-{n}", corpus.item()) for n in range(count))
    file = folder / "memory.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    return Wire(["node", str(package / "dist" / "index.js")], MEMORY_FILE_PATH=str(file))


class Fts5:
    """In this process, so with no transport and no event to pay for."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE VIRTUAL TABLE items USING fts5(text, tokenize = porter)")
        self.db.executemany("INSERT INTO items VALUES (?)", ((text,) for text in texts))

    def search(self, query: str) -> list[int]:
        """The places of the best ten texts. The query loses the stop words that ours does."""
        words = re.findall(r"\w+", query.lower())
        telling = [word for word in words if word not in STOP_WORDS] or words
        either = " OR ".join(f'"{word}"' for word in telling)
        sql = "SELECT rowid - 1 FROM items WHERE items MATCH ? ORDER BY rank LIMIT 10"
        return [row[0] for row in self.db.execute(sql, (either,))]


class Notebook(Aggregate):
    def __init__(self) -> None:
        self.notes: list[str] = []

    @event("Noted")
    def note(self, text: str) -> None:
        self.notes.append(text)


def eventsourcing_rate(folder: Path, count: int) -> float:
    """Events a second, in rebuilding one aggregate from SQLite."""
    file = folder / "eventsourcing.db"
    file.unlink(missing_ok=True)
    application = Application(
        env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(file)}
    )
    corpus, notebook = Corpus(1), Notebook()
    for _ in range(count):
        notebook.note(corpus.item())
    application.save(notebook)
    start = time.perf_counter()
    replayed = len(application.repository.get(notebook.id).notes)
    seconds = time.perf_counter() - start
    application.close()
    return replayed / seconds


def bare_verify_rate(store: Path) -> float:
    """Lines a second, in a loop that decodes each line and hashes it."""
    start, count = time.perf_counter(), 0
    decode = msgspec.json.Decoder().decode
    for path in sorted((store / "log").glob("*.jsonl")):
        with path.open("rb") as file:
            for line in file:
                decode(line)
                sha256(line).hexdigest()
                count += 1
    return count / (time.perf_counter() - start)


def stock_whoosh_seconds(folder: Path, count: int) -> float:
    corpus = Corpus(1)
    texts = [corpus.item() for _ in range(count)]
    (folder / "whoosh").mkdir(exist_ok=True)
    start = time.perf_counter()
    schema = fields.Schema(id=fields.ID(stored=True), text=fields.TEXT)
    writer = index.create_in(str(folder / "whoosh"), schema).writer()
    for number, text in enumerate(texts):
        writer.add_document(id=str(number), text=text)
    writer.commit()
    return time.perf_counter() - start
