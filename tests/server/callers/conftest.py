"""Real repositories. Their remotes are only text, and are never contacted."""

from functools import partial

import pytest

from tests.support import postgres
from tests.support.inline import run_inline
from tests.support.repository import Repository


@pytest.fixture
def new_repository(tmp_path):
    """Each has a first commit of its own."""

    def make(name, origin=None, readme=None):
        made = Repository(tmp_path / name, {"README": readme or name})
        if origin:
            made.git("remote", "add", "origin", origin)
        return made

    return make


@pytest.fixture
def run(store):
    return partial(run_inline, store=store)


@pytest.fixture
def url():
    return postgres.database().url()


@pytest.fixture
def person(url, new_agent, monkeypatch):
    def arrive(user):
        monkeypatch.setenv("REASONING_USER", user)
        return new_agent(url)

    return arrive
