"""Every text that the user did not type, or took back, holds the word PLANTED."""

import os
from datetime import UTC, datetime

import pytest

from server.clients.transcripts.reading import UnknownFormat, find_all
from tests.support.more_conversations import vscode_chat
from tests.support.more_conversations import vscode_request as request


@pytest.mark.parametrize("changes", [None, []], ids=["whole", "as changes"])
def test_only_what_was_typed_is_the_users(tmp_path, messages, changes):
    answer = ({"value": "I "}, {"kind": "thinking", "value": "PLANTED"}, {"value": "will."})
    vscode_chat(
        *("one", tmp_path / "my shop", request("Use cents", *answer)),
        request('@agent Continue: "PLANTED"', confirmation="Continue"),
        request("PLANTED by a terminal", isSystemInitiated=True),
        request("PLANTED and undone", shouldBeRemovedOnSend={"requestId": "1"}),
        request("") | {"message": "in an old release"},
        changes=changes,
    )
    assert [said.text for said in messages()] == ["Use cents", "I will.", "in an old release"]
    assert messages()[0].time == datetime(2026, 3, 2, 9, tzinfo=UTC)
    assert messages()[0].folder == str(tmp_path / "my shop")


def test_changes_are_applied_in_order_and_a_draft_was_never_sent(tmp_path, messages):
    changes = [
        {"kind": 1, "k": ["inputState"], "v": {"inputText": "PLANTED"}},
        {"kind": 2, "k": ["requests"], "v": [request("PLANTED and edited"), request("PLANTED")]},
        {"kind": 2, "k": ["requests"], "i": 1, "v": [request("Second", isHidden=True)]},
        {"kind": 3, "k": ["requests", 1, "isHidden"]},
        {"kind": 2, "k": ["requests", 7, "response"], "v": []},
        {"kind": 2, "k": ["requests", 1, "response"], "v": [{"value": "Done."}]},
    ]
    path = vscode_chat("one", tmp_path, request("First"), changes=changes)
    path.write_bytes(path.read_bytes() + b'{"kind": 2, "k": ["requ')
    assert [said.text for said in messages()] == ["First", "Second", "Done."]


def test_its_session_is_the_one_that_hooks_are_given(tmp_path):
    result = {"metadata": {"sessionId": "of-copilot", "agentId": "github.copilot.editsAgent"}}
    vscode_chat("one", tmp_path, request("Hello", result=result))
    assert [found.session for found in find_all()] == ["of-copilot"]


@pytest.mark.parametrize("key", ["folder", "workspace", "unknown"])
def test_another_machine_or_several_roots_are_no_folder_here(tmp_path, key):
    remote = tmp_path.as_uri().replace("file://", "vscode-remote://ssh-remote%2Bbox")
    vscode_chat("one", {key: remote if key == "folder" else tmp_path.as_uri()}, request("Hello"))
    [found] = find_all()
    assert found.folder
    assert not os.path.exists(found.folder)


@pytest.mark.parametrize(("old", "new"), [("requests", "turns"), ('"text"', '"words"'), ("{", "<")])
def test_a_changed_format_is_reported(tmp_path, messages, old, new):
    path = vscode_chat("one", tmp_path, request("Hello", {"value": "Hi."}))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UnknownFormat):
        messages()


def test_an_unused_chat_is_no_error(tmp_path, messages):
    path = vscode_chat("one", tmp_path)
    assert messages() == []
    path.write_text("")
    assert messages() == []
