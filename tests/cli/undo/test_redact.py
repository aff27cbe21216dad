import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import journal
from cli.common import output
from journal.postgres.sql import TABLE
from journal.store import find_store
from projections.cache.lifecycle import Cache
from projections.search.index.committer import commit
from server.clients import launch
from server.commands import redact
from tests.support import postgres
from tests.support.calls import PLAN, WORKSPACE

# One lower-case word, so that the index keeps it as it is.
SECRET = "zq7hunterzq7"


def holders(store):
    files = (path for path in store.rglob("*") if path.is_file())
    return {
        path.relative_to(store).parts[0] for path in files if SECRET.encode() in path.read_bytes()
    }


def tear(store, data):
    with max((store / "log").glob("*.jsonl")).open("ab") as file:
        file.write(data)


@pytest.fixture
def leaked(agent, store, run):
    """The secret in two segments, in the index and in quarantine. Returns the ticket."""
    ticket = agent.start(f"Log in with {SECRET}")
    agent.think(f"The way in is {SECRET}.")
    agent.document("login", {SECRET: [f"user:{SECRET}"]})
    agent.pipeline.store.log.segment_bytes = 1
    agent.ok(f"{PLAN}start", problem="Log in", steps=[f"Type {SECRET}"])
    agent.pipeline.store.log.segment_bytes = 1 << 20
    tear(store, b'{"hash":"cut off after ' + SECRET.encode())
    agent.reflect(ticket, f"The staging database takes {SECRET} at its gate")
    run("replay")
    assert holders(store) == {"log", "cache", "quarantine"}
    return ticket


def test_no_file_holds_the_secret_and_nothing_else_changes(leaked, agent, store, run, tmp_path):
    (tmp_path / "checkpoint").write_text(run("checkpoint").out)
    digest, hashes = agent.digest(), [event.hash for event in journal.read(store)]
    done = run("redact", "--yes", "--reason", f"leaked {SECRET}", stdin=f"{SECRET}\n")
    assert "Masked in 6 events; 1 file deleted" in done.out
    assert "Rotate it" in done.err
    assert SECRET not in done.out + done.err
    assert holders(store) == set()
    assert [event.hash for event in journal.read(store)][:-1] == hashes
    assert agent.digest() == digest
    assert agent.found("staging") == ["The staging database takes ************ at its gate"]
    assert agent.found(SECRET) == []
    verified = run("verify", "--checkpoint", tmp_path / "checkpoint").out
    assert "redacted the text of events 1, 2, 3, 4, 5, 7" in verified
    assert run("replay", "--check", "--json").json["cache"] == "matches"


def test_the_page_that_an_audit_opened_is_deleted(leaked, run, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    run("audit", "--open")
    assert output.default_page().exists()
    run("redact", "--yes", stdin=SECRET)
    assert not output.default_page().exists()


def test_without_confirmation_it_only_shows_where(leaked, store, run):
    before = journal.verify(store)
    shown = run("redact", stdin=SECRET, code=1)
    assert "The way in is ******." in shown.out
    assert "--yes" in shown.err
    report = run("redact", "--json", stdin=SECRET, code=1).json
    assert [each["times"] for each in report["found"]] == [1, 1, 1, 2, 1, 1]
    assert report["masked"] == []
    assert len(report["quarantine"]) == 1
    assert journal.verify(store) == before
    assert holders(store) == {"log", "cache", "quarantine"}


def test_the_past_is_masked_too(leaked, run):
    run("redact", "--yes", stdin=SECRET)
    assert run("show", leaked, "--at", 2, "--json").json["task"] == "Log in with ************"


def test_a_secret_that_is_not_there_changes_nothing(agent, store, run):
    agent.learn("Nothing to hide")
    before = journal.verify(store)
    assert "No event holds" in run("redact", "--yes", stdin=SECRET).out
    assert journal.verify(store) == before


def test_a_secret_in_an_unfinished_write_is_dropped(agent, store, run):
    agent.learn("Nothing to hide")
    tear(store, b'{"hash":"' + SECRET.encode())
    run("redact", "--yes", stdin=SECRET)
    assert holders(store) == set()
    assert journal.verify(store).ok


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_copy_that_a_repair_kept_is_deleted(agent, store, run, encoding):
    agent.learn(f"It is {SECRET}")
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().decode().encode(encoding))
    assert "journal repair" in run("redact", "--yes", stdin=SECRET, code=1).err
    run("repair", "--yes")
    assert "left no gap" in run("verify").out
    assert len(run("redact", "--yes", "--json", stdin=SECRET).json["deleted"]) == 1
    assert list((store / "quarantine").iterdir()) == []
    assert holders(store) == set()


