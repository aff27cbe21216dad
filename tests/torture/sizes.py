"""Input past each limit under a cap on memory and time, and the cost of input below it."""

import io
import resource
import sys
import time
from contextlib import closing
from functools import reduce

import journal
from journal import limits
from server.refusal import Failure
from server.secrets import secrets
from server.text import textfile
from server.transports import jsonrpc
from tests.support.agent import Agent
from tests.support.calls import PLAN, step
from tests.torture import forks
from tests.torture.workload import require

HEADROOM_BYTES = 256 * 1024 * 1024
CPU_SECONDS = 30
_STARTS = [
    "-----BEGIN PRIVATE KEY-----\n",
    "://a:",
    "eyJ",
    "eyJaaaaaaaa.",
    "Bearer ",
    "sk-",
    "ghp_",
]
_STARTS += ["Authorization: ", "AccountKey=", "xoxb-", "a-", "\\n", " ", "%20"]
_STARTS += [
    "token=",
    "password='",
    "key:",
    "secret ",
    "curl ",
    "mysql -p",
    ";PWD={",
    "a:@tcp(a:b",
    "jdbc:oracle:thin:a/",
    "Cookie: a=",
    "://a@a:a/",
    "password for ",
    "password is `",
    "a is the password ",
    "login a/",
    ";Password=a ",
    "token%3D",
    "auth=('",
    " ab/abcd@",
]
_DOCUMENT = {"name": "n", "domain": "d", "description": "d"}


def _nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), {})


def _past_limits():
    for times in (1, 50):
        yield "think", step("x" * (limits.TEXT_BYTES * times + 1))
        yield "advanced_reasoning", step(evidence=["x"] * (limits.LIST_ITEMS * times + 1))
        yield "advanced_reasoning", step(evidence=["x" * 200_000] * 6 * times)
        yield "create_system_json", _DOCUMENT | {"data": _nested(limits.DEPTH * times + 1)}
        yield "create_system_json", _DOCUMENT | {"data": dict.fromkeys(map(str, range(200_000)), 0)}
        yield "create_system_json", _DOCUMENT | {"data": '{"a":' * 1000 * times}
        yield "create_memory_library", {"library_name": "x" * (limits.NAME_CHARACTERS * times + 1)}
        yield "think", step(thoughtNumber=limits.INTEGER * times + 1)
        yield f"{PLAN}submit_step", {"sessionId": "p", "summary": "x" * (2000 * times + 1)}


class _Endless(io.RawIOBase):
    def __init__(self, size):
        self.left = size

    def readable(self):
        return True

    def readinto(self, buffer):
        size = min(self.left, len(buffer))
        buffer[:size], self.left = b"x" * size, self.left - size
        return size


def _cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":
        with open("/proc/self/statm") as status:
            most = int(status.read().split()[0]) * resource.getpagesize() + HEADROOM_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _refuse_all(folder):
    store, slowest, count = folder / "store", 0, 0
    _cap()
    with closing(Agent(store)) as agent:
        agent.think()
        for tool, arguments in _past_limits():
            start = time.process_time()
            answer = agent.send(tool, arguments)
            slowest, count = max(slowest, time.process_time() - start), count + 1
            refused = answer.failed and answer.value["code"] in ("too_large", "invalid_arguments")
            require(refused and len(answer.text) < 1000, f"{tool}: {answer.text:.300}")
    require(journal.verify(store).events == count + 1, "a refusal was not journalled")
    read = list(jsonrpc.messages(io.BufferedReader(_Endless(2 * HEADROOM_BYTES), 1 << 20)))
    require(len(read) == 1, "an endless message was not answered once")
    for path in (folder / "huge.jsonl", next(store.glob("log/*.jsonl"))):
        with path.open("ab") as file:
            file.write(b"x\n")
            file.truncate(2 * HEADROOM_BYTES)
    require(not journal.verify(store).ok, "an endless line passed for an event")
    try:
        textfile.read_text(folder / "huge.jsonl")
    except Failure:
        told = f"{count + 3} inputs refused; the slowest call took {slowest * 1000:.0f} ms of CPU"
        (folder / "results").write_text(told)


def past_limits(folder, random, full):
    with forks.children() as start:
        forks.wait_for(start(_refuse_all, folder))
    return (folder / "results").read_text()


def _cost(work, size):
    def once():
        start = time.process_time()
        work(size)
        return time.process_time() - start

    return min(once() for _ in range(5))


def _screen_the_worst(size):
    for start in _STARTS:
        for text in (start * (size // len(start)), start + "a" * size, start + " " * size):
            secrets.mask(f"{text} private key :// eyj bearer authorization accountkey _")


def _screen_under_a_cap():
    _cap()
    _screen_the_worst(limits.TEXT_BYTES // 4)


def linear(folder, random, full):
    """Only the long run compares times. In the short one, a quadratic pattern meets the cap."""
    if not full:
        with forks.children() as start:
            forks.wait_for(start(_screen_under_a_cap))
        return f"{3 * len(_STARTS)} hostile texts screened"

    def words(size):
        return " ".join(f"w{random.getrandbits(24):x}" for _ in range(size // 8))

    def names(size):
        return [f"n{number}" for number in range(size // 250)]

    def fresh(act):
        def work(size):
            with closing(Agent(folder / f"{random.getrandbits(48):x}")) as agent:
                act(agent, size)

        return work

    works = {
        "screening": _screen_the_worst,
        "a thought": fresh(lambda agent, size: agent.ok("think", **step(words(size)))),
        "a node, then a search": fresh(
            lambda agent, size: (agent.reason(words(size)), agent.recall("w1"))
        ),
        "a query": fresh(
            lambda agent, size: (agent.reason(words(2000)), agent.recall(words(size)))
        ),
        "a learning": fresh(lambda agent, size: [agent.learn(words(size)) for _ in range(2)]),
        "edges": fresh(lambda agent, size: agent.reason(builds_on=names(size))),
        "a plan": fresh(
            lambda agent, size: agent.ok(f"{PLAN}start", problem="p", steps=names(size))
        ),
        "a document": fresh(
            lambda agent, size: agent.document("n", dict.fromkeys(words(size).split()))
        ),
        "a batch": fresh(lambda agent, size: agent.ingest(*({"id": each} for each in names(size)))),
    }
    ratios = {name: _cost(work, 250_000) / _cost(work, 25_000) for name, work in works.items()}
    worst = max(ratios, key=ratios.get)
    require(ratios[worst] < 20, f"ten times the input cost {ratios[worst]:.0f} times: {worst}")
    return f"{len(works)} kinds of input; ten times the size cost at most {ratios[worst]:.1f} times"
