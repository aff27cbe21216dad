"""Servers on one PostgreSQL log, each with a cache of its own, as on separate machines."""

import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

import journal
from journal import limits
from journal.line import START, Draft, encode_body, frame
from journal.postgres import address, sql
from journal.postgres.log import PostgresLog
from journal.store import find_store
from projections import replay
from server.pipeline.pipeline import Pipeline
from tests.support import postgres
from tests.support.command import run_journal
from tests.support.relay import Relay

IN_FLIGHT = b"in flight".hex().encode()


@pytest.fixture
def database():
    return postgres.database()


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    """Makes this process, and what it starts, another machine. Returns that one's home."""

    def move(machine):
        home = tmp_path / machine
        home.mkdir(exist_ok=True)
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("REASONING_USER", f"dev@{machine}")
        return home

    return move


@pytest.fixture
def relay(database, cleanup):
    return cleanup.enter_context(closing(Relay(database.port)))


@pytest.fixture
def relayed(database, relay):
    return f"{database.url(port=relay.port)}?sslmode=disable&gssencmode=disable"


def thoughts(url):
    return [
        event.body["args"]["thought"] for event in journal.read(url) if event.head.tool == "think"
    ]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_eight_servers_lose_nothing_through_an_immediate_restart(database, move_to, new_server):
    url, machines = database.url(), [f"machine{n}" for n in range(8)]
    servers = [move_to(machine) and new_server(at=url) for machine in machines]
    answered, failures, stop = [[] for _ in servers], [], threading.Event()

    def work(n):
        for count in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            answer = servers[n].think(f"{n}-{count}")
            if answer.failed:
                failures.append((f"{n}-{count}", answer.value["code"]))
                time.sleep(0.05)
            else:
                answered[n].append(f"{n}-{count}")

    def each_answers(more):
        before = [len(each) for each in answered]
        wait_until(lambda: all(len(a) >= b + more for a, b in zip(answered, before, strict=True)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda server: server.hello(), servers))
        working = [pool.submit(work, n) for n in range(8)]
        try:
            each_answers(10)
            postgres.cluster().kill()
            try:
                wait_until(lambda: failures)
            finally:
                postgres.cluster().start()
            each_answers(10)
        finally:
            stop.set()
    assert [each.result() for each in working] == [None] * 8
    assert {code for _, code in failures} <= {"connection_lost", "write_failed", "outcome_unknown"}
    in_doubt = {text for text, code in failures if code == "outcome_unknown"}
    logged = [text for text in thoughts(url) if text not in in_doubt]
    assert sorted(logged) == sorted(itertools.chain(*answered))
    assert {event.head.tool for event in journal.read(url)} == {"think"}
    digests = set()
    for machine, server in zip(machines, servers, strict=True):
        server.ok("list_memory_libraries")
        home = move_to(machine)
        assert list(home.rglob("state-*.db"))
        report = run_journal("replay", "--check", "--json", store=url).json
        assert report["cache"] == "matches"
        digests.add(report["digest"])
    assert len(digests) == 1


def test_a_commit_whose_answer_was_lost_is_looked_up_and_not_repeated(relay, relayed, new_agent):
    agent = new_agent(relayed)
    agent.think("before")
    relay.cut_at(IN_FLIGHT, delivered=True)
    assert not agent.think("in flight").failed
    assert not agent.think("after").failed
    assert thoughts(relayed) == ["before", "in flight", "after"]


def test_a_commit_that_never_arrived_is_an_error_and_frees_the_lock(
    database, relay, relayed, new_agent
):
    agent = new_agent(relayed)
    agent.think("before")
    relay.cut_at(IN_FLIGHT, delivered=False)
    answer = agent.think("in flight")
    assert answer.failed is True
    assert answer.value["code"] == "write_failed"
    assert "was lost" in answer.text
    assert not new_agent(database.url(), lock_seconds=1).think("another").failed
    assert not agent.think("after").failed
    assert thoughts(relayed) == ["before", "another", "after"]


def test_a_commit_that_cannot_be_looked_up_says_so(database, relay, relayed, new_agent):
    agent = new_agent(relayed)
    impatient = PostgresLog(address.parse(relayed), patience=0.2)
    agent.pipeline = Pipeline(replace(find_store(relayed), log=impatient))
    agent.think("before")
    relay.cut_at(IN_FLIGHT, delivered=True, stay_down=True)
    answer = agent.think("in flight")
    assert answer.value["code"] == "outcome_unknown"
    assert "event 2" in answer.text
    assert "cannot be reached" in agent.refused("connection_lost", "list_memory_libraries")
    assert thoughts(database.url()) == ["before", "in flight"]


def test_a_connection_that_died_while_idle_is_replaced_unseen(database, new_agent):
    agent = new_agent(database.url())
    agent.learn("Pin the compiler")
    ended = database.sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE application_name = 'reasoning-journal' AND datname = current_database()"
    )
    assert ended == [(True,)]
    assert agent.found("compiler") == ["Pin the compiler"]


