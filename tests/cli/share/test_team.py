"""`journal copy` and `journal tokens`, and every other command on PostgreSQL."""

import json
import stat
from contextlib import closing
from functools import partial

import pytest
from typer.testing import CliRunner

import journal
from cli.main import app
from server.transports.tokens import Tokens
from tests.support import postgres
from tests.support.relay import Relay


@pytest.fixture
def database():
    return postgres.database()


def run(*arguments, store, code=0):
    """In this process, which is much quicker."""
    result = CliRunner().invoke(app, [*map(str, arguments), "--store", str(store)])
    assert result.exit_code == code, (result.output, result.exception)
    return result.stdout if code == 0 else f"{result.output}{result.exception}"


def report(*arguments, store):
    return json.loads(run(*arguments, "--json", store=store))


def lines(store):
    return [event.line for event in journal.read(store)]


def test_a_log_goes_to_postgres_and_back_byte_for_byte(agent, store, database, cli, tmp_path):
    agent.learn("思考 \u2028 and \0")
    agent.ingest({"id": "a"}, {"id": "b"})
    there = cli("copy", database.url())
    assert "Copied 6 events" in there.out
    assert postgres.PASSWORD not in there.out + there.err
    assert report("copy", tmp_path / "back", store=database.url())["copied"] == 6
    segment = "log/000000000001.jsonl"
    assert (tmp_path / "back" / segment).read_bytes() == (store / segment).read_bytes()
    stored = database.sql("SELECT seq, line FROM journal_events ORDER BY seq")
    assert stored == list(enumerate(lines(store), 1))


def test_a_copy_that_was_cut_off_resumes(agent, store, database, cleanup):
    for n in range(12):
        agent.think(f"<{n}>" + "x " * 100_000)
    relay = cleanup.enter_context(closing(Relay(database.port)))
    url = f"{database.url(port=relay.port)}?sslmode=disable&gssencmode=disable"
    relay.cut_at(b"<9>", delivered=False)
    assert "was lost" in run("copy", url, store=store, code=1)
    arrived = len(lines(url))
    assert 0 < arrived < 12
    assert report("copy", url, store=store)["copied"] == 12 - arrived
    assert report("copy", url, store=store)["copied"] == 0
    assert lines(url) == lines(store)


def test_a_destination_with_another_history_is_refused_untouched(agent, new_agent, store, database):
    url = database.url()
    agent.think("in common")
    run("copy", url, store=store)
    new_agent(url).think("only there")
    assert "ahead of the source" in run("copy", url, store=store, code=1)
    agent.think("only here")
    before = lines(store), lines(url)
    for source, destination in ((store, url), (url, store)):
        assert "another history" in run("copy", destination, store=source, code=1)
    assert (lines(store), lines(url)) == before


def test_a_copy_needs_a_source_and_another_destination(agent, store, tmp_path):
    assert "no journal" in run("copy", tmp_path / "copy", store=store, code=1)
    assert not (tmp_path / "copy").exists()
    agent.think()
    assert "the store itself" in run("copy", f"{store}/", store=store, code=2)
    assert "empty" in run("copy", "", store=store, code=2)


def test_commands_answer_the_same_from_either_log(agent, store, database):
    ticket = agent.learn("Pin the compiler")
    agent.reason("The cache is cold")
    run("copy", database.url(), store=store)
    commands = [
        ["verify"],
        ["replay"],
        ["replay", "--at", 2],
        ["log"],
        ["tickets"],
        ["show", ticket],
        ["search", "compiler"],
        ["why", ticket],
        ["impact", ticket],
        ["diff", 1, 4],
    ]
    for command in commands:
        assert report(*command, store=database.url()) == report(*command, store=store), command
    run("revert", ticket, store=database.url())
    assert report("search", "compiler", store=database.url()) == []


def test_the_audit_says_who_did_what(new_agent, database, monkeypatch):
    url = database.url()
    monkeypatch.setenv("REASONING_USER", "author@one")
    ticket = new_agent(url).learn("Pin the compiler")
    monkeypatch.setenv("REASONING_USER", "critic@two")
    run("revert", ticket, store=url)
    for command in (["why", ticket], ["log", "--json"], ["export"]):
        told = run(*command, store=url)
        assert told.index("author@one") < told.index("critic@two"), command


def test_a_redaction_is_carried_to_a_copy_made_before_it(agent, store, database, cli):
    agent.learn("The vault opens with zebracorn")
    run("copy", database.url(), store=store)
    cli("redact", "--yes", stdin="zebracorn")
    run("copy", database.url(), store=store)
    assert lines(database.url()) == lines(store)
    assert b"zebracorn" not in b"".join(lines(database.url()))


def test_reading_an_empty_database_creates_nothing(database, home):
    assert "no journal in postgresql://" in run("log", store=database.url(), code=1)
    assert database.sql("SELECT to_regclass('journal_events')") == [(None,)]
    assert list(home.iterdir()) == []


def test_a_token_is_shown_once_and_stored_only_as_a_digest(store):
    secret = run("tokens", "create", "ci", store=store).strip()
    made = report("tokens", "create", "dashboard", "--read-only", store=store)
    tokens = Tokens(store)
    assert tokens.find(secret).read_only is False
    assert tokens.find(made["token"]).read_only is True
    listed = run("tokens", "list", store=store)
    assert "dashboard  read-only" in listed
    assert secret[4:] not in listed + tokens.path.read_text()
    assert stat.S_IMODE(tokens.path.stat().st_mode) == 0o600


def test_a_name_is_free_again_only_once_its_token_is_revoked(store):
    tokens = partial(run, "tokens", store=store)
    assert "No token" in tokens("revoke", "ci", code=1)
    assert report("tokens", "list", store=store) == []
    assert not store.exists()
    old = tokens("create", "ci").strip()
    assert "already" in tokens("create", "ci", code=1)
    assert report("tokens", "revoke", "ci", store=store) == report(
        "tokens", "revoke", "ci", store=store
    )
    new = tokens("create", "ci").strip()
    assert Tokens(store).find(old) is None
    assert Tokens(store).find(new).name == "ci"
    assert [bool(each["revoked"]) for each in report("tokens", "list", store=store)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("name", ["", "a b", "dev@laptop", "x" * 65, "ghp_" + "a1" * 18, "a\n"])
def test_a_token_needs_a_plain_name(store, name):
    assert "1 to 64" in run("tokens", "create", name, store=store, code=2)


@pytest.mark.parametrize(
    "flags",
    [
        ["--port", "80"],
        ["--http", "--allow-origin", "*"],
        ["--http", "--allow-origin", "app.example.com"],
        ["--http", "--allow-host", "https://journal.example.com"],
        ["--http", "--rate", "0"],
    ],
)
def test_http_flags_that_make_no_sense_are_wrong_usage(store, flags):
    assert flags[-2] in run("serve", *flags, store=store, code=2)
    assert not store.exists()
