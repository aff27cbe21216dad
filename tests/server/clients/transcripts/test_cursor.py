"""Every text that the user did not type holds the word PLANTED."""

import json
import os
from datetime import UTC, datetime

import pytest

from server.clients.transcripts.reading import UnknownFormat, find_all, read
from tests.support.more_conversations import cursor_line as line
from tests.support.more_conversations import cursor_prompt as prompt
from tests.support.more_conversations import cursor_session, write_lines


def test_only_what_was_typed_is_the_users(home, messages):
    attached = "<attached_files>\n<user_query>\nPLANTED\n</user_query>\n</attached_files>\n"
    path = cursor_session(
        *(home, "one", "/srv/shop", prompt("Use cents", attached)),
        line("assistant", "I will.\n\n[REDACTED]"),
        line("assistant", "[REDACTED]"),
        {"type": "turn_ended", "status": "success"},
        line("user", "<user_info>PLANTED</user_info>"),
        prompt("Still open in the reasoning journal: PLANTED"),
        prompt("PLANTED\n\nImplement the plan as specified, it is attached for your reference."),
        prompt("PLANTED", "<system_notification>\nA task ended.\n</system_notification>\n"),
        prompt("and test it"),
    )
    write_lines(path.parent / "subagents/helper.jsonl", [prompt("PLANTED")])
    assert [message.text for message in messages()] == ["Use cents", "I will.", "and test it"]


@pytest.mark.parametrize(
    "written", ["9:00 AM (UTC)", "12:00 PM (UTC+3)", "2:30 PM (UTC+5:30)", "1:00\u202fAM (UTC-8)"]
)
def test_a_prompt_has_the_time_in_its_text(home, messages, written):
    stamp = f"<timestamp>Monday, Mar 2, 2026, {written}</timestamp>\n"
    cursor_session(home, "one", "/srv/shop", prompt("Hello", stamp))
    assert messages()[0].time == datetime(2026, 3, 2, 9, tzinfo=UTC)


def test_the_same_words_in_two_sessions_are_two_messages(home):
    for session in ("one", "two"):
        cursor_session(home, session, "/srv/shop", prompt("Run the tests"))
    assert len({read(found).messages[0].id for found in find_all()}) == 2


def test_its_folder_is_the_only_one_with_that_name(home, tmp_path):
    (folder := tmp_path / "my_code" / "shop-api").mkdir(parents=True)
    path = cursor_session(home, "one", folder, prompt("Hello"))
    assert find_all()[0].folder == str(folder)
    (rival := tmp_path / "my_code/shop/api").mkdir(parents=True)
    assert not os.path.exists(find_all()[0].folder)
    trusted = path.parents[2] / ".workspace-trusted"
    trusted.write_text(json.dumps({"workspacePath": str(rival)}))
    assert find_all()[0].folder == str(rival)


def test_the_files_that_it_touched_tell_a_folder_that_has_gone(home, tmp_path):
    (tmp_path / "shop/api").mkdir(parents=True)
    gone = tmp_path / "shop-api"
    call = {"type": "tool_use", "name": "Read", "input": {"path": str(gone / "src/a.py")}}
    cursor_session(home, "one", gone, prompt("Hello"), line("assistant", call))
    assert find_all()[0].folder == str(gone)


def test_a_changed_format_is_reported(home, messages):
    cursor_session(home, "one", "/srv/shop", line("user", "Hello"), line("assistant", "Hi."))
    with pytest.raises(UnknownFormat):
        messages()
