"""A name that a release took, and that screening has since come to take for a secret."""

import json

import pytest

from server.secrets import secrets
from tests.support.calls import WORKSPACE, step
from tests.support.inline import run_inline

VALUE = "Zq7Lm2Xv" + "9Rt4Bn8K" * 2
NAME, SLUG = f"token:{VALUE}", f"sgp_{VALUE}"


@pytest.fixture
def released(monkeypatch):
    """Does something with a screening that finds nothing."""

    def do(action, *given, **more):
        with monkeypatch.context() as then:
            then.setattr(secrets, "mask", lambda text: (text, []))
            return action(*given, **more)

    return do


def test_a_session_and_its_branch_go_on(agent, released):
    branch = {"branchId": f"{NAME}b", "branchFromThought": 1}
    released(agent.reason, session_id=NAME)
    released(agent.reason, session_id=NAME, **branch)
    assert agent.reason(session_id=NAME, **branch)["thoughtHistoryLength"] == 3
    assert "Masked" not in agent.call("journal_get", id=NAME).text


def test_a_library_and_a_document_are_found(agent, released, new_server):
    released(agent.document, SLUG, {"a": 1})
    released(agent.ok, "create_memory_library", library_name=f"{SLUG}x")
    server = new_server()
    assert server.ok("get_system_json", name=SLUG)["data"]["data"] == {"a": 1}
    server.ok("switch_memory_library", library_name=f"{SLUG}x")


def test_an_agent_resumes_its_ticket(agent, released):
    assert released(agent.open, agent=NAME) == agent.open(agent=NAME)


@pytest.mark.parametrize("command", [("theories", "ingest"), ("import",)])
def test_a_theory_is_read_and_ingested_again(agent, released, store, tmp_path, command):
    file = tmp_path / "theories.jsonl"
    file.write_text(json.dumps({"id": NAME, "title": "T", "body": "B", "tier": "proven"}))
    released(run_inline, *command, file, store=store)
    assert not run_inline(*command, file, "--json", store=store).json["added"]
    assert agent.ok("seed_get", theory_id=NAME)["id"] == NAME


def test_a_new_name_is_still_refused_and_a_stored_one_hides_no_password(agent, released):
    released(agent.reason, session_id=NAME)
    agent.refused("invalid_arguments", "advanced_reasoning", **step(session_id=f"{NAME}2"))
    agent.refused("invalid_arguments", "journal_status", workspace_path=WORKSPACE, agent=SLUG)
    agent.document("swordfish")
    agent.document("db", {"password": "swordfish"})
    stored = agent.ok("get_system_json", name="db")["data"]["data"]
    assert stored == {"password": "[masked:password]"}
