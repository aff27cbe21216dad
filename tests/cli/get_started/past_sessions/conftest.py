from functools import partial

import pytest

from tests.support.inline import run_inline
from tests.support.past import CLIENTS, ClaudeCode
from tests.support.repository import Repository

FILES = {
    "worker.py": "import queue\n\n\ndef drain():\n    return queue.get()\n",
    ".gitignore": "local/\n.worktrees/\n",
    **{f"src/shop/{name}.py": f"load_the_{name}()\n" for name in ("cart", "prices", "tax")},
}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        repo = Repository(tmp_path / "shop", FILES)
    monkeypatch.chdir(repo.folder)
    return repo


@pytest.fixture
def run(store):
    return partial(run_inline, store=store)


@pytest.fixture
def import_(run):
    return lambda *flags: run("import", "--sessions", "--yes", "--json", *flags).json


@pytest.fixture(params=CLIENTS)
def any_client(request, home, repo):
    """Begins a past session in the checkout, in each client in turn."""
    return lambda session="one": request.param(home, session, repo.folder)


@pytest.fixture
def past(home, repo):
    """Begins a past session of Claude Code's, with a prompt."""

    def begin(session="one", folder=None, typed="Make it retry", **more):
        return ClaudeCode(home, session, folder or repo.folder, **more).typed(typed)

    return begin


@pytest.fixture
def writers(run):
    """For each line of a file that has any, its sessions."""

    def of(path):
        lines = run("blame", path, "--json").json["lines"]
        return {line["number"]: " ".join(line["sessions"]) for line in lines if line["sessions"]}

    return of
