import sys

import pytest

from journal.store import find_store
from server.learn import background, settings
from tests.support.conversations import Conversations, ScriptedModel, hook_in_process
from tests.support.project import project, run  # noqa: F401 - fixtures


@pytest.fixture
def said(home, project):  # noqa: F811 - the fixture
    return Conversations(home, project)


@pytest.fixture
def model(tmp_path):
    return ScriptedModel(tmp_path / "model")


@pytest.fixture
def learn(run, model):  # noqa: F811 - the fixture
    """Keeps all that the model proposes, and returns the report."""

    def report(*entries, flags=(), code=0):
        if entries:
            model.will_answer(*entries)
        return run("learn", "--yes", "--json", "--with", model.command, *flags, code=code).json

    return report


@pytest.fixture
def hooked(store, project, agent):  # noqa: F811 - the fixture
    agent.search("so that the store exists")
    return lambda event: hook_in_process(store, event, "now", project)


@pytest.fixture
def in_background(store, project, model):  # noqa: F811 - the fixture
    consent = settings.Consent(model.command)
    return lambda folder=project: background.learn(find_store(store), str(folder), consent)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Writes a Python program into the only folder on the PATH, and gives its command."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def write(code, name="model.py"):
        (folder / name).write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{code}\n")
        (folder / name).chmod(0o755)
        return f'"{sys.executable}" "{folder / name}"'

    return write


@pytest.fixture
def planned(run):  # noqa: F811 - the fixture
    """Each request's provider and model, and why the other sessions stay."""

    def plan(*flags):
        printed = run("learn", "--dry-run", "--json", *flags)
        assert "a-key" not in printed.out
        requests = [(sent["provider"], sent["model"]) for sent in printed.json["requests"]]
        return requests or " ".join(printed.json["sessions_not_sent"])

    return plan