def test_the_piece_that_a_refusal_quotes_is_masked(agent, store, run):
    agent.open("x" * 290 + SECRET)
    given = {"workspace_path": WORKSPACE, "task_description": "Another", "token_budget": 9}
    assert SECRET[:9] + "…" in agent.refused("ticket_open", "set_reasoning_budget", **given)
    run("redact", "--yes", stdin=SECRET)
    assert not any(SECRET[:6].encode() in event.line for event in journal.read(store))


def test_what_cannot_be_masked_is_said(agent, store, run):
    agent.document(SECRET)
    (store / "notes.txt").write_text(SECRET)
    done = run("redact", "--yes", stdin=SECRET, code=1)
    assert "cannot be masked in 1 event" in done.err
    assert "notes.txt" in done.err
    assert next(journal.read(store)).body["args"]["name"] == "*" * len(SECRET)


@pytest.mark.parametrize("given", ["", "abc", "********", b"\xc3\x28 bad", "x" * 300_000], ids=len)
def test_an_unusable_secret_is_refused(agent, run, given):
    agent.learn("abc ********")
    assert "The secret" in run("redact", "--yes", stdin=given, code=1).err


def test_the_secret_is_never_an_argument(agent, store, run):
    agent.learn(f"Log in with {SECRET}")
    assert "unexpected extra argument" in run("redact", SECRET, "--yes", code=2).err
    assert "log" in holders(store)
    run("redact", "--yes", stdin=SECRET)
    assert "log" not in holders(store)


def test_more_than_one_event_can_announce_takes_several(leaked, store, run, monkeypatch):
    monkeypatch.setattr(redact, "_ANNOUNCEMENT_BYTES", 400)
    assert len(run("redact", "--yes", "--json", stdin=SECRET).json["masked"]) == 6
    report = journal.verify(store)
    assert report.ok is True
    assert len(report.redactions) == 2
    assert holders(store) == set()


def test_what_is_written_after_the_survey_is_masked_too(leaked, agent, store, run, monkeypatch):
    def confirm():
        return not agent.think(f"Again {SECRET}").failed

    monkeypatch.setattr("cli.undo.redact._confirmed", confirm)
    run("redact", stdin=SECRET)
    assert holders(store) == set()


def test_two_installations_purge_each_other_once(leaked, store, run, tmp_path, monkeypatch):
    def states_after_a_replay_in(home):
        monkeypatch.setenv("HOME", str(tmp_path / home))
        run("replay")
        return len(list(store.glob("cache/*/state-*.db")))

    assert states_after_a_replay_in("other") == 2
    run("redact", "--yes", stdin=SECRET)
    assert holders(store) == set()
    assert states_after_a_replay_in("home") == 2


def test_on_postgresql_only_a_role_that_may_update_can_redact(new_agent, run, home):
    database = postgres.database()
    agent = new_agent(database.url())
    agent.learn(f"The staging login is {SECRET}")
    database.sql(f"GRANT SELECT, INSERT ON {TABLE} TO agent")
    run("replay", at=database.url())
    assert "UPDATE" in run("redact", "--yes", stdin=SECRET, at=database.url("agent"), code=1).err
    assert journal.verify(database.url()).redactions == []
    run("redact", "--yes", stdin=SECRET, at=database.url())
    assert agent.found("staging") == ["The staging login is ************"]
    assert holders(home) == set()
    assert run("audit", "--json", at=database.url()).json["integrity"]["redactions"]


