import json
import re

from tests.support.calls import step


def stats(agent):
    return agent.ok("get_current_library_info")["memoryStats"]


def test_think_echoes_its_step_and_nudges_on_the_last(agent):
    assert agent.think("First").blocks == ["[Thinking 1/2]\n\nFirst"]
    [last] = agent.think("Done", thoughtNumber=2, nextThoughtNeeded=False).blocks
    assert last.startswith("[Thinking 2/2]\n\nDone\n\n---\n")
    assert "verify" in last
    assert agent.call("verify", concern=" As sent \n").blocks == [" As sent \n"]


def test_a_thought_in_a_session_becomes_a_node_with_typed_edges(agent):
    session = agent.ok("create_reasoning_session", goal="Explain the outage")["sessionId"]
    assert re.fullmatch(r"session_\d{13}_[0-9a-f]{8}", session)
    lock = agent.reason("The backup holds a lock", session, confidence=0)["nodeId"]
    assert re.fullmatch(r"node_\d{13}_[0-9a-f]{8}", lock)
    disk = agent.reason("The disk fills up", session)["nodeId"]
    reply = agent.reason(
        "The outage precedes the backup",
        session,
        thoughtNumber=3,
        meta_thought="Going well",
        builds_on=[disk, "gone"],
        challenges=[lock],
    )
    assert reply["edges"] == {"builds_on": [disk], "challenges": [lock], "missing": ["gone"]}
    assert (reply["totalThoughts"], reply["thoughtHistoryLength"]) == (3, 3)
    assert reply["meta_assessment"] == "Going well"
    counts = {"nodes": 3, "sessions": 1, "connections": 2, "totalDocuments": 3}
    assert reply["memoryStats"] == stats(agent) == counts
    assert [(m["id"], m["confidence"]) for m in reply["relatedMemories"]] == [(lock, 0)]
    assert agent.ok("journal_get", id=lock)["edges_in"] == [
        {"kind": "challenges", "id": reply["nodeId"]}
    ]


def test_without_a_session_there_is_a_note_and_no_node(agent):
    reply = agent.reason("Loose", None)
    assert "session_id" in reply["note"]
    assert "nodeId" not in reply
    assert agent.reason("Looser", None)["thoughtHistoryLength"] == 2
    assert stats(agent)["nodes"] == 0


def test_every_argument_is_stored(agent):
    given = step(
        session_id="s", confidence=0.9, reasoning_quality="high", meta_thought="m", goal="g",
        progress=0.25, hypothesis="h", test_plan="p", test_result="r", evidence=["e"],
        isRevision=True, revisesThought=1, branchFromThought=1, branchId="b",
        needsMoreThoughts=True,
    )  # fmt: skip
    first = agent.reason()["nodeId"]
    stored = agent.ok("journal_get", id=agent.ok("advanced_reasoning", **given)["nodeId"])
    assert given.items() <= stored.items()
    assert (stored["revises"], stored["branched_from"]) == (first, first)


def test_recall_says_when_a_thought_was_challenged_or_revised(agent):
    guess = agent.reason("Blame the firewall", hypothesis="firewall")["nodeId"]
    doubt = agent.reason("Packets pass", thoughtNumber=2, challenges=guess)["nodeId"]
    fix = agent.reason("It is DNS", thoughtNumber=3, revisesThought=1, hypothesis="dns")["nodeId"]
    reply = agent.ok("query_reasoning_memory", query="firewall", session_id="s")
    assert reply["relatedMemories"][0] == {
        "id": guess,
        "content": "Blame the firewall",
        "type": "thought",
        "confidence": 0.5,
        "connections": 1,
        "challenged_by": [doubt],
        "revised_by": [fix],
    }
    context = reply["sessionContext"]
    assert (context["currentFocus"], context["active_hypotheses"]) == ("It is DNS", ["dns"])
    assert guess in agent.reason("So open a port", builds_on=[guess])["consistency_note"]


def test_evidence_and_test_results_are_searchable(agent):
    agent.reason("A claim", evidence=["the flamegraph"], test_result="reproduced")
    assert agent.recall("flamegraph") == agent.recall("reproduce") == ["A claim"]


def test_interleaved_chains_keep_their_own_history_and_branches(agent):
    agent.reason("A1", "a")
    agent.reason("B1", "b", branchId="left")
    a = agent.reason("A2", "a", thoughtNumber=2, branchFromThought=1, branchId="right")
    assert (a["thoughtHistoryLength"], a["branches"]) == (2, ["right"])


