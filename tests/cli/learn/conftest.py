import pytest

from tests.support.conversations import Conversations, ScriptedModel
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
