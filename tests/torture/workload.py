"""A seeded mix of calls, each with a mark of its own, and what must hold of the log afterwards."""

import json
import random
import re
import shutil
from collections import Counter
from contextlib import closing

import journal
from journal.store import find_store
from projections import replay, snapshot
from projections.search.index.committer import commit
from projections.state import args_of
from server.commands import theories
from tests.support.agent import Agent
from tests.support.calls import UUID, WORKSPACE, step

WORDS = re.findall(
    r"\w+", "cache index lock retry timeout socket queue schema token buffer café 日本"
)
STORE_FAULTS = {"write_failed", "busy", "log_damaged", "store_error", "internal_error"}
ROWS = 3


class Broken(AssertionError):
    """A promise did not hold."""


def require(holds, message):
    if not holds:
        raise Broken(message)


def open_agent(store, segment_bytes, **settings):
    agent = Agent(store, **settings)
    agent.pipeline.store.log.segment_bytes = segment_bytes
    return agent


def fate(answer):
    """What a reply tells its client: "recorded", "absent" or "unknown"."""
    if "may yet appear" in answer.text:
        return "unknown"
    failed = answer.failed and answer.value["code"] in STORE_FAULTS
    return "absent" if failed or "Unrecorded" in answer.text else "recorded"


class Writer:
    """`told(mark, answer)` hears of each reply, after the client would have had it."""

    def __init__(self, agent, name, told):
        self.agent, self.name, self.told = agent, name, told
        self.random = random.Random(name)
        self.calls = 0

    def act(self):
        acts = (self.think, self.reason, self.batch, self.cycle, self.read, self.blunder)
        self.random.choices(acts, (8, 4, 3, 2, 1, 1))[0]()

    def _mark(self):
        self.calls += 1
        return f"{self.name}-{self.calls}"

    def _text(self):
        return " ".join(self.random.choices(WORDS, k=self.random.choice((3, 12, 12, 700))))

    def _call(self, tool, **arguments):
        mark = self._mark()
        answer = self.agent.send(tool, arguments | {"mark": mark})
        self.told(mark, answer)
        return answer

    def think(self):
        self._call("think", **step(self._text()))

    def reason(self):
        self._call("advanced_reasoning", **step(self._text(), session_id=self.name))

    def read(self):
        self._call("query_reasoning_memory", query=self.random.choice(WORDS))

    def blunder(self):
        self._call("think", thought=[])

    def batch(self):
        mark = self._mark()
        row = {"title": "A row", "body": self._text(), "tier": "hypothesis"}
        rows = [row | {"id": f"{mark}/{number}"} for number in range(ROWS)]
        read = theories.read_file(enumerate(rows, 1), screen=True)
        self.told(mark, self.agent.command(theories.INGEST, read, file="rows.jsonl", mark=mark))

    def cycle(self):
        here = {"workspace_path": WORKSPACE}
        task = {"task_description": self._text(), "token_budget": 9000, "agent": self.name}
        opened = self._call("set_reasoning_budget", **here, **task)
        if opened.failed:
            return
        here["reasoning_ticket_id"] = UUID.search(opened.text)[0]
        self._call("search_learnings", query=self.random.choice(WORDS), **here)
        self._call("log_reasoning_reflection", outcome="failure", learning=self._text(), **here)
        if self.random.random() < 0.3:
            self._call("revert_reasoning_transaction", **here)


def commit_index(agent):
    cache = agent.pipeline.recorder.cache
    if cache.shared:
        commit(cache.state(), cache.folder, cache.key)


def check_log(store, fates):
    """Each answered call is there once, each failed one is not, and batches are whole."""
    marks, rows = Counter(), Counter()
    try:
        for event in journal.read(store):
            body, args = event.body, args_of(event)
            if mark := body.get("ignored", {}).get("mark") or args.get("mark"):
                marks[mark] += 1
                rows[mark] -= ROWS if event.head.tool == "theories ingest" else 0
            elif event.head.tool == "theories ingest" and "/" in args.get("id", ""):
                rows[args["id"].partition("/")[0]] += 1
    except journal.JournalError as error:
        raise Broken(f"the chain is broken: {error}") from error
    lost = [mark for mark, told in fates.items() if told == "recorded" and not marks[mark]]
    require(not lost, f"{len(lost)} answered calls are not in the log, such as {lost[:1]}")
    extra = [mark for mark, count in marks.items() if count > (fates.get(mark) != "absent")]
    require(not extra, f"calls are in the log twice, or though they failed: {extra[:3]}")
    require(not any(rows.values()), "a batch is in the log in part")


def answers(agent):
    """What reads say, in so far as reading does not change it."""
    asked = [
        ("search_learnings", {"workspace_path": WORKSPACE, "query": "lock timeout"}),
        ("query_reasoning_memory", {"query": "shema 日本"}),
        ("seed_search", {"query": "queue"}),
        ("list_memory_libraries", {}),
        ("seed_list_steps", {}),
    ]
    replies = [agent.send(*each) for each in asked]
    for reply in replies:
        require(fate(reply) == "recorded" and not reply.failed, f"a read failed: {reply.text}")
    return json.dumps([[reply.value for reply in replies], agent.digest()])


def cached_digest(store):
    """By way of the commands that only read."""
    return snapshot.answer(find_store(store), lambda view: replay.digest(view.state))


def check_store(store, fates):
    """As `check_log`; and the next writer gets in, and the cache answers as a rebuild does."""
    check_log(store, fates)
    with closing(Agent(store)) as agent:
        cached = answers(agent)
    report = journal.verify(store)
    require(report.ok, report.problem)
    facts = [fact for event in journal.read(store) for fact in event.facts]
    require(all(fact["type"] != "log.rewound" for fact in facts), "a rollback was reported")
    recorded = {fact["kept"] for fact in facts if fact["type"] == "log.recovered"}
    kept = {path.name for path in store.glob("quarantine/torn-*")}
    require(kept == recorded, f"quarantine and the recovery events differ: {kept ^ recorded}")
    bare = store.with_name(f"{store.name}-bare")
    shutil.copytree(store / "log", bare / "log")
    with closing(Agent(bare)) as agent:
        require(answers(agent) == cached, "the cache answers otherwise than a rebuild")
    shutil.rmtree(bare)
    return len(recorded)
