"""Fixtures for the commands that work in a project's folder."""

import os

import pytest

from server.clients.setup import handshake
from tests.support.inline import run_inline


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The working directory. No variable may lead a client's config out of the test's home."""
    for name in list(os.environ):
        if name.startswith(("CLAUDE_", "CODEX_", "GEMINI_", "CLINE_")):
            monkeypatch.delenv(name)
    folder = tmp_path.resolve() / "project"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def run(store, monkeypatch):
    """The command in this process. The tests that use `cli` cover set-up's trial start."""
    monkeypatch.setattr(handshake, "check_start", lambda: None)
    return lambda *arguments, **options: run_inline(*arguments, **{"store": store} | options)
