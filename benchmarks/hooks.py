"""Hooks as whole processes, against a Python that only loads what any hook needs."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch
from uuid import UUID, uuid4

from benchmarks import stores, wire
from benchmarks.corpus import Corpus
from benchmarks.report import heading, ms, p50, row, times
from journal.facts import cycle
from journal.line import Draft, encode_body
from server.callers import workspace
from server.clients import launch
from tests.support import helper
from tests.support.inline import run_inline
from tests.support.repository import Repository

_LEARNINGS, _RULES, _ROUNDS, _SUBAGENTS, _CROWDS = 3000, 120, 11, 12, 3
_BARE = [sys.executable, "-I", "-c", "import json, sqlite3, msgspec"]
_LESSON = "The pgbouncer pool of src/pool.py drops prepared statements in transaction mode"
_QUESTION = "Why does pgbouncer drop prepared statements?"
_ERROR = "Exit code 1\nError: the pool drops prepared statements in transaction mode"


def _store(folder: Path, project: Path, count: int) -> Path:
    place = workspace.resolve(str(project))

    def event(tool: str, facts: list, ticket: str, **args: str) -> Draft:
        body = encode_body({"args": args, "project": place.project_path})
        return Draft("0123456789abcdef", tool, "ok", body, facts, ticket)

    def hooked(corpus: Corpus, count: int) -> Iterator[Draft]:
        """Every learning is the project's, and names a file."""
        for number in range(_LEARNINGS):
            ticket = str(UUID(int=corpus.random.getrandbits(128), version=4))
            opened = [cycle.TicketOpened(place.project, place.checkout)]
            task = " ".join(corpus.words(6))
            text = f"{corpus.item()} in src/module_{number}.py" if number else _LESSON
            closed = [cycle.TicketClosed("success"), cycle.LearningRecorded()]
            yield event("set_reasoning_budget", opened, ticket, task_description=task)
            yield event("log_reasoning_reflection", closed, ticket, learning=text)
        yield from stores.thoughts(corpus, count)

    # A copy, because the hooks add to it.
    store = folder / "hooked-copy"
    shutil.rmtree(store, ignore_errors=True)
    shutil.copytree(stores.write(folder, hooked, count) / "log", store / "log")
    run_inline("replay", store=store)
    return store


def _timed(command: list[str], payload: dict, *, speaks: bool | None) -> float:
    """With `speaks` as None, it may or may not."""
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    took = time.perf_counter() - start
    if done.stderr or speaks not in (None, "additionalContext" in done.stdout):
        raise SystemExit(f"{payload} did not do what is being timed: {done.stdout}{done.stderr}")
    return took


def _project(folder: Path) -> Path:
    files = {"src/pool.py": "", "src/new.py": ""}
    shutil.rmtree(folder / "hooked-project", ignore_errors=True)
    repository = Repository(folder / "hooked-project", files)
    repository.git("remote", "add", "origin", "https://example.test/team/shop")
    return repository.folder


def _session(project: Path) -> list[tuple[str, str, dict, bool | None]]:
    """One session's hooks in order: what is timed, the event, its payload and whether it speaks."""

    def read(name: str) -> dict:
        return {"tool_name": "Read", "tool_input": {"file_path": str(project / "src" / name)}}

    shell = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    made = {"type": "create", "content": "def added_by_the_agent():\n    return 1\n"}
    edit = read("new.py") | {"tool_name": "Write", "tool_response": made}
    unrelated = {"prompt": "Add a dark mode to the settings"}
    # It lets the session be shown the same learning again.
    compaction = [
        ("", "session-start", {"source": "compact"}, True),
        ("", "prompt", unrelated, None),
    ]
    return [
        ("`session-start`", "session-start", {}, True),
        ("`prompt`, the first: any rules that are left", "prompt", unrelated, None),
        ("`prompt`, silent", "prompt", unrelated, False),
        ("`tool`, a file that no learning names", "tool", read("other.py"), False),
        ("`tool`, a command that succeeded", "tool", shell | {"tool_response": {}}, False),
        ("`tool`, a file's learning", "tool", read("pool.py"), True),
        ("`tool`, that file again", "tool", read("pool.py"), False),
        ("`tool`, an edit", "tool", edit, False),
        ("`stop`, after a command", "stop", {}, False),
        *compaction,
        ("`prompt`, speaking", "prompt", {"prompt": _QUESTION}, True),
        *compaction,
        ("`tool`, an error's learning", "tool", shell | {"error": _ERROR}, True),
    ]


def _measure(store: Path, project: Path) -> dict[str, str]:
    """A column of the table, by row."""

    def hook(event: str, payload: dict, *, speaks: bool | None) -> float:
        command = launch.command("hook", event, "--store", str(store))
        return _timed(command, {"cwd": str(project)} | payload, speaks=speaks)

    def subagent(_: int) -> float:
        return hook("subagent-start", session | {"agent_id": uuid4().hex}, speaks=True)

    samples, bare = defaultdict(list), []
    for _ in range(_ROUNDS):
        session = {"session_id": uuid4().hex}
        for what, event, fields, speaks in _session(project):
            samples[what].append(hook(event, session | fields, speaks=speaks))
            bare.append(_timed(_BARE, {}, speaks=False))
    del samples[""]
    for _ in range(_CROWDS):
        with ThreadPoolExecutor(_SUBAGENTS) as pool:
            slowest = max(pool.map(subagent, range(_SUBAGENTS)))
        samples[f"The slowest of {_SUBAGENTS} subagents at once, all briefed"].append(slowest)
    run_inline("replay", store=store)
    first = {"session_id": uuid4().hex, "prompt": _QUESTION}
    samples["`prompt`, the first after `replay`"].append(hook("prompt", first, speaks=True))
    cells = {
        what: f"{ms(p50(took))}, {times(p50(took) / p50(bare))}" for what, took in samples.items()
    }
    return {"A bare start": ms(p50(bare))} | cells


def _add_rules(store: Path, project: Path) -> None:
    corpus = Corpus(6)
    for _ in range(_RULES):
        rule = f"Always {' '.join(corpus.words(10))}"
        run_inline("learnings", "--workspace", project, "add", rule, "--rule", store=store)


def processes(folder: Path, count: int) -> None:
    # With a home of its own, no other server's helper answers.
    with patch.dict(os.environ, HOME=str(folder / "home")):
        project = _project(folder)
        store = _store(folder, project, count)
        pin = ("add", "Never edit a migration", "--pin")
        run_inline("learnings", "--workspace", project, *pin, store=store)
        columns = {"No server": _measure(store, project)}
        with wire.journal(store):
            status = Path(f"/proc/{helper.wait_for_one()}/status")
            columns["With a server"] = _measure(store, project)
            _add_rules(store, project)
            columns[f"And {_RULES} rules"] = _measure(store, project)
            kilobytes = int(status.read_text().partition("VmHWM:")[2].split()[0])
    among = f"{_LEARNINGS:,} learnings and {count:,} other items"
    heading(f"Hooks among {among}: p50, and to a bare start", "Hook", *columns)
    for what in columns["No server"]:
        row(what, *(column[what] for column in columns.values()))
    print(f"\nThe helper's peak memory: {kilobytes / 1000:.0f} MB")
