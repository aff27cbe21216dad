"""Generated input for every tool, the line reader, the stdin guard and the file readers."""

import io
import json
import re
import shutil
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

from typer.testing import CliRunner

import journal
from cli.main import app
from journal import reader
from journal.files.log import FileLog
from journal.repair.rewrite import plan, repair
from journal.store import find_store
from projections.replay import digest
from projections.snapshot import snapshot
from server.refusal import Failure
from server.tools.toolsets import Menu
from server.transports import jsonrpc
from tests.support.agent import Agent
from tests.support.calls import PLAN, step
from tests.support.tour import tour
from tests.torture.workload import answers, check_store, fate, require

TEXTS = [
    *("", " ", "null", "true", "3", "-1", "[", "[1]", '{"a":[]}', "%s {0} \\", "' OR 1 --", "*"),
    *("\0", "\n", "\ud83d", "\u2028", "\x1b[2J", "日本", "👩‍👩‍👧", "İß", "a" * 129, "word " * 900),
    *("../..", "/", "~", "C:\\x", ',"body":', '"log.repaired"', "success", "proven", "all"),
]
SCALARS = [None, True, False, 0, 1, 2, -1, 0.5, 1e308, 2**53, 2**63, -(2**64), float("nan")]
SPLINTERS = [
    *(b"\0", b"\n", b"\r\n", b"\r", b'"', b"\\", b"{", b"}", b"[" * 3000, b"\xff", b"\xef\xbb\xbf"),
    *(b"\\ud800", b"9" * 5000, b"1e999", b'{"hash":"', b',"body":', b"<<<<<<< HEAD\n", bytes(600)),
]


def any_value(random, known=(), depth=0):
    roll = random.random()
    if roll < 0.2 and depth < 3:
        values = [any_value(random, known, depth + 1) for _ in range(random.randrange(4))]
        keys = [*TEXTS, "id", "description", "kind", "to", "parallelGroup"]
        return values if roll < 0.12 else {random.choice(keys): each for each in values}
    return random.choice(known if known and roll < 0.5 else TEXTS if roll < 0.75 else SCALARS)


def changed(value, random, known=()):
    """The value with one part of it replaced or left out."""
    if not (isinstance(value, dict | list) and value) or random.random() < 0.1:
        return any_value(random, known)
    value = value.copy()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.15:
        del value[key]
    else:
        value[key] = changed(value[key], random, known)
    return value


def mangled(data, random):
    for _ in range(random.choice((1, 1, 2, 5))):
        at, size = random.randrange(len(data) + 1), random.choice((0, 1, 1, 20, 700))
        elsewhere = data[random.randrange(len(data) + 1) :][:700]
        new = random.choice((b"", random.randbytes(1), random.choice(SPLINTERS), elsewhere))
        data = data[:at] + new + data[at + size :]
    return data


class _Noting(Agent):
    def __init__(self, store):
        super().__init__(store)
        self.examples = {}

    def send(self, tool, arguments):
        self.examples.setdefault(tool, arguments)
        return super().send(tool, arguments)


def _toured(store):
    agent = _Noting(store)
    agent.ingest({"id": "t", "step": 1})
    tour(agent)
    return agent


def _fitting(schema, random, known):
    """A value of the advertised type, so that calls get past validation to the rules."""
    if "enum" in schema:
        return random.choice(schema["enum"])
    if schema["type"] == "array":
        return [_fitting(schema["items"], random, known) for _ in range(random.randrange(4))]
    if schema["type"] == "object":
        return {key: _fitting(each, random, known) for key, each in schema["properties"].items()}
    return random.choice(
        {"string": known + TEXTS, "boolean": [True, False]}.get(
            schema["type"], [0, 1, 2, 2**53 - 1]
        )
    )


def arguments(folder, random, full):
    store, listing, accepted = folder / "store", Menu().listing(), 0
    rounds = 400 if full else 15
    with closing(_toured(store)) as agent:
        examples, before, known = dict(agent.examples), journal.verify(store).events, ["t"]
        for tool in listing * rounds:
            name, properties = tool["name"], tool["inputSchema"]["properties"]
            given = dict(examples[name])
            for key, schema in properties.items():
                if random.random() < 0.25:
                    given[key] = _fitting(schema, random, known[-30:])
            given = changed(given, random, known[-30:]) if random.random() < 0.5 else given
            answer = agent.send(name, given)
            require(fate(answer) == "recorded", f"{name}({given!r:.300}): {answer.text}")
            answer.text.encode()
            accepted += not answer.failed
            known += re.findall(r"\w+_\d{13}_\w{8}|[0-9a-f-]{36}", answer.text)[:2]
            _follow_up(examples, name, answer)
    calls = len(listing) * rounds
    require(journal.verify(store).events == before + calls, "a call made no event, or two")
    check_store(store, {})
    return f"{calls} calls over {len(listing)} tools, {accepted} accepted"


def _follow_up(examples, name, answer):
    """Aim later calls at the newest ticket and plan, which are still open."""
    key = {"set_reasoning_budget": "reasoning_ticket_id", f"{PLAN}start": "sessionId"}.get(name)
    if key and not answer.failed:
        value = answer.value
        id_ = value[key] if isinstance(value, dict) else re.search(r"[0-9a-f-]{36}", value)[0]
        examples |= {tool: each | {key: id_} for tool, each in examples.items() if key in each}


