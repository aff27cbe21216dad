"""Calls a second on one PostgreSQL log, beside a bare locked INSERT on the same database.

Starts its own database, with the default durability. Every client writes as fast as it is
answered, and each row is checked against the number of rows that reached the table.
"""

import argparse
import multiprocessing
import os
import platform
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from journal.store import find_store
from server.transports.tokens import Tokens
from tests.support import postgres
from tests.support.agent import Agent
from tests.support.calls import step
from tests.support.web import MODERN, WebClient, WebServer
from tests.support.wire import Wire

THOUGHT = step("The upload fails only after a retry, so the signature may have expired. " * 3)
LINE = os.urandom(375).hex().encode()
"""As long as that thought's event."""
BARE = "Bare locked INSERT"


def repeat(act, seconds):
    count, end = 0, time.monotonic() + seconds
    while True:
        act()
        count += 1
        if time.monotonic() >= end:
            return count


def bare_insert(database):
    connection = database.connect()
    connection.execute("SET enable_seqscan = off")  # The plan is made while the table is empty.
    insert = "INSERT INTO bare SELECT coalesce(max(seq), 0) + 1, %b FROM bare"

    def act():
        connection.execute("BEGIN; SELECT pg_advisory_xact_lock(1)")
        connection.execute(insert, [LINE])
        connection.execute("COMMIT")

    return act


def pipeline_call(database):
    return thinking(Agent(database.url()))


def thinking(client):
    return partial(client.ok, "think", **THOUGHT)


def obey(make, database, pipe):
    act = make(database)
    while (seconds := pipe.recv()) is not None:
        pipe.send(repeat(act, seconds))


@contextmanager
def in_a_process(make, database):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=obey, args=(make, database, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        yield lambda seconds: ours.send(seconds) or ours.recv()
    finally:
        process.kill()
        process.join()


class Clients:
    """Each method makes one more client: a function from seconds to the calls made in them."""

    def __init__(self, database, folder, stack):
        self._database, self._folder, self._stack = database, folder, stack
        self._server = None
        self._new_machine()

    def _new_machine(self):
        os.environ["HOME"] = tempfile.mkdtemp(dir=self._folder)

    def _kept(self, thing):
        return self._stack.enter_context(closing(thing))

    def bare(self):
        return self._stack.enter_context(in_a_process(bare_insert, self._database))

    def pipeline_sharing_a_cache(self):
        return self._stack.enter_context(in_a_process(pipeline_call, self._database))

    def pipeline(self):
        self._new_machine()
        return self.pipeline_sharing_a_cache()

    def stdio(self):
        self._new_machine()
        return partial(repeat, thinking(self._kept(Wire(self._database.url()))))

    def http(self):
        url = self._database.url()
        secret = Tokens(find_store(url).folder).create(os.urandom(4).hex(), read_only=False)[1]
        self._server = self._server or self._kept(WebServer(url, "--rate", "1000000"))
        return partial(repeat, thinking(self._kept(WebClient(self._server.port, secret, MODERN))))


WAYS = {
    BARE: Clients.bare,
    "Pipeline without MCP, one cache": Clients.pipeline_sharing_a_cache,
    "Pipeline without MCP, a cache each": Clients.pipeline,
    "stdio, a server and a cache each": Clients.stdio,
    "HTTP, one server": Clients.http,
}


def processor_ticks():
    """Idle and in all, where the system tells."""
    stat = Path("/proc/stat")
    ticks = list(map(int, stat.read_text().split()[1:9])) if stat.exists() else [0] * 5
    return ticks[3] + ticks[4], sum(ticks)


def measure(database, table, clients, seconds):
    """Calls a second, and the share of all cores that was busy."""
    with ThreadPoolExecutor(len(clients)) as pool:
        for _ in range(2):  # Start, connect and catch up.
            list(pool.map(lambda client: client(0), clients))
        rows = f"SELECT count(*) FROM {table}"
        before, ticks, start = database.sql(rows)[0][0], processor_ticks(), time.monotonic()
        calls = sum(pool.map(lambda client: client(seconds), clients))
        took = time.monotonic() - start
        idle, total = (now - then for now, then in zip(processor_ticks(), ticks, strict=True))
    if (written := database.sql(rows)[0][0] - before) != calls:
        raise SystemExit(f"{calls} calls were answered, but {written} rows were written.")
    return calls / took, 1 - idle / total if total else None


def trial(cluster, folder, way, counts, seconds):
    database = cluster.database()
    database.sql("CREATE TABLE bare (seq bigint PRIMARY KEY, line bytea NOT NULL)")
    table, clients = "bare" if way == BARE else "journal_events", []
    with ExitStack() as stack:
        source = Clients(database, folder, stack)
        for count in counts:
            clients += [WAYS[way](source) for _ in range(count - len(clients))]
            yield measure(database, table, clients, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 8, 32])
    parser.add_argument("--seconds", type=float, default=3, help="for each figure")
    parser.add_argument("--only", default="", help="the rows whose names hold this text")
    parser.add_argument("--folder", help="on the disk to measure; default: the temporary folder")
    given = parser.parse_args()
    if postgres.programs() is None:
        raise SystemExit("PostgreSQL is not installed (on Debian: apt-get install postgresql).")
    for name in [name for name in os.environ if name.startswith(("XDG_", "REASONING_"))]:
        del os.environ[name]
    counts, bare = sorted(set(given.clients)), []
    with (
        tempfile.TemporaryDirectory(dir=given.folder) as folder,
        closing(
            postgres.Cluster({"max_connections": 3 * counts[-1] + 20}, given.folder)
        ) as cluster,
    ):
        version = cluster.database().sql("SHOW server_version")[0][0].split()[0]
        print(f"PostgreSQL {version}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
        headings = [f"{count} client{'s' * (count > 1)}" for count in counts]
        print(f"| Calls a second | {' | '.join(headings)} | Cores busy |")
        print("|---" * (len(counts) + 2) + "|")
        for way in (way for way in WAYS if way == BARE or given.only in way):
            rates, busy = zip(*trial(cluster, folder, way, counts, given.seconds), strict=True)
            bare = bare or rates
            cells = [f"{rate:,.0f} ({rate / of:.0%})" for rate, of in zip(rates, bare, strict=True)]
            shares = ", ".join("?" if each is None else f"{each:.0%}" for each in busy)
            print(f"| {way} | {' | '.join(cells)} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
