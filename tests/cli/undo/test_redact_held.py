"""Redaction while others have the store's files open, which on Windows locks them."""

import errno
import sys

import pytest

import journal
from journal import disk
from tests.support.calls import WORKSPACE

SECRET = "zq7hunterzq7"
MASKED = "Staging takes ************"


def holders(store):
    files = (path for path in store.rglob("*") if path.is_file())
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


@pytest.fixture
def segment(agent, store, run):
    """The agent is an idle server that has the index open."""
    agent.learn(f"Staging takes {SECRET}")
    run("replay")
    assert agent.found(SECRET)
    [path] = (store / "log").iterdir()
    return path


@pytest.mark.parametrize("viewed", [False, True])
def test_an_idle_server_and_a_reader_do_not_keep_the_secret(
    segment, agent, store, run, cleanup, viewed
):
    if viewed:
        cleanup.enter_context(segment.open("rb"))
    run("redact", "--yes", stdin=SECRET)
    assert holders(store) == []
    assert agent.found("staging") == [MASKED]
    assert journal.verify(store).ok


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows lets a reader shut writers out.")
def test_a_reader_that_shuts_writers_out_is_named_before_anything_changes(
    segment, agent, store, run
):
    import _winapi

    agent.pipeline.store.log.segment_bytes = 1
    agent.think()  # The announcement would go to this second segment.
    before, share_reading = journal.verify(store), 1
    handle = _winapi.CreateFile(
        str(segment), _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    refused = run("redact", "--yes", stdin=SECRET, code=1)
    _winapi.CloseHandle(handle)
    assert segment.name in refused.err
    assert "Close the program" in refused.err
    assert journal.verify(store) == before


def test_nothing_is_shown_while_an_announced_masking_cannot_be_finished(
    segment, agent, run, monkeypatch
):
    def full(path, chunks):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace", full)
        assert "unfinished" in run("redact", "--yes", stdin=SECRET, code=1).err
        answer = agent.call("search_learnings", workspace_path=WORKSPACE, query="staging")
    assert answer.failed
    assert "No space left" in answer.text
    assert SECRET not in answer.text
    assert agent.found("staging") == [MASKED]
