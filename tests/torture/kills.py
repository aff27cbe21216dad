"""kill -9 at random moments among eight writers, and backups taken while they write."""

import os
import time
from contextlib import suppress

import journal
from journal import disk
from journal.files.log import FileLog
from journal.transfer import transfer
from projections.state import CACHE_FAULTS
from tests.torture import forks
from tests.torture.workload import Writer, check_log, check_store, commit_index, open_agent, require

WRITERS = 8
KILLS_A_STORE = 50


def _write_for_ever(store, name, ledger):
    writer = Writer(open_agent(store, 60_000), name, ledger.note)
    if writer.random.random() < 0.5:
        # A kill seldom lands inside one system call, so these writers need several for a line.
        whole = disk.write

        def in_pieces(descriptor, data):
            for start in range(0, len(data), piece := len(data) // 3 + 1):
                whole(descriptor, data[start : start + piece])
                time.sleep(0.0005)

        disk.write = in_pieces
    while True:
        writer.act()
        if writer.random.random() < 0.05:
            with suppress(OSError, *CACHE_FAULTS):
                commit_index(writer.agent)


def _await_an_answer(ledger):
    size, deadline = os.path.getsize(ledger.path), time.monotonic() + forks.PATIENCE
    while os.path.getsize(ledger.path) == size:
        require(time.monotonic() < deadline, "no writer is getting any answer")
        time.sleep(0.002)


def _round(store, random, kills, ledger):
    with forks.children() as start:
        names = (f"w{random.getrandbits(48):x}" for _ in range(WRITERS + kills))
        running = [start(_write_for_ever, store, next(names), ledger) for _ in range(WRITERS)]
        for _ in range(kills):
            # Each kill waits for another answer, so that a slow machine has as much to lose.
            _await_an_answer(ledger)
            time.sleep(random.expovariate(1 / 0.04))
            victim = random.randrange(WRITERS)
            require(running[victim].is_alive(), "a writer died by itself")
            forks.kill(running[victim])
            running[victim] = start(_write_for_ever, store, next(names), ledger)


def kills(folder, random, full):
    rounds, each = (20, KILLS_A_STORE) if full else (1, 20)
    answered = torn = segments = parts = 0
    for number in range(rounds):
        store, ledger = folder / f"store-{number}", forks.Ledger(folder / f"ledger-{number}")
        _round(store, random, each, ledger)
        torn += check_store(store, ledger.fates())
        ledger.require_no_failure()
        answered += len(ledger.fates())
        segments += len(list(store.glob("log/*.jsonl")))
        parts += len(list(store.glob("cache/*/index-*/*/seal")))
    return (
        f"{rounds * each} kills, {answered} answered calls, {segments} segments, "
        f"{parts} index parts, {torn} torn tails recovered"
    )


def backups(folder, random, full):
    """Each holds every call answered before it began. No reader takes a live write for damage."""
    store, copy, ledger = folder / "store", folder / "copy", forks.Ledger(folder / "ledger")
    rounds = 40 if full else 5
    with forks.children() as start:
        for number in range(4):
            start(_write_for_ever, store, f"w{number}", ledger)
        for _ in range(rounds):
            _await_an_answer(ledger)
            fates = ledger.fates()
            done = transfer(FileLog(store), FileLog(copy))
            require(journal.verify(copy).ok, "the backup does not verify")
            check_log(copy, fates)
            check_log(store, fates)
    ours, theirs = (b"".join(each.line for each in journal.read(at)) for at in (store, copy))
    require(ours.startswith(theirs), "the backup has other bytes than the log")
    return f"{rounds} backups beside 4 writers, {done.events} events"
