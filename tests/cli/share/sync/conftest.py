from contextlib import closing

import pytest

from tests.support.machine import Machine
from tests.support.repository import Repository


@pytest.fixture
def new_machine(tmp_path, cleanup):
    return lambda name, *a, **k: cleanup.enter_context(closing(Machine(tmp_path / name, *a, **k)))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shared").mkdir()
    return tmp_path / "shared"


@pytest.fixture
def new_team(new_machine, folder):
    """Machines that trust each other and share one project, by default through `folder`."""

    def make(*names, target=folder):
        team = [new_machine(name) for name in names]
        for each in team:
            each.trust(*(other for other in team if other is not each))
            each.share(target)
        return team

    return make


@pytest.fixture
def bare(tmp_path):
    """A bare repository with one commit on main."""
    seed = Repository(
        tmp_path / "seed", {"CHANGES.md": "# Changes\n", "app.py": "def pay(): ...\n"}
    )
    seed.git("clone", "--quiet", "--bare", ".", tmp_path / "origin.git")
    seed.bare = tmp_path / "origin.git"
    return seed
