"""Many processes at once, many calls on one connection, cancelled calls, and a wayward clock."""

import multiprocessing
import os
import signal
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import journal
from journal.files.log import FileLog
from tests.support.calls import step
from tests.support.wire import Wire, answer_in
from tests.torture import forks
from tests.torture.workload import Writer, check_log, check_store, fate, open_agent, require

PROCESSES = 32


def _think_with_the_rest(store, number, ledger, gate, calls_left, waits):
    if number % 2:
        # A second installation has its own cache, so that SQLite's lock cannot stand in for ours.
        os.environ["HOME"] = str(store.with_name("other-home"))
    with closing(open_agent(store, 200_000)) as agent:
        writer = Writer(agent, f"w{number}", ledger.note)
        writer.think()
        gate.wait(forks.PATIENCE)
        while calls_left.value > 0:
            calls_left.value -= 1
            start = time.monotonic()
            writer.think()
            waits[number] = max(waits[number], time.monotonic() - start)


def crowd(folder, random, full):
    store, ledger = folder / "store", forks.Ledger(folder / "ledger")
    shared = multiprocessing.get_context("fork")
    gate, waits = shared.Barrier(PROCESSES), shared.RawArray("d", PROCESSES)
    calls_left = shared.RawValue("i", 9600 if full else 320)
    with forks.children() as start:
        writers = [
            start(_think_with_the_rest, store, number, ledger, gate, calls_left, waits)
            for number in range(PROCESSES)
        ]
        for each in writers:
            forks.wait_for(each)
    check_log(store, ledger.fates())
    ledger.require_no_failure()
    check_store(store, ledger.fates())
    shares = Counter(mark.partition("-")[0] for mark in ledger.fates()).values()
    require(not full or min(shares) * 4 >= sum(shares) / PROCESSES, f"one starved: {shares}")
    return (
        f"{sum(shares)} calls by {PROCESSES} processes, {min(shares)} to {max(shares)} each, "
        f"longest call {max(waits):.2f} s"
    )


def connection(folder, random, full):
    """Pipelined calls keep their order. A cancelled one is in the log at most once."""
    store, calls, answered = folder / "store", 200, {}

    def post(number):
        return server.post_call("think", step(mark=f"c-{number}"))

    with closing(Wire(store)) as server:
        ids = [post(number) for number in range(calls)]
        replies = {each["id"]: answer_in(each) for each in (server.receive() for _ in ids)}
        fates = {f"c-{number}": fate(replies[id_]) for number, id_ in enumerate(ids)}
        order = [event.body["ignored"]["mark"] for event in journal.read(store)]
        require(order == list(fates), "pipelined calls were lost or reordered")
        marks, cancelled = {}, set()
        for burst in range(calls, calls + (200 if full else 100), 20):
            with FileLog(store).locked(10):  # So that the cancellation finds the call waiting.
                posted = {post(number): f"c-{number}" for number in range(burst, burst + 20)}
                for id_ in random.sample(sorted(posted), 16):
                    cancelled.add(id_)
                    notice = {"method": "notifications/cancelled", "params": {"requestId": id_}}
                    server.write_json({"jsonrpc": "2.0"} | notice)
                time.sleep(0.02)
            marks |= posted
        last = post("last")
        marks[last] = "c-last"
        while not set(marks) - cancelled <= set(answered):
            reply = server.receive()
            if "result" in reply:
                answered[reply["id"]] = fate(answer_in(reply))
    require(server.process.returncode == 0, "the server did not end by itself")
    require(set(answered.values()) == {"recorded"}, "a call failed")
    check_store(store, fates | {marks[id_]: told for id_, told in answered.items()})
    logged = sum(event.head.tool == "think" for event in journal.read(store))
    return f"{calls} pipelined; {len(marks)} more, {len(cancelled)} cancelled; {logged} in the log"


def _hold_and_stop(store):
    with FileLog(store).locked(10):
        os.kill(os.getpid(), signal.SIGSTOP)


def stuck(folder, random, full):
    """A suspended process holds the lock. The long run waits as long as a real server does."""
    store, patience = folder / "store", {} if full else {"lock_seconds": 0.1}
    with forks.children() as start:
        holder = start(_hold_and_stop, store)
        os.waitpid(holder.pid, os.WUNTRACED)
        with closing(open_agent(store, 60_000, **patience)) as agent:
            began = time.monotonic()
            message = agent.refused("busy", "think", **step(mark="refused"))
            waited = time.monotonic() - began
            forks.kill(holder)
            agent.ok("think", **step(mark="next"))
    require("retry" in message, message)
    check_store(store, {"refused": "absent", "next": "recorded"})
    return f"told to retry after {waited:.1f} s; the next call worked"


def clock(folder, random, full):
    store, fates, now = folder / "store", {}, datetime(2026, 1, 1, tzinfo=UTC)

    def wayward():
        nonlocal now
        now += timedelta(seconds=random.choice((0, 0, 1, -1, -3600, -86400 * 30)))
        return now

    with closing(open_agent(store, 60_000, clock=wayward)) as agent:
        writer = Writer(agent, "w", lambda mark, answer: fates.update({mark: fate(answer)}))
        for _ in range(1000 if full else 60):
            writer.act()
    require(set(fates.values()) == {"recorded"}, "a call failed")
    check_store(store, fates)
    return f"{len(fates)} calls, while the clock went back to {now:%Y-%m-%d}"