def _rechained(lines, random):
    """A log from elsewhere: one event says anything at all, and every hash is right."""
    prev, victim = "0" * 64, random.randrange(len(lines))
    known = re.findall(r'"id":"([^"]+)"', b"".join(lines).decode())
    for number, line in enumerate(lines):
        event = json.loads(line)
        head, body = event["head"] | {"prev": prev}, event["body"]
        part = random.choice(("facts", "facts", "body", "head")) if number == victim else None
        body = json.dumps(changed(body, random) if part == "body" else body).encode()
        head["sum"] = sha256(body).hexdigest()
        head["facts"] = changed(head["facts"], random, known) if part == "facts" else head["facts"]
        head = json.dumps(changed(head, random) if part == "head" else head).encode()
        prev = sha256(head).hexdigest()
        yield b'{"hash":"%s","head":%s,"body":%s}\n' % (prev.encode(), head, body)


def _read_every_way(store):
    log = FileLog(store)
    for read in (reader.events, reader.newest_first):
        with suppress(journal.JournalError):
            for event in read(log):
                json.dumps([event.body, event.facts])
    with snapshot(find_store(store)):
        pass


def _check_replay(store):
    with closing(Agent(store)) as agent:
        said = answers(agent)
    with snapshot(find_store(store), use_cache=False) as view:
        require(digest(view.state) in said, "two replays of one log differ")


def _repair(store, written, data):
    log = FileLog(store)
    repair(log, plan(log))
    report = journal.verify(store)
    require(report.ok, f"after a repair: {report.problem}")
    kept = {event.line for event in journal.read(store) if event.head.tool != "repair"}
    require(kept <= set(written), "a repair kept a line that was never written")
    intact = set(written[2:]) & set(data.splitlines(keepends=True))  # The first two are a batch.
    require(intact <= kept, "a repair gave up a whole event")


def lines(folder, random, full):
    template, store = folder / "template", folder / "store"
    with closing(_toured(template)):
        written = [event.line for event in journal.read(template)]
    rounds, repaired = (800 if full else 24), 0
    for number in range(rounds):
        foreign = number % 2
        data = (
            b"".join(_rechained(written, random)) if foreign else mangled(b"".join(written), random)
        )
        shutil.rmtree(store, ignore_errors=True)
        (store / "log").mkdir(parents=True)
        (store / "log" / "000000000001.jsonl").write_bytes(data)
        _read_every_way(store)
        if not foreign and plan(FileLog(store)).findings:
            _repair(store, written, data)
            repaired += 1
        with closing(Agent(store)) as agent:
            for answer in (agent.think(), agent.call("query_reasoning_memory", query="sight")):
                require("internal_error" not in answer.text, answer.text)
        if not foreign:
            _check_replay(store)
    return f"{rounds} logs, half mangled and half forged with right hashes; {repaired} repaired"


def messages(folder, random, full):
    rounds, rejected = (50_000 if full else 1000), 0
    params = {"name": "think", "arguments": step(), "_meta": {"progressToken": 1}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    for _ in range(rounds):
        data = json.dumps(changed(call, random)).encode()
        data = mangled(data, random) if random.random() < 0.7 else data
        read = list(jsonrpc.messages(io.BytesIO(data)))
        sent = [line for line in data.split(b"\n") if line.strip()]
        require(len(read) == len(sent), f"{data!r:.300} went unanswered")
        read = [one for each in read for one in (each if isinstance(each, list) else [each])]
        for each in [*read, jsonrpc.oversized(data[:90], data[-90:], 10**7)]:
            if isinstance(each, jsonrpc.Rejection):
                json.loads(each.encode())
                rejected += each in read
            else:
                json.dumps(each.fields, ensure_ascii=False).encode()
    return f"{rounds} inputs, {rejected} messages rejected with an error"


SAMPLES = Path(__file__).parents[2] / "fixtures" / "imports"


def _spoil(path, random):
    text = path.read_text("utf-8-sig")
    with suppress(ValueError):
        rows = text.splitlines() if path.suffix == ".jsonl" else [text]
        values = [json.loads(row) for row in rows if row]
        at = random.randrange(len(values))
        values[at] = changed(values[at], random)
        text = "\n".join(map(json.dumps, values))
    data = text.encode(random.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16")))
    path.write_bytes(mangled(data, random) if random.random() < 0.4 else data)


def _texts_in(folder):
    return sorted(each for each in folder.rglob("*") if each.suffix in (".json", ".md", ".mdc"))


def files(folder, random, full):
    given, accepted = folder / "given", 0
    jobs = [(["import"], each.name) for each in sorted(SAMPLES.iterdir())]
    jobs[0] = (["import", "--workspace", str(folder)], "markdown")
    jobs.append((["theories", "ingest"], "theories.jsonl"))
    rounds = 480 if full else 12
    for number in range(rounds):
        command, name = jobs[number % len(jobs)]
        store = folder / f"store-{number}"
        shutil.copytree(SAMPLES, given, dirs_exist_ok=True)
        path = given / name
        victim = random.choice(_texts_in(path)) if path.is_dir() else path
        _spoil(victim, random)
        ran = CliRunner().invoke(app, [*command, str(path), "--store", str(store)])
        clear = isinstance(ran.exception, SystemExit | Failure | journal.JournalError | None)
        require(
            clear and "server failed" not in ran.output,
            f"{victim.read_bytes()!r}: {ran} {ran.output}",
        )
        if store.exists():
            accepted += ran.exit_code == 0
            _check_replay(store)
    return f"{rounds} files, {accepted} accepted"
