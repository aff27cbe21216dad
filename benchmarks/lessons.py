"""Whether the right learning is found, and whether the prompt hook knows when to keep silent.

The file is a JSON list of collections. Each has a `name`, `items` (`id`, `task`, `learning`,
`files`), oldest first, and `questions`: `query`, `prompt`, `files`, `after` (how many items come
before it), `relevant` (item ids), and a `kind` of `linked`, `same` or `foreign`.
"""

import json
import os
import random
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any
from uuid import uuid4

from benchmarks import wire
from benchmarks.report import heading, row
from server.clients import launch
from server.hooks import allowance

Entry = dict[str, Any]
Tally = dict[str, list[float]]
_SMALL_STORES = (1, 10, 50, 300)
_LINKED_A_SIZE = 40
_SEARCHES = ("query", "prompt", "query, with a file", "prompt, with a file")
_PUSHES = {
    "linked": "Pushes a labelled learning",
    "foreign": "Speaks on a foreign task",
    "same": "Speaks on an unlinked task",
    "labelled": "Share of pushed that is labelled",
}


class _Project:
    def __init__(self, server: wire.Wire, store: Path, folder: Path) -> None:
        folder.mkdir(parents=True)
        self._server, self._store, self._folder = server, store, str(folder)
        self._ids: dict[str, str] = {}
        """For the start of each learning's id, its item's."""

    @property
    def size(self) -> int:
        return len(self._ids)

    def _call(self, tool: str, **arguments: Any) -> str:
        return self._server.call(tool, workspace_path=self._folder, **arguments)

    def learn(self, item: Entry) -> None:
        opened = self._call("set_reasoning_budget", task_description=item["task"])
        ticket = re.search(r"\S{36}", opened)[0]
        self._call("search_learnings", query="anything", limit=1)
        lesson = {"learning": item["learning"] or item["task"], "files": item["files"]}
        self._call(
            "log_reasoning_reflection", reasoning_ticket_id=ticket, outcome="success", **lesson
        )
        self._ids[ticket[:8]] = item["id"]

    def search(self, question: Entry, tally: Tally) -> None:
        relevant = set(question["relevant"])
        for name in _SEARCHES:
            form, _, with_file = name.partition(",")
            files = question["files"][:1] if with_file else []
            reply = self._call("search_learnings", query=question[form], limit=10, files=files)
            rows, _ = json.JSONDecoder().raw_decode(reply)
            found = {self._ids[each["learning_id"][:8]] for each in rows}
            tally[name].append(len(found & relevant) / len(relevant))

    def _hook(self, prompt: str) -> str:
        """A process of its own, in a new session. One that failed was not silent."""
        command = launch.command("hook", "prompt", "--store", str(self._store))
        given = {"cwd": self._folder, "session_id": str(uuid4()), "prompt": prompt}
        data = json.dumps(given | {"hook_event_name": "UserPromptSubmit"})
        patient = os.environ | {allowance.SECONDS_VARIABLE: "120"}
        done = subprocess.run(
            command, input=data, env=patient, capture_output=True, text=True, check=True
        )
        if done.stderr:
            raise RuntimeError(f"The hook failed: {done.stderr}")
        return done.stdout.strip()

    def prompt(self, question: Entry, tally: Tally) -> None:
        said = self._hook(question["prompt"])
        starts = set(re.findall(r"\b[0-9a-f]{8}\b", said)) & self._ids.keys()
        labelled = [self._ids[each] in question["relevant"] for each in starts]
        linked = question["kind"] == "linked"
        tally[question["kind"]].append(any(labelled) if linked else bool(said))
        tally["labelled"] += labelled if linked else []


def _whole(project: _Project, collection: Entry) -> Tally:
    tally: Tally = defaultdict(list)
    for question in sorted(collection["questions"], key=lambda each: each["after"]):
        for item in collection["items"][project.size : question["after"]]:
            project.learn(item)
        project.prompt(question, tally)
        if question["kind"] == "linked":
            project.search(question, tally)
    return tally


def _small(new_project, collection: Entry, size: int, tally: Tally) -> None:
    """Projects of `size` successive items. Each is asked what is linked to them, and as many
    later tasks of the other kinds."""
    rng, items = random.Random(size), collection["items"]
    place = {item["id"]: at for at, item in enumerate(items)}
    linked = defaultdict(list)
    for question in collection["questions"]:
        if question["relevant"]:
            first = place[question["relevant"][0]] // size * size
            if first + size <= question["after"]:
                linked[first].append(question)
    asked = 0
    for first in rng.sample(sorted(linked), len(linked)):
        if asked >= _LINKED_A_SIZE:
            return
        project = new_project()
        for item in items[first : first + size]:
            project.learn(item)
        later = [each for each in collection["questions"] if each["after"] >= first + size]
        questions = list(linked[first])
        for kind in ("same", "foreign"):
            others = [each for each in later if each["kind"] == kind]
            questions += rng.sample(others, min(len(others), len(linked[first])))
        for question in questions:
            project.prompt(question, tally)
        asked += len(linked[first])


def _table(title: str, tallies: dict[str, Tally], rows: dict[str, str]) -> None:
    heading(title, "", *tallies)
    for key, name in rows.items():
        cells = (each[key] for each in tallies.values())
        row(name, *(f"{mean(each):.3f} of {len(each)}" if each else "" for each in cells))


def measure(folder: Path, file: Path) -> None:
    collections: list[Entry] = json.loads(file.read_text(encoding="utf-8"))
    folder = folder / "lessons"
    shutil.rmtree(folder, ignore_errors=True)
    store = folder / "store"
    with wire.journal(store) as server:

        def new_project() -> _Project:
            return _Project(server, store, folder / uuid4().hex)

        whole = {each["name"]: _whole(new_project(), each) for each in collections}
        keys = [*_SEARCHES, *_PUSHES]
        whole["All"] = {key: [x for each in whole.values() for x in each[key]] for key in keys}
        _table("Learnings", whole, {each: f"Recall@10, {each}" for each in _SEARCHES} | _PUSHES)
        tallies: dict[str, Tally] = {}
        for size in _SMALL_STORES:
            tallies[str(size)] = defaultdict(list)
            for each in collections:
                _small(new_project, each, size, tallies[str(size)])
        _table("The prompt hook in projects of a few learnings", tallies, _PUSHES)
