"""Hooks as whole processes, against a Python that only loads what any hook needs."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import UUID, uuid4

from benchmarks import stores
from benchmarks.corpus import Corpus
from benchmarks.report import heading, ms, p50, row, times
from cli import launch
from journal.facts import cycle
from journal.line import Draft, encode_body
from server.callers import workspace

_LEARNINGS, _ROUNDS, _SUBAGENTS = 3000, 11, 12
_BARE = [sys.executable, "-I", "-c", "import json, sqlite3, msgspec"]
_LESSON = "The pgbouncer pool of src/pool.py drops prepared statements in transaction mode"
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

    return stores.build(folder, hooked, count)


def _timed(command: list[str], payload: dict, *, speaks: bool) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    took = time.perf_counter() - start
    if done.stderr or ("additionalContext" in done.stdout) != speaks:
        raise SystemExit(f"{payload} did not do what is being timed: {done.stdout}{done.stderr}")
    return took


def processes(folder: Path, count: int) -> None:
    project = folder / "hooked-project"
    (project / "src").mkdir(parents=True, exist_ok=True)
    (project / "src/pool.py").touch()
    (project / "src/new.py").touch()
    subprocess.run(["git", "init", "--quiet", str(project)], check=True)
    origin = ["config", "remote.origin.url", "https://example.test/team/shop"]
    subprocess.run(["git", *origin], cwd=project, check=True)
    store = str(_store(folder, project, count))

    def read(name: str) -> dict:
        return {"tool_name": "Read", "tool_input": {"file_path": str(project / "src" / name)}}

    shell = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    made = {"type": "create", "content": "def added_by_the_agent():\n    return 1\n"}
    edit = read("new.py") | {"tool_name": "Write", "tool_response": made}
    question = "Why does pgbouncer drop prepared statements?"
    # One session, in this order. A compaction lets it be shown the same learning again.
    cases = [
        ("`session-start`", "session-start", {}, True),
        ("`prompt`, silent", "prompt", {"prompt": "Add a dark mode to the settings"}, False),
        ("`tool`, a file that no learning names", "tool", read("other.py"), False),
        ("`tool`, a command that succeeded", "tool", shell | {"tool_response": {}}, False),
        ("`tool`, a file's learning", "tool", read("pool.py"), True),
        ("`tool`, that file again", "tool", read("pool.py"), False),
        ("`tool`, an edit", "tool", edit, False),
        ("`stop`, after a command", "stop", {}, False),
        ("", "compact", {}, False),
        ("`prompt`, speaking", "prompt", {"prompt": question}, True),
        ("", "compact", {}, False),
        ("`tool`, an error's learning", "tool", shell | {"error": _ERROR}, True),
    ]
    where = {"cwd": str(project)}

    def hook(event: str, payload: dict, *, speaks: bool) -> float:
        fields = {"source": "compact"} if event == "compact" else {}
        event = "session-start" if fields else event
        command = launch.command("hook", event, "--store", store)
        return _timed(command, where | payload | fields, speaks=speaks or bool(fields))

    pin = ["learnings", "--workspace", str(project), "add", "Never edit a migration", "--pin"]
    _run(store, *pin)
    samples, bare = defaultdict(list), []
    for _ in range(_ROUNDS):
        session = {"session_id": uuid4().hex}
        for what, event, fields, speaks in cases:
            samples[what].append(hook(event, session | fields, speaks=speaks))
            bare.append(_timed(_BARE, {}, speaks=False))
    for _ in range(3):
        _run(store, "replay")
        first = {"session_id": uuid4().hex, "prompt": question}
        samples["`prompt`, the first after `replay`"].append(hook("prompt", first, speaks=True))
    del samples[""]
    among = f"{_LEARNINGS:,} learnings and {count:,} other items"
    heading(
        f"Hooks among {among} (a bare start: {ms(p50(bare))})", "Hook", "p50", "To a bare start"
    )
    for what, took in samples.items():
        row(what, ms(p50(took)), times(p50(took) / p50(bare)))

    def subagent(number: int) -> float:
        return hook("subagent-start", session | {"agent_id": str(number)}, speaks=True)

    with ThreadPoolExecutor(_SUBAGENTS) as pool:
        slowest = max(pool.map(subagent, range(_SUBAGENTS)))
    what = f"The slowest of {_SUBAGENTS} subagents that start at once, all briefed"
    row(what, ms(slowest), times(slowest / p50(bare)))


def _run(store: str, *words: str) -> None:
    subprocess.run(launch.command(*words, "--store", store), capture_output=True, check=True)
