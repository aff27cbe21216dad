"""What holds for every source."""

import json
import shlex
import shutil

import pytest

import journal
from journal import disk
from tests.support.inline import SAMPLES, contents

COUNTS = {
    "reasoning_storage": {"tickets": 5, "learnings": 2},
    "memory_data": {"libraries": 1, "sessions": 1, "thoughts": 3, "edges": 2, "documents": 1},
    "memory.jsonl": {"libraries": 1, "entities": 2, "observations": 2, "relations": 2, "edges": 1},
    "theories.jsonl": {"theories": 2},
    "theories.sql": {"theories": 2},
}
TOKEN = "ghp_" + "a1B2" * 9
every_source = pytest.mark.parametrize("name", COUNTS)


def entity(name, *observations):
    line = {"type": "entity", "name": name, "entityType": "host", "observations": observations}
    return json.dumps(line) + "\n"


@every_source
def test_it_counts_what_it_took_and_adds_nothing_the_second_time(run, store, name):
    source = contents(SAMPLES)
    first = run("import", SAMPLES / name, "--json").json
    assert (first["added"], first["already_here"], first["skipped"]) == (COUNTS[name], {}, [])
    log = contents(store / "log")
    second = run("import", SAMPLES / name, "--json").json
    assert (second["added"], second["already_here"]) == ({}, COUNTS[name])
    assert contents(store / "log") == log
    assert contents(SAMPLES) == source
    *rows, own = journal.read(store)
    assert {row.facts[0]["source"] for row in rows} == {first["source"]}
    assert own.body["args"] == {"path": str(SAMPLES / name)}
    assert not run("replay", "--check").err


@every_source
def test_a_dry_run_reports_the_same_and_makes_no_store(run, store, name):
    report = run("import", SAMPLES / name, "--dry-run", "--json").json
    assert not store.exists()
    assert report == run("import", SAMPLES / name, "--json").json | {"dry_run": True}


def test_an_import_that_is_cut_short_leaves_nothing(run, store, agent, monkeypatch):
    agent.learn("Kept")
    log, real_write, writes = contents(store / "log"), disk.write, []

    def fill_up(descriptor, data):
        writes.append(data)
        if len(writes) == 2:
            raise OSError(28, "No space left on device")
        real_write(descriptor, data)

    with monkeypatch.context() as patched:
        patched.setattr(disk, "write", fill_up)
        assert "No space left" in run("import", SAMPLES / "reasoning_storage", code=1).err
    assert b"ticket.opened" in writes[0]
    assert contents(store / "log") == log
    assert "5 tickets, 2 learnings" in run("import", SAMPLES / "reasoning_storage").out


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{}",
        b"[]",
        b"null",
        b"name,age\nx,3\n",
        b'{"nodes": [{"id": 1}], "links": []}',
        b'{"name": "app", "version": "1.0.0"}',
        b'{"type": "message", "text": "hello"}\n{"type": "message"}\n',
        b"\x89PNG\r\n\x1a\n\xff\xfe",
        b"SQLite format 3\0 and then nonsense" * 50,
        b"[" * 100_000,
    ],
    ids=lambda content: repr(content[:20]),
)
def test_a_file_of_another_format_is_refused(run, store, project, content):
    (project / "memory.jsonl").write_bytes(content)
    assert "memory.jsonl" in run("import", "memory.jsonl", code=1).err
    assert not store.exists()


def test_a_folder_of_another_kind_or_a_missing_path_is_refused(run, store, project):
    (project / "package.json").write_text("{}")
    assert "nothing that `journal import` knows" in run("import", project, code=1).err
    assert "No such file" in run("import", "absent", code=1).err
    assert not store.exists()


def test_a_library_cut_short_is_refused_with_the_place(run, project):
    (project / "cut.json").write_bytes((SAMPLES / "memory_data/latency.json").read_bytes()[:300])
    assert "at line 1" in run("import", "cut.json", code=1).err


@pytest.mark.parametrize("name", ["memory.jsonl", "theories.sql", "memory_data/latency.json"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_holds_the_same(run, project, name, encoding):
    copy = project / (SAMPLES / name).name
    text = (SAMPLES / name).read_text(encoding="utf-8")
    copy.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    added = run("import", copy, "--json").json["added"]
    again = run("import", SAMPLES / name, "--json").json
    assert (again["added"], again["already_here"]) == ({}, added)


def test_secrets_reach_neither_head_nor_body_nor_terminal(run, store, project):
    relation = {"type": "relation", "from": "ci", "to": TOKEN, "relationType": TOKEN}
    lines = entity("ci", f"Signs in with {TOKEN}") + entity(TOKEN) + json.dumps(relation)
    (project / "m.jsonl").write_text(lines)
    ran = run("import", "m.jsonl")
    assert "github_token" in ran.err
    assert TOKEN not in ran.out + ran.err
    assert TOKEN.encode() not in b"".join(contents(store).values())
    assert run("show", "ci", "--json").json["edges_out"][0]["kind"] == "related"
    assert run("import", "m.jsonl", "--no-secret-screening", "--json").json["added"] == {}


def test_a_secret_that_is_kept_on_request_stays_out_of_heads(run, store, project):
    (project / "m.jsonl").write_text(entity(TOKEN))
    run("import", "m.jsonl", "--no-secret-screening")
    events = list(journal.read(store))
    assert TOKEN in events[1].body["args"]["original_id"]
    assert TOKEN not in json.dumps([each.facts for each in events])


def test_importing_again_does_not_bring_back_what_was_redacted(run, cli, store, project):
    secret = 'open "sésame" 42'
    theory = {"id": "T", "title": "Doors", "body": f"Say {secret}", "tier": "proven"}
    (project / "m.jsonl").write_text(entity("door", f"Opens to {secret}") + entity(secret * 9))
    (project / "t.jsonl").write_text(json.dumps(theory))
    for name in ("m.jsonl", "t.jsonl"):
        run("import", name)
    cli("redact", "--yes", stdin=secret)
    for name in ("m.jsonl", "t.jsonl"):
        assert run("import", name, "--json").json["added"] == {}
    assert "sésame".encode() not in b"".join(contents(store).values())


def test_a_row_past_a_limit_is_named_and_the_rest_taken(run, project):
    (project / "m.jsonl").write_text(entity("ci", "x" * 300_000, "Runs nightly"))
    report = run("import", "m.jsonl", "--json", code=1).json
    assert report["added"]["observations"] == 1
    [skipped] = report["skipped"]
    assert skipped["where"] == "line 1, observation 1"
    assert "256 KiB" in skipped["why"]


def test_an_option_that_would_do_nothing_is_wrong_usage(run, store):
    old = SAMPLES / "reasoning_storage"
    assert "/srv/app" in run("import", old, "--remap", "/srv/ap=/x", code=2).err
    assert "OLD=NEW" in run("import", old, "--remap", "/srv/app", code=2).err
    assert "--library" in run("import", old, "--library", "notes", code=2).err
    assert not store.exists()


def test_a_store_in_an_old_folder_leaves_its_files_and_says_how_to_import(run, store, new_agent):
    shutil.copytree(SAMPLES / "reasoning_storage", store)
    for name in (".gitignore", ".gitattributes"):
        (store / name).write_text("# theirs\n")
    old = contents(store)
    advice = f"journal import {shlex.quote(str(store.resolve()))}"
    assert advice in run("doctor", code=None).out
    new_agent().learn("A new lesson")
    assert advice in run("doctor", code=None).out
    run("import", store)
    assert advice not in run("doctor", code=None).out
    assert old.items() <= contents(store).items()
