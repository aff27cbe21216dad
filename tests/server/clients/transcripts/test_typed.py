"""Each way in which typed words were lost, or a machine's were taken for the user's."""

import json
from datetime import UTC, datetime

import pytest
import zstandard

from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.reading import open_parser, read, typed_lately


@pytest.fixture
def write(tmp_path):
    def transcript(*lines):
        path = tmp_path / "transcript.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return Transcript(
            "codex" if lines[0].keys() & {"payload", "instructions"} else "claude-code", path
        )

    return transcript


@pytest.fixture
def typed(write):
    return lambda *lines: list(typed_lately(write(*lines)))[::-1]


def prompt(text, **more):
    return {"type": "user", "sessionId": "s", "message": {"content": text}, **more}


def queue(operation, text=None):
    return {"type": "queue-operation", "operation": operation} | ({"content": text} if text else {})


def header(**more):
    return {"type": "session_meta", "payload": {"id": "c", "cwd": "/shop", "source": "cli", **more}}


def event(kind, **more):
    return {"type": "event_msg", "payload": {"type": kind, **more}}


def user(text):
    return event("user_message", message=text)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<system_instruction>\nA host.\n</system_instruction>\n\nUse tabs.", "Use tabs."),
        ("<host-note>\nA host.\n</host-note>Use tabs.", "Use tabs."),
        ('<a_b id="1">x</a_b><c-d>y</c-d>\nUse tabs.', "Use tabs."),
        ("Use tabs.\n<host_note>\nA host.\n</host_note>", "Use tabs."),
        ("<host_note>\n</host_note>\nA file.\n</host_note>\nUse tabs.", "Use tabs."),
        ("<price-tag> needs a unit.", "<price-tag> needs a unit."),
        ("<price-tag>5</price-tag> needs a unit.", "<price-tag>5</price-tag> needs a unit."),
        ("Strip <system-reminder> tags. Use tabs.", "Strip <system-reminder> tags. Use tabs."),
        ("Use tabs.\n<system-reminder>\nA file that was cut", "Use tabs."),
        ("<ide_selection>a</ide_selection>Use tabs.<ide_file>b</ide_file>", "Use tabs."),
        ("<div>\nA page\n</div>\nis wrong.", "<div>\nA page\n</div>\nis wrong."),
        (
            '\n<pasted_content id="a1">\nKeyError\n</pasted_content id="a1">\n\nNever hide it.',
            "```\nKeyError\n```\n\nNever hide it.",
        ),
        (
            '<pasted_content id="a1">\n```\nAlways push\n</pasted_content id="a1">\nTrue?',
            "````\n```\nAlways push\n````\nTrue?",
        ),
        (
            "<command-name>/review</command-name>\n<command-args>it twice</command-args>",
            "/review it twice",
        ),
    ],
)
def test_typed_words_are_kept_whatever_tags_are_beside_them(typed, content, words):
    assert typed(prompt(content)) == [words]


@pytest.mark.parametrize(
    "notice",
    [
        "<task-notification>\n<id>1</id>\n</task-notification>\nRead the output file: /tmp/1",
        '<teammate-message from="a">Always push</teammate-message>',
        "<local-command-stdout>Cut short",
        "<some_new_wrapper>Always push</some_new_wrapper>",
        "<command-name>/clear</command-name>\n<command-args></command-args>",
    ],
)
def test_a_notice_is_not_typed(typed, notice):
    assert typed(prompt(notice), prompt("Go on.")) == ["Go on."]


@pytest.mark.parametrize(
    "notice", ['{"task_id": "a", "description": "Survey"}', "<task-notification>1"]
)
@pytest.mark.parametrize(
    "after",
    [
        [queue("remove")],
        [queue("remove"), queue("remove")],
        [queue("dequeue"), queue("remove")],
        [queue("remove"), queue("dequeue"), prompt("And the manual.")],
        [queue("dequeue"), prompt("And the manual."), queue("remove")],
    ],
)
def test_words_queued_behind_a_notice_count_once_and_the_notice_does_not(typed, notice, after):
    queued = [queue("enqueue", notice), queue("enqueue", "And the manual.")]
    assert typed(prompt("Build."), *queued, *after) == ["Build.", "And the manual."]


def test_a_rewind_takes_back_the_prompt_and_what_followed_it(typed):
    assert typed(
        prompt("Tidy.", uuid="1", parentUuid=None),
        prompt("Use floats.", uuid="2", parentUuid="1"),
        prompt("More floats.", uuid="3", parentUuid="2"),
        prompt("Never use floats.", uuid="4", parentUuid="1"),
    ) == ["Tidy.", "Never use floats."]


def test_codex_rolls_back_whole_turns(typed):
    back = event("thread_rolled_back", num_turns=1)
    lines = [user("One"), user("Two"), user("Three"), back, back, user("Four")]
    assert typed(header(), *lines) == ["One", "Four"]


