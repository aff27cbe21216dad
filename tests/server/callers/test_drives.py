"""However a client spells a path on Windows, it is one project."""

import sys

import pytest

from server.callers import folders, workspace
from server.callers.workspace import as_text

SPELLINGS = ["/c:/proj", "/c/proj", "/c/proj/", "\\\\?\\C:\\proj", "//?/c:/proj", "c:/Proj"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_finds_the_learnings_and_the_lane(agent, spelling):
    agent.learn("Zebras", workspace_path="C:\\proj")
    assert agent.found("zebras", workspace_path=spelling) == ["Zebras"]
    assert agent.open(workspace_path=spelling) == agent.open(workspace_path="C:\\proj")


def test_a_share_and_a_drive_alone_lose_their_prefix_and_other_paths_stay():
    assert as_text("\\\\?\\UNC\\host\\share\\app") == as_text("\\\\host\\share\\app")
    assert as_text("/d:") == as_text("D:\\")
    for path in ("/cd/proj", "/c", "/a/b", "/srv/c/proj"):
        assert as_text(path).project_path == path


@pytest.mark.parametrize("spelling", ["/c:/proj", "/c/proj", "\\\\?\\C:\\proj"])
def test_what_was_learned_under_a_spelling_carries_over(agent, spelling, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(workspace, "usual_spelling", lambda path, git_bash: path)
        released.setattr(folders, "find", lambda path: None)
        agent.learn("Zebras", workspace_path=spelling)
    assert agent.found("zebras", workspace_path="C:\\proj") == []
    assert agent.found("zebras", workspace_path=spelling) == ["Zebras"]
    assert agent.found("zebras", workspace_path="C:\\proj") == ["Zebras"]


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows has drives.")
def test_each_spelling_leads_into_a_real_checkout(agent, tmp_path):
    for name in (".git", "src"):
        (tmp_path / "shop" / name).mkdir(parents=True)
    ticket = agent.open(workspace_path=str(tmp_path / "shop"))
    inside = tmp_path / "shop" / "src"
    cursor = f"/{inside.as_posix()}"
    for spelling in (cursor, cursor.replace(":", ""), f"\\\\?\\{inside}"):
        assert agent.open(workspace_path=spelling) == ticket
