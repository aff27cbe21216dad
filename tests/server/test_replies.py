import json

from server.pipeline import replies
from tests.support.calls import PLAN, WORKSPACE, step


def test_a_list_that_is_cut_says_how_many_of_how_many_it_shows(agent):
    agent.ingest(*({"id": f"t{number}"} for number in range(130)))
    for number in range(25):
        agent.document(f"d{number}")
        agent.open(agent=f"agent-{number}")
    found = agent.ok("seed_search", query="body", limit=120)
    assert f"{len(found['results'])} of 120 items" in str(found["notes"])
    assert "20 of 25 items" in agent.call("search_system_json", query="document").text
    assert "20 of 25 items" in agent.call("journal_status", workspace_path=WORKSPACE).text
    assert "left out" not in agent.call("seed_search", query="body").text


def test_under_pressure_an_inner_list_keeps_its_newest(agent):
    for number in range(50):
        agent.reason("Idea", hypothesis=f"H{number} " + "long " * 100)
    reply = agent.ok("query_reasoning_memory", query="idea", session_id="s")
    kept = reply["sessionContext"]["active_hypotheses"]
    assert len(kept) < 50
    assert kept[-1][:4] == "H49 "


def test_no_list_or_search_passes_its_limit_whatever_is_stored_or_sent(agent):
    long = "word\x01 長い " * 2000
    agent.ingest(*({"id": f"t{n}", "title": long[:900], "step": n} for n in range(200)))
    nodes = [agent.reason(f"word {n}")["nodeId"] for n in range(340)]
    for number in range(12):
        ticket = agent.start(long, agent=f"agent-{number}")
        agent.document(f"d{number}", description=long, tags=[long] * 5)
        agent.ok(f"{PLAN}start", problem=long, steps=["s"], reasoning_ticket_id=ticket)
    noise = {"\x01" * 40 + str(number): 1 for number in range(9)}
    for tool, given in {
        "seed_search": {"query": long, "limit": 100},
        "seed_list_steps": {},
        "search_system_json": {"query": long},
        "list_system_json": {},
        "query_reasoning_memory": {"query": long, "limit": 100, "session_id": "s"},
        "advanced_reasoning": step(long, session_id="s", builds_on=nodes, hypothesis=long),
        "journal_status": {"workspace_path": WORKSPACE},
    }.items():
        answer = agent.send(tool, given | noise)
        assert not answer.failed, answer.text
        assert len(answer.text.encode()) < 10_000, tool


def test_half_a_character_cannot_break_a_reply():
    [block] = replies.success({"file": "caf\udce9.py"}, ["on \ud83d"]).blocks
    assert json.loads(block) == {"file": "caf\ufffd.py", "notes": ["on \ufffd"]}
    assert replies.success("caf\udce9.py", []).blocks == ["caf\ufffd.py"]