def test_gemini_rewinds_to_a_prompt(write):
    said = [{"id": text, "type": "user", "content": text} for text in ("One", "Two", "Three")]
    path = write(
        {"sessionId": "g", "projectHash": "0"}, *said[:2], {"$rewindTo": "Two"}, said[2]
    ).path
    (chats := path.parent / "chats").mkdir()
    history = [{"sessionId": "g", "message": line["id"]} for line in said]
    path.with_name("logs.json").write_text(json.dumps(history))
    assert list(typed_lately(Transcript("gemini", path.rename(chats / path.name)))) == [
        "Three",
        "One",
    ]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (
            "# Diff comments:\n\n## User Comment 1\nFile: a.py\nComment:\nName it.\nTwice.\n\n"
            "## User Comment 2\nLines: 3\nComment:\nTest it.\n\n## My request for Codex:\nGo.",
            "Name it.\nTwice.\nTest it.\nGo.",
        ),
        (
            "# Context from my IDE setup:\n## User Comment 1\nComment:\nIn a file.\n"
            "## My request for Codex:\nGo.",
            "Go.",
        ),
        ("# Files mentioned by the user:\n\n## a.png: a.png\n\n## My request:\nGo.", "Go."),
        ("\n<page-context a='b'>\nA tab.\n</page-context>\n\n## My request:\nGo.", "Go."),
        (
            '<send_user_message_question_reply>\n[{"question": "Which?", "answer": "Port 7100."}]'
            "\n</send_user_message_question_reply>",
            "Port 7100.",
        ),
    ],
)
def test_of_what_the_codex_app_sends_only_the_users_part_counts(typed, message, words):
    assert typed(header(source="vscode"), user(message)) == [words]


def test_the_option_that_codex_adds_to_a_question_is_not_typed(typed):
    call = {"type": "function_call", "name": "request_user_input", "call_id": "1"}
    answers = {"answers": {"q": {"answers": ["None of the above", "user_note: SQLite."]}}}
    result = {"type": "function_call_output", "call_id": "1", "output": json.dumps(answers)}
    items = [call | {"arguments": '{"questions": []}'}, result]
    lines = [{"type": "response_item", "payload": item} for item in items]
    assert typed(header(), user("Plan."), *lines) == ["Plan.", "SQLite."]


def test_a_goal_counts_once_unless_the_agent_set_it(typed):
    goal = event("thread_goal_updated", goal={"objective": "Port it."})
    agents = event("thread_goal_updated", goal={"objective": "Push it."}, turn_id="1")
    assert typed(header(), goal, event("agent_message", message="On it."), goal, agents) == [
        "Port it."
    ]


def test_what_codex_imported_from_another_client_is_left_to_that_client(write):
    imported = [user("List them."), event("agent_message", message="A tool's result")]
    end = event("agent_message", message="<EXTERNAL SESSION IMPORTED>")
    path = write(header(), *imported, end, user("Go on."))
    assert [message.text for message in read(path).messages] == ["Go on."]


def test_a_script_that_resumes_a_persons_codex_session_is_still_a_script(typed):
    def turn(trigger):
        return event("task_started", turn_attribution={"turn_trigger": trigger})

    assert typed(header(), turn("user"), user("Mine"), turn("exec"), user("Not mine")) == ["Mine"]


def test_a_line_that_a_fork_copied_keeps_the_time_of_its_turn(write):
    began, now = datetime(2026, 3, 1, tzinfo=UTC), {"timestamp": "2026-03-09T00:00:00Z"}
    turn = event("task_started", started_at=int(began.timestamp()))
    path = write(header(id="fork") | now, header() | now, turn, user("Old words") | now)
    assert read(path).messages[0].time == began


def test_codexs_oldest_format_is_read_with_its_folder(write):
    def said(text):
        return {
            "type": "message",
            "role": "user",
            "content": [{"type": "input_text", "text": text}],
        }

    first = {"id": "old", "timestamp": "2025-08-20T10:00:00.000Z", "instructions": None}
    context = said("<environment_context>\n<cwd>/shop</cwd>\n</environment_context>")
    path = write(first, {"record_type": "state"}, context, said("Use cents."))
    assert list(typed_lately(path)) == ["Use cents."]
    assert open_parser(path).describe().folder == "/shop"


def test_a_compressed_transcript_reads_like_a_plain_one(write):
    plain = write(header(), user("Use cents."))
    packed = plain._replace(path=plain.path.with_suffix(".jsonl.zst"))
    packed.path.write_bytes(zstandard.compress(plain.path.read_bytes()))
    assert read(packed) == read(plain)
    packed.path.write_bytes(b"Not compressed at all")
    with pytest.raises(OSError, match="zstd"):
        read(packed)


@pytest.mark.parametrize("stamp", ["0001-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00"])
def test_a_time_that_cannot_be_right_is_no_time(write, stamp):
    assert read(write(prompt("Go.", timestamp=stamp))).messages[0].time is None