def kill_at(store, *step):
    script = Path(__file__).with_name("dying.py")
    command = [sys.executable, script, *step, "redact", "--yes", "--store", store]
    done = subprocess.run(command, input=SECRET.encode(), capture_output=True)
    assert done.returncode == 9, done.stderr


_ANNOUNCED = ("journal.files.log", "FileLog.append", "after", "1")
_STEPS = {
    "announced": _ANNOUNCED,
    "cache caught up": ("journal.files.log", "FileLog.rewrite", "before", "1"),
    "segment drafted": ("os", "replace", "before", "1"),
    "one segment swapped": ("os", "replace", "after", "1"),
    "all swapped": ("journal.files.log", "FileLog.rewrite", "after", "1"),
    "index half purged": ("shutil", "rmtree", "before", "1"),
    "state not published": ("projections.cache.database", "publish", "before", "1"),
}


@pytest.mark.parametrize("step", _STEPS)
def test_after_a_kill_a_running_server_finishes_it(leaked, agent, store, step):
    assert agent.found(SECRET)
    kill_at(store, *_STEPS[step])
    assert agent.found("staging") == ["The staging database takes ************ at its gate"]
    assert holders(store) == set()
    assert journal.verify(store).ok
    assert agent.found(SECRET) == []


@pytest.mark.parametrize(
    "step",
    [("journal.files.log", "FileLog.append", "before", "1"), _ANNOUNCED, _STEPS["all swapped"]],
)
def test_after_a_kill_the_command_finishes_it(leaked, store, run, step):
    kill_at(store, *step)
    run("redact", "--yes", stdin=SECRET)
    assert holders(store) == set()
    assert journal.verify(store).ok


def test_an_index_built_while_it_was_unfinished_is_purged(leaked, agent, store, run):
    kill_at(store, *_ANNOUNCED)
    run("replay")
    assert "cache" in holders(store)
    agent.search()
    assert holders(store) == set()


def test_an_index_commit_that_had_read_the_secret_leaves_nothing(leaked, store, run):
    def meanwhile(count):
        run("redact", "--yes", stdin=SECRET)

    with closing(Cache(find_store(store))) as cache, pytest.raises(OSError, match="draft"):
        commit(cache.state(), cache.folder, cache.key, anew=True, progress=meanwhile)
    assert holders(store) == set()


def test_servers_go_on_writing_and_lose_nothing(leaked, store, new_server, cli):
    servers, stop, answered = [new_server(), new_server()], threading.Event(), []

    def write(server):
        while not stop.wait(0.01):
            answered.append(server.think("Carrying on"))

    assert all(server.found(SECRET) for server in servers)
    threads = [threading.Thread(target=write, args=[server]) for server in servers]
    for thread in threads:
        thread.start()
    try:
        cli("redact", "--yes", stdin=SECRET)
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert [server.found("staging")[0].count("*") for server in servers] == [12, 12]
    assert [each.text for each in answered if each.failed] == []
    assert sum(b"Carrying on" in event.line for event in journal.read(store)) == len(answered) > 0
    assert holders(store) == set()
    assert journal.verify(store).ok


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_the_prompt_hides_the_secret_and_asks_first(leaked, store):
    ours, theirs = os.openpty()
    command = launch.command("redact", "--store", str(store))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, **streams, start_new_session=True) as process:
        os.close(theirs)
        seen = b""
        for prompt, answer in ((b"not shown): ", SECRET), (b"[y/N]", "y"), (b"Rotate it", "")):
            while prompt not in seen:
                seen += os.read(ours, 4096)
            if answer:
                os.write(ours, f"{answer}\n".encode())
    os.close(ours)
    assert process.returncode == 0
    assert SECRET.encode() not in seen
    assert holders(store) == set()
