import pytest

from tests.support.inline import run_inline
from tests.support.repository import Repository
from tests.support.session import Session


class Project:
    """A checkout, with the commands that are run in it."""

    def __init__(self, folder, store):
        self.repository, self.store = Repository(folder, {"README": folder.name}), store
        self.repository.git("remote", "add", "origin", f"https://example.com/acme/{folder.name}")
        self.folder, self.path, self._sessions = folder, self.repository.path, 0

    def run(self, *arguments, **more):
        return run_inline(*arguments, "--workspace", self.path, store=self.store, **more)

    def add(self, text, to="here"):
        return self.run("rules", "add", text, "--to", to, "--json").json["learning_id"]

    def reaches(self):
        return {row["learning"]: row["reach"] for row in self.run("rules", "--json").json["rules"]}

    def briefing(self):
        self._sessions += 1
        return Session(self.store, f"{self.folder.name}{self._sessions}", self.path).start()


@pytest.fixture
def shop(tmp_path, store):
    return Project(tmp_path / "shop", store)


@pytest.fixture
def blog(tmp_path, store):
    return Project(tmp_path / "blog", store)
