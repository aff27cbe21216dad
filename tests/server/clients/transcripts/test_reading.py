"""In the fixtures, every text that the user did not type holds the word PLANTED."""

import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest

from server.clients.transcripts import lines, reading
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.reading import UnknownFormat, find_all
from server.learnings.sentences import holds

FIXTURES = Path(__file__).parents[4] / "fixtures/transcripts"
FIRST = "Don’t push to main"
TYPED = {
    "claude-code": [
        *(FIRST, "use make instead", "an older refusal", "and test it", "my own answer"),
        *("/ship keep commits small", "rename this", "in the middle of a turn"),
        "queued in an older release",
    ],
    "codex": [FIRST, "my own answer", "rename this", "sum this up", "in an older release"],
    "gemini": [
        *(FIRST, "my own answer", "use make instead", "in the middle of a turn"),
        *("/ship keep commits small", "explain @a.md"),
    ],
}
each_client = pytest.mark.parametrize("client", TYPED)


WRITTEN_BY = {}
"""The client of each path that a fixture was put at. Any other is Claude Code's."""


def read(path, start=0):
    return reading.read(Transcript(WRITTEN_BY.get(path, "claude-code"), path), start)


def typed_lately(path):
    return reading.typed_lately(Transcript(WRITTEN_BY.get(path, "claude-code"), path))


def put(client, path):
    WRITTEN_BY[path] = client
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(FIXTURES / f"{client}.jsonl", path))


def at_a_terminal(client, path):
    """Gemini CLI keeps what was typed at a terminal in a history of its own."""
    history = [{"sessionId": "gemini-session", "message": text} for text in TYPED["gemini"]]
    put(client, path).parent.with_name("logs.json").write_text(json.dumps(history))
    return path


