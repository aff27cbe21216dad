"""Under a client's shared daemon, one shell's variables must not reach another's session."""

import json
import os
import subprocess
import sys

import pytest

from server.clients import launch
from server.helper import keeping
from server.hooks.input import digest
from server.placing import session_notes
from tests.support import helper
from tests.support.repository import Repository

PIN = "Never edit a migration that has been released"
# Runs the command after its first two arguments: a flag, and variables to add.
PARENT = """
import json, os, subprocess, sys
subprocess.run(sys.argv[3:], env=os.environ | json.loads(sys.argv[2]), check=True)
"""
DAEMON, ONE_SESSION = "--managed-daemon", "--no-daemon"


@pytest.fixture
def repo(tmp_path, run):
    repo = Repository(tmp_path / "shop", {"README.md": "A shop\n"})
    run("learnings", "--workspace", repo.path, "add", PIN, "--pin")
    return repo


@pytest.fixture
def below(store, repo):
    """Runs a command below a client that has these variables, and returns its output."""

    def run(flag, variables, *arguments, stdin="", added=None):
        command = launch.command(*arguments, "--store", str(store))
        client = [sys.executable, "-c", PARENT, flag, json.dumps(added or {}), *command]
        return subprocess.check_output(
            client, input=stdin, text=True, cwd=repo.path, env=os.environ | variables
        )

    return run


@pytest.fixture(params=["by itself", "in the helper"])
def start(request, below, new_server):
    if request.param == "in the helper":
        if sys.platform != "linux":
            pytest.skip("finds the helper as Linux can")
        keeping.ask_for_one()
        new_server()
        helper.wait_for_one()

    def session(flag, variables, id_, **options):
        arguments = ("hook", "session-start", "--client", "codex")
        return below(flag, variables, *arguments, stdin=json.dumps({"session_id": id_}), **options)

    return session


def test_a_hook_ignores_the_daemons_variables_and_says_so(start):
    variables = {"REASONING_HOOKS": "off", "REASONING_PROJECT": "billing"}
    output = json.loads(start(DAEMON, variables, "one"))
    assert PIN in output["hookSpecificOutput"]["additionalContext"]
    assert "REASONING_PROJECT and REASONING_HOOKS may be" in output["systemMessage"]
    assert session_notes.OFF in session_notes.by_session()[digest("one")]
    assert start(ONE_SESSION, variables, "two") == ""
    assert start(DAEMON, {}, "three", added=variables) == ""


@pytest.mark.parametrize(
    ("flag", "added", "is_in_billing"),
    [(DAEMON, "billing", False), (DAEMON, "billing.", True), (ONE_SESSION, "billing", True)],
)
def test_a_server_takes_the_project_from_its_entry_and_not_from_the_daemon(
    below, run, repo, flag, added, is_in_billing
):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "codex-mcp-client", "version": "1"}
    note = {"learning": "Prices are in cents", "workspace_path": repo.path}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "remember", "arguments": note}},
    ]
    stdin = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)
    variables = {"REASONING_PROJECT": "billing"}
    answers = below(flag, variables, "serve", stdin=stdin, added={"REASONING_PROJECT": added})
    assert "learning_id" in answers
    is_here = "cents" in run("learnings", "--workspace", repo.path).out
    assert is_here != is_in_billing
