"""Each program's format, with its quirks, as the tools then answer from it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.inline import SAMPLES, contents

UPLOADS = "Uploads stall because the proxy buffers bodies over 8 MB"
OLDEST, EVICTION, DNS = (
    "node_1740819000000_k3x9q2m7z",
    "node_1740820001000_11aa22bb",
    "node_1740820002000_33cc44dd",
)
SESSION = "session_1740820000000_0a1b2c3d"


def ticket(number):
    return f"{number}0000000-0000-4000-8000-00000000000{number}"


def edit(path, change):
    value = json.loads(path.read_text(encoding="utf-8"))
    change(value)
    path.write_text(json.dumps(value))


@pytest.fixture
def old(project):
    """A copy of the sample's folder for /srv/app."""
    [log] = (each for each in SAMPLES.glob("*/*/learn_log.json") if each.stat().st_size)
    return shutil.copytree(log.parent, project / "old" / log.parent.name)


@pytest.fixture
def data(project):
    return shutil.copytree(SAMPLES / "memory_data", project / "memory_data")


@pytest.fixture
def database(project):
    with closing(sqlite3.connect(project / "seed.db", isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript((SAMPLES / "theories.sql").read_text(encoding="utf-8"))
        yield db


def test_a_learning_keeps_its_id_and_time(run, agent):
    run("import", SAMPLES / "reasoning_storage")
    [found] = agent.search("invoice paging")
    assert found["reasoning_ticket_id"] == ticket(3)
    assert (found["timestamp"], found["outcome"]) == ("2025-03-03T10:30:00.250000Z", "success")
    assert found["learning"].endswith("naïve paging rescans 請求書")
    whole = agent.ok("journal_get", id=ticket(3))
    assert whole["timestamp"] == "2025-03-03T09:00:00.000000Z"
    assert whole["imported_from"] == "systematic-reasoning-ai-mcp"


def test_a_reflection_without_an_id_goes_to_the_ticket_that_was_open_then(run, agent, old):
    run("import", old)
    assert agent.ok("journal_get", id=ticket(2))["learning"] == UPLOADS
    dropped = agent.ok("journal_get", id=ticket(1))
    assert (dropped["status"], dropped["outcome"], dropped["learning"]) == ("closed", None, None)


def test_a_ticket_opened_in_the_same_millisecond_does_not_take_the_reflection(run, agent, old):
    edit(old / "transactions.json", lambda each: each[2].update(createdAt="2025-03-02T09:45:00Z"))
    edit(old / "learn_log.json", lambda log: log["reflections"][0].pop("reasoning_ticket_id"))
    run("import", old)
    assert agent.ok("journal_get", id=ticket(2))["learning"] == UPLOADS
    assert "invoice" in agent.ok("journal_get", id=ticket(3))["learning"]


def test_an_open_ticket_holds_no_lane_and_a_later_import_closes_it(run, agent, old):
    run("import", old)
    agent.open("Something else")
    edit(old / "transactions.json", lambda tickets: tickets[3].update(status="completed"))
    again = {"reasoning_ticket_id": ticket(4), "outcome": "failure", "learning": f" {UPLOADS}"}
    edit(old / "learn_log.json", lambda log: log["reflections"].insert(0, again))
    assert run("import", old, "--json").json["added"] == {"learnings": 1}
    assert agent.ok("journal_get", id=ticket(4))["status"] == "closed"
    assert [each["times"] for each in agent.search("proxy")] == [2]


def test_equal_learnings_in_one_import_show_once(run, agent, old):
    edit(old / "learn_log.json", lambda log: log["reflections"][0].update(learning=UPLOADS))
    run("import", old)
    assert [each["times"] for each in agent.search("proxy")] == [2]


def test_importing_again_does_not_bring_back_what_was_reverted(run, agent, old):
    run("import", old)
    agent.revert(ticket(2))
    assert run("import", old, "--json").json["added"] == {}
    assert agent.found("proxy") == []


def test_learnings_without_their_tickets_are_kept(run, agent, old):
    (old / "transactions.json").unlink()
    report = run("import", old, "--json").json
    assert report["added"] == {"tickets": 2, "learnings": 2}
    assert "--remap /unknown-project/" in report["notes"][0]
    assert agent.found("proxy", scope="all") == [UPLOADS]
    assert run("import", old, "--json").json["added"] == {}


def test_a_damaged_log_is_named_and_can_follow_once_fixed(run, agent, old):
    log = (old / "learn_log.json").read_bytes()
    (old / "learn_log.json").write_bytes(log[:100])
    assert "learn_log.json: Not JSON" in run("import", old, code=1).err
    (old / "learn_log.json").write_bytes(log)
    assert run("import", old, "--json").json["added"] == {"learnings": 2}
    assert agent.search("proxy")[0]["outcome"] == "failure"


def test_remap_moves_projects_to_where_they_are_now(run, agent, project):
    (project / "app").mkdir()
    moves = ("--remap", "/srv=.", "--remap", "c:/work=/mnt/c")
    report = run("import", SAMPLES / "reasoning_storage", *moves, "--json").json
    assert set(report["projects"]) == {"/mnt/c/till", str(project)}
    assert agent.found("proxy", workspace_path=str(project)) == [UPLOADS]
    assert f"already in {project}, and stays" in run("import", SAMPLES / "reasoning_storage").err


def test_a_project_folder_that_may_not_be_read_is_named(run, old, monkeypatch):
    shut = shutil.copytree(old, old.with_name("f" * 64))

    def unless_shut(real):
        def call(path, *more, **options):
            if shut in (Path(path), Path(path).parent):
                raise PermissionError(13, "Permission denied")
            return real(path, *more, **options)

        return call

    # A mode would not stop root, as whom containers run tests.
    with monkeypatch.context() as patched:
        patched.setattr(os, "listdir", unless_shut(os.listdir))
        patched.setattr(Path, "lstat", unless_shut(Path.lstat))
        ran = run("import", old.parent, code=1)
    assert "ffffffffffff/transactions.json: It cannot be read: Permission denied" in ran.err
    assert "4 tickets" in ran.out


def test_a_library_keeps_its_nodes_edges_and_sessions(run, agent, data):
    run("import", data)
    found = agent.ok("query_reasoning_memory", query="price cache", session_id=SESSION)
    assert found["memoryStats"] == {
        "nodes": 3,
        "sessions": 1,
        "connections": 2,
        "totalDocuments": 3,
    }
    assert found["sessionContext"]["goal"] == "Explain the slow checkout"
    assert found["sessionContext"]["active_hypotheses"] == ["cache eviction"]
    best = found["relatedMemories"][0]
    assert (best["id"], best["confidence"], best["connections"]) == (EVICTION, 0.8, 2)
    doubted = agent.ok("journal_get", id=DNS)
    assert (doubted["confidence"], doubted["timestamp"]) == (0, "2025-03-01T09:06:42.000000Z")
    assert doubted["edges_out"] == [{"kind": "related", "id": EVICTION}]


def test_an_early_node_takes_its_time_from_its_id_and_keeps_odd_fields(run, agent, data):
    edit(data / "latency.json", lambda v: v["nodes"][0][1]["metadata"].update(confidence="high"))
    run("import", data)
    node = agent.ok("journal_get", id=OLDEST)
    assert (node["timestamp"], node["session_id"]) == ("2025-03-01T08:50:00.000000Z", None)
    assert node["extra"] == {"mood": "puzzled", "confidence": "high"}


def test_a_document_keeps_its_times_and_never_replaces_another(run, agent, data):
    run("import", data)
    document = agent.ok("get_system_json", name="rollback")["data"]
    assert (document["created"], document["modified"]) == (1740830000000, 1740840000000)
    assert document["data"] == {"order": ["drain", "switch", "announce"]}
    agent.document("mine", {"by": "me"})
    edit(data / "system_json/rollback.json", lambda value: value.update(name="mine"))
    assert "Another document is called mine" in run("import", data, code=1).err
    assert agent.ok("get_system_json", name="mine")["data"]["data"] == {"by": "me"}


def test_ids_that_two_libraries_share_stay_apart(run, agent, data):
    shutil.copy(data / "latency.json", data / "twin.json")
    assert run("import", data, "--json").json["added"]["thoughts"] == 6
    found = agent.ok("query_reasoning_memory", query="price cache", library_name="twin")
    assert found["memoryStats"] == {
        "nodes": 3,
        "sessions": 1,
        "connections": 2,
        "totalDocuments": 3,
    }
    twin = agent.ok("journal_get", id=found["relatedMemories"][0]["id"])
    assert (twin["original_id"], twin["library"]) == (EVICTION, "twin")
    assert twin["session_id"] not in (SESSION, None)
    assert run("import", data, "--json").json["added"] == {}


def test_what_a_library_cannot_give_is_named(run, data):
    def damage(value):
        value["nodes"][1][1]["connections"].append("node_gone")
        value["nodes"] += [7, ["node_blank", {"content": " "}]]

    edit(data / "latency.json", damage)
    (data / "broken.json").write_text('{"nodes": [')
    report = run("import", data, "--json", code=1).json
    assert report["added"]["thoughts"] == 3
    places = {each["where"] for each in report["skipped"]}
    assert places == {"broken.json", *(f"latency.json, node {number}" for number in (2, 4, 5))}


def test_half_a_character_in_a_note_is_replaced(run, tmp_path):
    relation = {"type": "relation", "from": "vau\ud800t", "to": "queue", "relationType": "feeds"}
    (tmp_path / "memory.jsonl").write_text(json.dumps(relation))
    assert "No entity is called “vau\ufffdt”" in run("import", tmp_path / "memory.jsonl").err


def test_half_a_character_in_a_projects_path_is_replaced(run, old):
    edit(old / "transactions.json", lambda rows: rows[0].update(workspace_path="/srv/app\ud800"))
    assert "/srv/app\ufffd" in run("import", old, "--json").json["projects"]


def test_observations_and_relations_are_recalled_one_by_one(run, agent):
    assert "No entity is called “vault”" in run("import", SAMPLES / "memory.jsonl").err
    assert agent.recall("zustandig", library_name="memory") == ["gateway: Zuständig: Team Netz"]
    assert agent.recall("vault", library_name="memory") == ["gateway reads_from vault"]
    gateway = agent.ok("journal_get", id="gateway")
    assert gateway["edges_out"] == [{"kind": "publishes_to", "id": "order queue"}]
    assert [each["kind"] for each in gateway["edges_in"]] == ["about", "about"]


def test_a_forks_fields_are_kept_and_its_other_lines_named(run, agent, project):
    lines = [
        {"type": "_marker", "source": "a fork"},
        {"type": "entity", "name": "n" * 200, "entityType": "x", "observations": ["Long name"]},
        {
            "type": "entity",
            "name": "db",
            "entityType": "store",
            "observations": [{"content": "Vacuumed weekly", "timestamp": "2024-05-01T00:00:00Z"}],
            "createdAt": "2024-04-01T02:00:00+02:00",
            "version": 3,
        },
    ]
    (project / "memory.json").write_text("\n".join(map(json.dumps, lines)) + "\n{torn")
    report = run("import", "memory.json", "--library", "fork", "--json", code=1).json
    assert [each["where"] for each in report["skipped"]] == ["line 1", "line 4"]
    assert report["added"] == {"libraries": 1, "entities": 2, "observations": 2}
    db = agent.ok("journal_get", id="db")
    assert (db["timestamp"], db["extra"]["version"]) == ("2024-04-01T00:00:00.000000Z", 3)
    assert agent.recall("vacuumed", library_name="fork") == ["db: Vacuumed weekly"]
    assert run("import", "memory.json", "--library", "fork", "--json", code=1).json["added"] == {}


def test_a_memory_file_that_grew_adds_only_what_is_new(run, project):
    text = (SAMPLES / "memory.jsonl").read_text(encoding="utf-8")
    run("import", SAMPLES / "memory.jsonl")
    vault = {"type": "entity", "name": "vault", "entityType": "service", "observations": []}
    grown = text.replace('"Retries three times"', '"Speaks HTTP/2"') + f"\n{json.dumps(vault)}"
    (project / "memory.jsonl").write_text(grown, encoding="utf-8")
    added = run("import", "memory.jsonl", "--json").json["added"]
    assert added == {"observations": 1, "entities": 1, "edges": 1}


def test_a_database_in_use_is_read_whole_and_left_alone(run, agent, project, database):
    before = contents(project)
    assert (project / "seed.db-wal").stat().st_size
    assert run("import", "seed.db", "--json").json["added"] == {"theories": 2}
    assert contents(project) == before
    first, second = (agent.ok("seed_get", theory_id=id_) for id_ in ("T-1", "T-2"))
    assert first["immutable"] is True
    assert first["step"] == 3
    assert first["source"] == "load tests"
    assert (first["created_at"], first["updated_at"][:10]) == ("2025-01-05T08:00:00Z", "2025-02-01")
    assert second["body"] == "A cache's age matters more than its size.\nMeasure it; don't guess."
    assert second["links"]["depends"] == [{"id": "T-1", "title": "Retries need jitter"}]
    assert second["history"][0]["via"] == "import"


def test_a_database_and_both_its_dumps_are_one_source(run, agent, project, database):
    (project / "dump.sql").write_bytes("\n".join(database.iterdump()).encode())
    run("import", "seed.db")
    run("theories", "promote", "T-2", "proven")
    for dump in ("dump.sql", SAMPLES / "theories.jsonl"):
        assert run("import", dump, "--json").json["already_here"] == {"theories": 2}
    theory = agent.ok("seed_get", theory_id="T-2")
    assert theory["tier"] == "proven"
    assert len(theory["links"]["depends"]) == 1


def test_a_theory_written_here_is_not_replaced(run, agent, database):
    agent.ingest({"id": "T-2", "body": "Ours"})
    database.execute("INSERT INTO theory_links VALUES ('T-9', 'T-1', 'related')")
    report = run("import", "seed.db", "--json", code=1).json
    assert [each["where"] for each in report["skipped"]] == [
        "theory_links, row 2",
        "theories, row 2",
    ]
    assert agent.ok("seed_get", theory_id="T-2")["body"] == "Ours"


def test_a_database_of_another_program_is_refused(run, database):
    database.execute("ALTER TABLE theories RENAME TO notes")
    assert "nothing that `journal import` knows" in run("import", "seed.db", code=1).err


def test_a_sql_dump_can_only_fill_the_two_tables(run, project):
    endless = "WITH RECURSIVE c(x) AS (VALUES (1) UNION ALL SELECT x + 1 FROM c) SELECT x, x, x"
    more = f"ATTACH 'made.db' AS other;\nINSERT INTO theory_links {endless} FROM c;\n"
    text = (SAMPLES / "theories.sql").read_text(encoding="utf-8")
    (project / "dump.sql").write_text(text + more, encoding="utf-8")
    report = run("import", "dump.sql", "--json", code=1).json
    assert report["added"] == {"theories": 2}
    assert [each["where"] for each in report["skipped"]] == ["line 12"]
    assert not (project / "made.db").exists()