def append(path, *content):
    with open(path, "ab") as file:
        for line in content:
            file.write(line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n")
    return path


def prompt(content):
    return {"type": "user", "uuid": "later", "message": {"content": content}}


def typed(path, start=0):
    return [each.text for each in read(path, start).messages if each.who == "user"]


def was_typed(path, quote):
    return any(holds(text, quote) for text in typed_lately(path))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "project/chats/session.jsonl"


@each_client
def test_only_what_the_user_typed_is_theirs(client, path):
    assert typed(put(client, path)) == TYPED[client]


@each_client
def test_an_answer_comes_once_and_without_reasoning(client, path):
    answers = [each.text for each in read(put(client, path)).messages if each.who == "agent"]
    assert answers == ["Understood."]


@each_client
def test_a_message_says_when_and_where(client, path):
    put(client, path).parent.with_name(".project_root").write_text("/srv/shop")
    message = read(path).messages[0]
    assert message.time == datetime(2026, 3, 2, 9, tzinfo=UTC)
    assert message.session == f"{client.removesuffix('-code')}-session"
    assert message.folder == "/srv/shop"


@each_client
def test_a_fork_repeats_the_ids(client, path):
    ids = [each.id for each in read(put(client, path)).messages]
    path.write_bytes(path.read_bytes().replace(b"-session", b"-fork"))
    assert [each.id for each in read(path).messages] == ids
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize(
    ("client", "old", "new"),
    [
        ("codex", b'"source":"cli"', b'"source":{"subagent":{"thread_spawn":{}}}'),
        ("gemini", b'"kind":"main"', b'"kind":"subagent"'),
        ("claude-code", b'"sessionId"', b'"isSidechain":true,"sessionId"'),
    ],
)
def test_a_subagents_transcript_has_no_messages(client, old, new, path):
    path.write_bytes(put(client, path).read_bytes().replace(old, new))
    assert read(path).messages == []


def test_geminis_input_history_tells_a_prompt_from_a_hooks_reason(path):
    def line(id_, sent, **more):
        return {"id": id_, "type": "user", "content": [{"text": sent}], **more}

    start = put("gemini", path).stat().st_size
    path.parent.with_name("logs.json").write_text(json.dumps([{"message": "go on"}]))
    again = line("b", "PLANTED", displayContent=[{"text": "go on"}])
    append(path, line("a", "go on"), again, line("c", "PLANTED"), line("d", "go on"))
    assert [each.id for each in read(path, start).messages] == ["a", "d"]


def test_at_geminis_terminal_even_the_first_prompt_must_be_in_the_history(path):
    history = [{"sessionId": "gemini-session", "message": "/ship keep commits small"}]
    put("gemini", path).parent.with_name("logs.json").write_text(json.dumps(history))
    assert typed(path) == TYPED["gemini"][1:-1]


def test_a_prompt_about_geminis_summaries_is_no_summary(path):
    asked = "What is <state_snapshot>?"
    start = put("gemini", path).stat().st_size
    path.parent.with_name("logs.json").write_text(json.dumps([{"message": asked}]))
    assert typed(append(path, {"id": "a", "type": "user", "content": asked}), start) == [asked]


def test_a_late_start_still_knows_the_session(path):
    later = {"type": "event_msg", "payload": {"type": "user_message", "message": "later"}}
    start = append(put("codex", path), *[{"filler": "x" * 400_000}] * 4).stat().st_size
    assert [each.session for each in read(append(path, later), start).messages] == ["codex-session"]


def test_a_late_start_is_no_start_of_gemini(path):
    start = append(put("gemini", path), *[{"filler": "x" * 400_000}] * 4).stat().st_size
    assert typed(append(path, {"id": "a", "type": "user", "content": "PLANTED"}), start) == []


def test_a_line_that_is_being_written_is_read_once_it_is_whole(path):
    line = json.dumps(prompt("later")).encode()
    assert typed(append(put("claude-code", path), line[:30])) == TYPED["claude-code"]
    assert typed(append(path, line[30:] + b"\n")) == [*TYPED["claude-code"], "later"]


@each_client
def test_torn_and_unknown_lines_are_passed_over(client, path):
    junk = b'{"type":"us\n[1]\n\xff\x00\n{"type":[],"payload":3}\n' + b"[" * 5000 + b"\n"
    path.write_bytes(put(client, path).read_bytes().replace(b"\n", b"\r\n" + junk))
    assert typed(path) == TYPED[client]


def test_half_a_character_does_not_lose_the_message(tmp_path):
    assert typed(append(tmp_path / "a", prompt("cut \ud83d"))) == ["cut ?"]


def test_a_giant_line_is_passed_over_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "LINE_BYTES", 100_000)
    path = append(tmp_path / "a", prompt("x" * 40_000_000), prompt("later"))
    tracemalloc.start()
    try:
        assert typed(path) == ["later"]
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("client", "old", "new"),
    [
        ("claude-code", b'"message"', b'"body"'),
        ("claude-code", b'"type":"user"', b'"type":"human"'),
        ("codex", b'essage","', b'essageV2","'),
        ("codex", b'"type"', b'"kind"'),
        ("codex", b'"type":"text"', b'"type":"words"'),
        ("gemini", b'"type":"user"', b'"type":"human"'),
        ("gemini", b"{", b"<"),
    ],
)
def test_a_changed_format_is_reported(client, old, new, path):
    changed = put(client, path).read_bytes().replace(old, new)
    path.write_bytes(changed.replace(b"user_message", b"unused"))
    with pytest.raises(UnknownFormat, match="upgrade"):
        read(path)


@pytest.mark.parametrize("content", [[], [{"type": "summary"}], [prompt("/exit")]])
def test_nothing_typed_is_no_error(content, tmp_path):
    assert read(append(tmp_path / "a", *content)).messages == []


@each_client
def test_a_quote_is_found_whatever_its_spacing_case_and_quotes(client, path):
    assert was_typed(at_a_terminal(client, path), " don't PUSH\nto  main")


@each_client
def test_what_was_typed_lately_comes_whole_and_newest_first(client, path):
    assert list(typed_lately(at_a_terminal(client, path))) == TYPED[client][::-1]


def test_what_was_typed_lately_keeps_its_lines_and_fences(tmp_path):
    text = "Is this right?\n\n```xml\n<price-tag>\n5\n</price-tag>\n```\nSay so."
    assert list(typed_lately(append(tmp_path / "a", prompt(text)))) == [text]


def test_only_a_transcripts_end_is_read_for_a_hook(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "LATELY_BYTES", 1000)
    path = append(tmp_path / "a", prompt("first"), prompt("x" * 2000), prompt("last"))
    assert list(typed_lately(path)) == ["last"]