def test_a_write_takes_few_round_trips_and_a_new_machine_reads_ahead(
    relay, relayed, new_agent, move_to
):
    first = new_agent(relayed)
    first.ingest(*({"id": f"t{n}", "body": f"word{n}"} for n in range(600)))
    first.think()
    before = relay.round_trips
    first.think()
    assert relay.round_trips - before == 2
    before = relay.round_trips
    assert new_agent(relayed).ok("seed_search", query="word77")["results"][0]["id"] == "t77"
    assert relay.round_trips - before < 40


def test_a_long_backlog_is_applied_without_the_lock(database, new_agent, move_to, monkeypatch):
    behind = new_agent(database.url())
    behind.think()
    move_to("another")
    new_agent(database.url()).ingest(*({"id": f"t{n}"} for n in range(60)))
    apply, held = replay.apply, {}

    def watched(state, events):
        locks = database.sql(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database"
            " WHERE locktype = 'advisory' AND datname = current_database()"
        )
        held[count := apply(state, events)] = locks[0][0]
        return count

    monkeypatch.setattr(replay, "apply", watched)
    assert not behind.think().failed
    assert held == {61: 0, 0: 1}


def test_an_everyday_role_needs_only_select_and_insert(database, new_agent):
    agent = new_agent(database.url("agent"))
    assert "needs SELECT and INSERT" in agent.think().value["error"]
    run_journal("serve", store=database.url())
    database.sql("GRANT SELECT, INSERT ON journal_events TO agent")
    ticket = agent.learn("Pin the compiler")
    assert agent.found("compiler") == ["Pin the compiler"]
    agent.revert(ticket)
    assert agent.found("compiler") == []
    with pytest.raises(journal.JournalError, match="may not UPDATE"):
        agent.pipeline.store.log.check_rewrite()


def test_a_redaction_needs_another_role_and_reaches_every_machine_at_its_next_call(
    database, new_agent, move_to
):
    run_journal("serve", store=database.url())
    database.sql("GRANT SELECT, INSERT ON journal_events TO agent")
    agents, homes = [], []
    for machine in ("one", "two", "two"):
        homes.append(move_to(machine))
        agents.append(new_agent(database.url("agent")))
    agents[0].learn("The vault opens with zebracorn")
    run_journal("replay", store=database.url("agent"))
    assert all(agent.found("vault") == ["The vault opens with zebracorn"] for agent in agents)
    assert list(homes[1].rglob("index-*/*"))
    move_to("operator")
    before = journal.verify(database.url())
    refused = run_journal("redact", "--yes", store=database.url("agent"), stdin="zebracorn", code=1)
    assert "may not UPDATE" in refused.err
    assert journal.verify(database.url()) == before
    run_journal("redact", "--yes", store=database.url(), stdin="zebracorn")
    assert all(agent.found("vault") == ["The vault opens with *********"] for agent in agents)
    assert not list(homes[1].rglob("index-*/*"))
    assert not any(b"zebracorn" in event.line for event in journal.read(database.url()))


def test_a_redaction_cut_off_before_its_commit_leaves_nothing_to_finish(
    database, relay, relayed, new_agent
):
    new_agent(database.url()).learn("The vault opens with zebracorn")
    before = list(journal.read(database.url()))
    relay.cut_at(b"COMMIT\0", delivered=False)
    run_journal("redact", "--yes", store=relayed, stdin="zebracorn", code=1)
    assert list(journal.read(database.url())) == before


def test_a_holder_that_stops_is_cut_off_and_writes_nothing(database, new_agent, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sql, "IDLE_HOLDER_SECONDS", 0.1)
        stopped = find_store(database.url()).log
        with stopped.locked(5):
            patch.undo()
            assert not new_agent(database.url()).think("meanwhile").failed
            late = frame([Draft("late", "think", "ok", encode_body({}))], START, "now")
            with pytest.raises(journal.JournalError, match="was lost"):
                stopped.append(START, late)
    assert thoughts(database.url()) == ["meanwhile"]


@contextmanager
def stalled(database):
    """Suspends the backend of the journal's one connection, in the tests' own PostgreSQL."""
    ((pid,),) = database.sql(
        "SELECT pid FROM pg_stat_activity"
        " WHERE application_name = 'reasoning-journal' AND datname = current_database()"
    )
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_stalled_backend_is_given_up_for_another(database, new_agent, monkeypatch):
    agent = new_agent(database.url(), lock_seconds=0.1)
    agent.think("before")
    monkeypatch.setattr(limits, "DATABASE_SECONDS", 1)
    with stalled(database):
        assert not agent.think("meanwhile").failed
    assert thoughts(database.url()) == ["before", "meanwhile"]


def test_a_backend_that_stalls_under_the_lock_is_named(database, monkeypatch):
    with closing(find_store(database.url()).log) as log, log.locked(5), stalled(database):
        monkeypatch.setattr(limits, "DATABASE_SECONDS", 0.2)
        with pytest.raises(journal.JournalError, match=r"no answer in 0\.2 seconds"):
            log.exists()