def test_a_session_keeps_its_ticket_while_others_are_open(agent):
    first = agent.start(agent="a")
    agent.reason("A1", "a")
    second = agent.start(agent="b")
    agent.reason("B1", "b", reasoning_ticket_id=second)
    assert agent.reason("A2", "a")["reasoning_ticket_id"] == first
    assert agent.reason("B2", "b")["reasoning_ticket_id"] == second
    agent.reflect(first)
    assert agent.reason("A3", "a")["reasoning_ticket_id"] == second


def test_the_current_library_belongs_to_the_client_and_a_session_stays_put(agent, new_agent):
    other = new_agent()
    agent.reason("Early idea", "early")
    assert agent.ok("create_memory_library", library_name="side")["currentLibrary"] == "side"
    agent.reason("Later idea", "early")
    agent.reason("Side idea", "late")
    other.reason("Other idea", "other")
    assert agent.recall("idea") == other.recall("idea", library_name="side") == ["Side idea"]
    listed = other.ok("list_memory_libraries")
    assert listed["currentLibrary"] == "cognitive_memory"
    sizes = {each["name"]: each["size"] for each in listed["libraries"]}
    assert sizes == {"cognitive_memory": 3, "side": 1}


def test_a_taken_or_unknown_library_is_refused(agent):
    agent.refused("name_taken", "create_memory_library", library_name="cognitive_memory")
    agent.refused("not_found", "switch_memory_library", library_name="nowhere")
    agent.refused("not_found", "query_reasoning_memory", query="q", library_name="nowhere")


def test_a_document_comes_back_exactly_as_given_and_is_never_overwritten(agent):
    data = {"z": 1.0, "a": [None, 2**80, "", {"null": "null"}], "é": "\u2028", "n": "3"}
    created = agent.document("release", data, tags="ship")["created"]
    again = {"name": "release", "domain": "", "description": "", "data": {}}
    agent.refused("name_taken", "create_system_json", **again)
    stored = agent.ok("get_system_json", name="release")["data"]
    assert json.dumps(stored["data"]) == json.dumps(data)
    assert (stored["tags"], stored["created"], stored["modified"]) == (["ship"], created, created)


def test_documents_are_found_by_their_data_and_listed(agent):
    agent.document("release", {"steps": ["tag", "publish"]})
    agent.document("other")
    found = agent.ok("search_system_json", query="pubilsh")
    assert [each["name"] for each in found["results"]] == ["release"]
    assert found["totalResults"] == 1
    listed = agent.ok("list_system_json")
    assert len(listed["files"]) == 2
    assert listed["totalFiles"] == 2


def test_a_session_shows_while_its_creator_or_any_thought_does(agent):
    creator = agent.start()
    base = agent.reason("Base")["nodeId"]
    agent.reflect(creator)
    later = agent.start()
    agent.reason("On top", builds_on=[base])
    agent.revert(creator)
    assert stats(agent) == {"nodes": 1, "sessions": 1, "connections": 0, "totalDocuments": 1}
    agent.revert(later)
    assert set(stats(agent).values()) == {0}
    agent.restore(later)
    agent.restore(creator)
    assert stats(agent) == {"nodes": 2, "sessions": 1, "connections": 1, "totalDocuments": 2}


def test_a_withdrawn_sessions_name_can_be_used_again_and_shows_nothing_withdrawn(agent):
    ticket = agent.start()
    agent.reason("Wrong", "debug", goal="The withdrawn goal")
    agent.revert(ticket)
    assert agent.reason("Right", "debug")["thoughtHistoryLength"] == 1
    answer = agent.call("query_reasoning_memory", query="right wrong", session_id="debug")
    assert [each["content"] for each in answer.value["relatedMemories"]] == ["Right"]
    assert "withdrawn" not in answer.text
    assert answer.value["memoryStats"]["sessions"] == 1


def test_a_document_whose_name_was_taken_stays_hidden_and_the_restore_says_so(agent):
    ticket = agent.start()
    agent.document("shared", {"by": "first"})
    agent.revert(ticket)
    agent.document("shared", {"by": "second"})
    assert "shared" in agent.restore(ticket)
    assert agent.ok("get_system_json", name="shared")["data"]["data"] == {"by": "second"}
    assert agent.ok("list_system_json")["totalFiles"] == 1


def test_a_thought_that_goes_to_another_library_says_so_and_names_nothing_withdrawn(agent):
    ticket = agent.start()
    agent.reason("First")
    agent.reflect(ticket)
    agent.ok("create_memory_library", library_name="side")
    reply = agent.reason("Second", revisesThought=1)
    assert "library cognitive_memory" in str(reply["notes"])
    agent.revert(ticket)
    assert agent.ok("journal_get", id=reply["nodeId"])["revises"] is None