@pytest.mark.parametrize(
    ("client", "old", "new"),
    [
        ("claude-code", b'"cwd"', b'"entrypoint":"sdk-cli","cwd"'),
        ("codex", b'"source":"cli"', b'"source":"exec","originator":"codex_exec"'),
        ("gemini", b"", b""),
    ],
)
def test_a_scripts_prompts_are_marked_and_were_not_typed(client, old, new, path):
    path.write_bytes(put(client, path).read_bytes().replace(old, new))
    assert [each.text for each in read(path).messages if each.scripted] == TYPED[client]
    assert list(typed_lately(path)) == []


@pytest.mark.parametrize(
    ("client", "old", "new"),
    [
        ("claude-code", b'"cwd"', b'"entrypoint":"sdk-ts","cwd"'),
        ("claude-code", b'"cwd"', b'"entrypoint":"claude-vscode","cwd"'),
        ("codex", b'"source":"cli"', b'"source":"exec","originator":"codex_sdk_ts"'),
        ("codex", b'"source":"cli"', b'"source":"vscode"'),
    ],
)
def test_a_host_apps_prompts_were_typed(client, old, new, path):
    path.write_bytes(put(client, path).read_bytes().replace(old, new))
    assert list(typed_lately(path)) == TYPED[client][::-1]


@each_client
@pytest.mark.parametrize("quote", ["always deploy on Fridays", "Understood", "", " "])
def test_words_that_the_user_did_not_type_are_no_quote(client, quote, path):
    assert not was_typed(at_a_terminal(client, path), quote)


@pytest.mark.parametrize("text", ['say "no"\n\tto C:\\new', "不要推送", "ÄPFEL\xa0und so\u2003on"])
def test_a_quote_is_found_however_json_spells_it(text, tmp_path):
    assert was_typed(append(tmp_path / "a", prompt(text)), text.swapcase())


def test_a_quote_is_found_whether_its_accents_are_composed_or_not():
    assert holds("Run the cafe\u0301 tests", "the caf\u00e9 tests")
    assert holds("Run the caf\u00e9 tests", "the cafe\u0301 tests")


def test_a_quote_is_found_after_a_large_image(tmp_path):
    parts = [{"type": "image", "data": "x" * 6_000_000}, {"type": "text", "text": "like this"}]
    assert was_typed(append(tmp_path / "a", prompt("first"), prompt(parts)), "like this")


def test_part_of_a_word_is_no_quote():
    assert not holds("Never push", "ever push")


def test_what_cannot_be_read_holds_no_quote(tmp_path):
    assert not was_typed(tmp_path / "missing", "a")
    assert not was_typed(tmp_path, "a")


def test_looking_for_a_quote_imports_nothing_slow(monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)  # Coverage loads hashlib itself.

    code = "import sys, server.clients.transcripts.reading; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"journal", "projections", "typer", "hashlib"} & set(loaded)
    assert all(name.startswith("server.clients") for name in loaded if name.startswith("server."))


@pytest.fixture(params=["at home", "moved"])
def machine(request, home, tmp_path, monkeypatch):
    claude, codex, gemini = home / ".claude", home / ".codex", home / ".gemini"
    if request.param == "moved":
        claude, codex, gemini = tmp_path / "a", tmp_path / "b", tmp_path / "c/.gemini"
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude))
        monkeypatch.setenv("CODEX_HOME", str(codex))
        monkeypatch.setenv("GEMINI_CLI_HOME", str(gemini.parent))
    paths = {
        "gemini": gemini / "tmp/shop/chats/session-2026-03-02T09-00-gemini-s.jsonl",
        "claude-code": claude / "projects/-srv-shop/claude-session.jsonl",
        "codex": codex / "sessions/2026/03/02/rollout-2026-03-02T09-00-00-codex-session.jsonl",
    }
    for age, (client, path) in enumerate(paths.items()):
        os.utime(put(client, path), (10**9 + age, 10**9 + age))
    (gemini / "tmp/shop/.project_root").write_text("/srv/shop")
    put("claude-code", claude / "projects/-srv-shop/claude-session/subagents/agent-1.jsonl")
    (claude / "projects/-srv-shop/a-folder.jsonl").mkdir()
    return paths


def test_transcripts_are_found_oldest_first_with_their_folders(machine):
    found = find_all()
    assert [(each.client, each.path) for each in found] == list(machine.items())
    assert {each.folder for each in found} == {"/srv/shop"}


def test_each_is_found_with_its_sessions_whole_id(machine):
    sessions = [each.session for each in find_all()]
    assert sessions == ["gemini-session", "claude-session", "codex-session"]
