"""Output that would leave a reader guessing."""

import json
import re


def test_a_tool_that_the_log_does_not_have_is_named(run, agent):
    agent.think()
    assert "No event is of a tool called nosuch" in run("log", "--tool", "nosuch").err
    asked = run("log", "--tool", "thnik", "--json")
    assert asked.json == []
    assert "Did you mean think?" in asked.err
    assert not run("log", "--tool", "think", "--outcome", "refused").err


def test_every_printed_time_names_its_zone(run, agent):
    ticket = agent.learn("A lesson")
    for command in (["log"], ["tickets"], ["why", ticket]):
        zones = re.findall(r"\d\d:\d\d:\d\d(.{4})", run(*command).out)
        assert set(zones) == {" UTC"}, command


def test_a_marker_line_in_a_memory_file_is_no_error(run, tmp_path):
    lines = [{"type": "_aim", "source": "a-fork"}, {"name": "db", "entityType": "host"}]
    (tmp_path / "memory.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = run("import", tmp_path / "memory.jsonl", "--json").json
    assert (report["added"]["entities"], report["skipped"]) == (1, [])


def test_an_empty_old_file_is_named(run, tmp_path):
    (old := tmp_path / "old").mkdir()
    (old / "learn_log.json").write_text("")
    assert "old/learn_log.json: It is empty" in run("import", old, code=1).err
    (old / "transactions.json").write_text(json.dumps([{"id": "t", "workspace_path": "/srv/app"}]))
    assert "old/learn_log.json: It is empty" in run("import", old).err