def test_a_transaction_pooler_works_and_its_other_clients_inherit_nothing(database, new_agent):
    inherited = """
        SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'
                   AND pid = pg_backend_pid()),
               (SELECT count(*) FROM pg_prepared_statements),
               (SELECT count(*) FROM pg_settings WHERE source = 'session'
                   AND name != 'application_name')"""
    with postgres.pooled(database, connections=2) as pooled, ThreadPoolExecutor(3) as pool:
        agents = [new_agent(pooled.url()) for _ in range(3)]
        agents[0].ingest({"id": "one"}, {"id": "two"})
        working = [pool.submit(lambda a: [a.think("x") for _ in range(15)], a) for a in agents]
        while not all(each.done() for each in working):
            assert pooled.sql(inherited) == [(0, 0, 0)]
        assert not any(answer.failed for each in working for answer in each.result())
        assert thoughts(pooled.url()) == ["x"] * 45


def test_a_read_only_database_answers_reads_and_is_tried_anew(database, new_agent):
    new_agent(database.url()).learn("Pin the compiler")
    database.sql("GRANT SELECT, INSERT ON journal_events TO agent")
    role = f"ALTER ROLE agent IN DATABASE {database.name}"
    database.sql(f"{role} SET default_transaction_read_only = on")
    agent = new_agent(database.url("agent"))
    assert "read-only" in agent.think().value["error"]
    answer = agent.call("search_learnings", workspace_path="/srv/app", query="compiler")
    assert "Pin the compiler" in answer.text
    assert "Unrecorded" in answer.text
    database.sql(f"{role} RESET ALL")
    agent.think()  # The read's connection may still be the old one.
    assert not agent.think().failed


def test_a_role_that_may_only_select_can_audit_and_copy(database, new_agent, tmp_path):
    new_agent(database.url()).learn("Pin the compiler")
    database.sql("GRANT SELECT ON journal_events TO agent")
    url = database.url("agent")
    assert "Pin the compiler" in run_journal("search", "compiler", store=url).out
    assert run_journal("copy", tmp_path / "copy", "--json", store=url).json["events"] == 3


def test_a_database_restored_to_an_earlier_time_is_noticed(database, new_agent):
    agent = new_agent(database.url())
    agent.learn("Kept")
    agent.learn("Lost in the restore", task="Another")
    database.sql("DELETE FROM journal_events WHERE seq > 3")
    assert "rolled back" in agent.think().text
    assert agent.found("lost restore kept") == ["Kept"]


def test_each_schema_is_a_log_of_its_own(database, new_agent):
    database.sql("CREATE SCHEMA red; CREATE SCHEMA blue")
    red, blue = (
        new_agent(f"{database.url()}?options=-csearch_path%3D{team}") for team in ("red", "blue")
    )
    red.learn("Only for red")
    with red.pipeline.store.log.locked(1):
        assert blue.found("red") == []
    assert red.found("red") == ["Only for red"]


def test_the_password_is_in_no_event_reply_or_local_file(database, new_agent, home):
    agent = new_agent(database.url())
    agent.learn("Pin the compiler")
    status = agent.cycle("journal_status")
    assert status["store"] == f"postgresql://owner@127.0.0.1:{database.port}/{database.name}"
    files = [path for path in home.rglob("*") if path.is_file()]
    assert any(path.suffix == ".db" for path in files)
    everything = [
        *(event.line for event in journal.read(database.url())),
        *(bytes(path) + path.read_bytes() for path in files),
        repr(agent.pipeline.store).encode(),
    ]
    assert postgres.PASSWORD.encode() not in b"".join(everything)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://owner:hunter2@127.0.0.1:{port}/{name}",
        "postgresql://owner@127.0.0.1:{port}/{name}?password=hunter2",
        "postgresql://owner@127.0.0.1:{port}/{name}?password=a&hunter2",
        "postgresql://owner:a@hunter2@127.0.0.1:{port}/{name}",
        "postgresql://127.0.0.1:{port}/hunter2@127.0.0.1/{name}",
        "postgresql://owner:%zzhunter2@127.0.0.1:{port}/{name}",
        "postgresql://owner:%ffhunter2@127.0.0.1:{port}/{name}",
        "postgresql://owner:hunter2@127.0.0.1:{port}/{name}?connect_timeout=soon",
        "postgresql+psycopg://owner:hunter2@127.0.0.1:{port}/{name}",
        "postgresql:/owner:hunter2@127.0.0.1:{port}/{name}",
        "host=127.0.0.1 port={port} password=hunter2",
    ],
)
def test_a_url_that_fails_is_explained_without_its_password(database, url):
    with pytest.raises(journal.JournalError) as raised:
        journal.verify(url.format(port=database.port, name=database.name))
    assert "hunter2" not in str(raised.value)
    assert "postgresql://" in str(raised.value)
