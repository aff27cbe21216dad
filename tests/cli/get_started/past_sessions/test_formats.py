"""The other shapes in which clients have written an edit."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import zstandard

from server.hooks.input import digest
from tests.support.conversations import hook_in_process
from tests.support.past import MARCH, Codex, Cursor, Gemini, OlderCursor, OpenCode, VSCode

NEW = "retry_the_job(attempts)\nreport_the_result(job)\n"
MORE = "log_the_failure(job)\nalert_the_owner(job)\n"
FIRST, SECOND = "Make the walrus worker retry", "Now tell the otter when it fails"
PATCH = (
    "*** Begin Patch\n*** Add File: new.py\n+"
    + NEW.strip().replace("\n", "\n+")
    + "\n*** End Patch"
)
APPLIED = json.dumps({"output": "Success. Updated the following files:\nA new.py\n"})
ONE = digest("one")


@pytest.fixture
def files(import_, run):
    """What an import then gives a session."""

    def of(session="one"):
        import_()
        work = run("why", session, "--json").json["work"]
        return {file.pop("path"): file for file in work["files"]} if work else {}

    return of


@pytest.fixture
def codex(home, repo):
    return Codex(home, "one", repo.folder).typed("Make it retry")


@pytest.mark.parametrize(
    "call",
    [
        {"type": "custom_tool_call", "name": "apply_patch", "input": PATCH},
        {"type": "function_call", "arguments": json.dumps({"command": ["apply_patch", PATCH]})},
        {"type": "function_call", "arguments": json.dumps({"cmd": f"apply_patch <<X\n{PATCH}\nX"})},
    ],
)
@pytest.mark.parametrize("output", [APPLIED, "patch rejected by user"])
def test_an_older_codex_has_only_the_call_and_its_output(codex, files, call, output):
    codex.append(
        codex.line("response_item", **call, call_id="1"),
        codex.line("response_item", type=f"{call['type']}_output", call_id="1", output=output),
    )
    lines = {path: file["lines"] for path, file in files().items()}
    assert lines == ({"new.py": 2} if output == APPLIED else {})


def test_a_patch_with_both_a_call_and_an_event_counts_once(codex, repo, files):
    changes = {str(repo.folder / "new.py"): {"type": "add", "content": NEW}}
    codex.append(
        codex.line(
            "response_item", type="custom_tool_call", name="apply_patch", input=PATCH, call_id="1"
        ),
        codex.line("event_msg", type="patch_apply_end", call_id="1", success=True, changes=changes),
        codex.line("response_item", type="custom_tool_call_output", call_id="1", output=APPLIED),
    )
    assert files()["new.py"]["lines"] == 2


def test_codex_moves_and_deletes_files_in_a_compressed_transcript(codex, repo, files):
    moved = {"type": "update", "unified_diff": "", "move_path": str(repo.folder / "jobs.py")}
    changes = {"worker.py": moved, "src/shop/tax.py": {"type": "delete"}}
    item = {"type": "FileChange", "id": "1", "changes": changes, "status": "completed"}
    codex.append(codex.line("event_msg", type="item_completed", item=item))
    codex.path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(codex.path.read_bytes()))
    codex.path.unlink()
    changed = files()
    assert changed["jobs.py"]["was"] == "worker.py"
    assert changed["src/shop/tax.py"]["deleted"]


def test_a_codex_fork_repeats_its_parents_edits_under_its_own_time(codex, home, repo, files):
    codex.edit("new.py", NEW)
    fork = Codex(home, "two", repo.folder, MARCH.replace(day=9))
    copied = map(json.loads, codex.path.read_text().splitlines())
    forked_at = fork.stamp()
    fork.append(*(line | {"timestamp": forked_at} for line in copied))
    fork.typed("Go another way").edit("other.py", NEW)
    assert list(files("two")) == ["other.py"]
    assert list(files("one")) == ["new.py"]


def test_an_opencode_fork_repeats_its_parents_edits_under_their_old_times(home, repo, files, run):
    fork = OpenCode(home, "two", repo.folder, MARCH + timedelta(hours=1))
    fork.now = MARCH + timedelta(seconds=1)
    for session in (fork, OpenCode(home, "one", repo.folder)):
        (repo.folder / "new.py").unlink(missing_ok=True)
        session.typed("Make it retry").edit("new.py", NEW)
    fork.now += timedelta(hours=2)
    fork.typed("Go another way").edit("other.py", MORE)
    assert list(files("one")) == ["new.py"]
    assert list(files("two")) == ["other.py"]
    assert run("why", "two", "--json").json["began"].startswith("2026-03-02T10:00")


@pytest.mark.parametrize("known", ["read", "written", "unknown"])
def test_of_a_file_that_opencode_wrote_over_only_the_new_lines_count(
    home, repo, import_, writers, known
):
    session, path = OpenCode(home, "one", repo.folder).typed("Go"), str(repo.folder / "new.py")
    if known == "read":
        rows = [f"{number}: {line}" for number, line in enumerate(NEW.splitlines(), 1)]
        session.call("read", "read", input={"filePath": path}, output="\n".join(rows))
    elif known == "written":
        session.edit("new.py", NEW)
    written = {"filePath": path, "content": NEW + MORE}
    session.call("over", "write", input=written, metadata={"exists": True})
    repo.commit({"new.py": NEW + MORE})
    import_()
    expected = {"read": [3, 4], "written": [1, 2, 3, 4], "unknown": []}
    assert list(writers("new.py")) == expected[known]


def test_vs_code_inserts_code_between_marks_for_what_stays(home, repo, files, writers):
    stays = "# ...existing code...\n"
    session = VSCode(home, "one", repo.folder).typed("Make it retry")
    session.call("1", str(repo.folder / "worker.py"), code=stays + NEW + stays)
    repo.commit({"worker.py": (repo.folder / "worker.py").read_text() + NEW})
    assert files()["worker.py"]["lines"] == 2
    assert writers("worker.py") == {6: ONE, 7: ONE}


@pytest.mark.parametrize("client", [Cursor, OlderCursor])
def test_cursor_has_a_turns_minute_or_no_time_and_its_lines_find_the_prompt(
    home, repo, client, import_, files, run
):
    session = client(home, "one", repo.folder).typed(FIRST).edit("new.py", NEW)
    import_()
    session.typed(SECOND).edit("new.py", NEW + MORE).typed("Thanks, that will do for today")
    session.edit("alerts.py", "page_the_night_shift(job)\n", subagent="helper")
    assert import_()["added"] == {"sessions": 0, "edits": 2}
    assert {path: file["lines"] for path, file in files().items()} == {"alerts.py": 1, "new.py": 4}
    [author] = run("blame", "new.py", "--json").json["sessions"]
    asked = [(turn["prompt"]["text"], turn["lines"]["new.py"]) for turn in author["asked"]]
    assert asked == [(FIRST, [1, 2]), (SECOND, [3, 4])]
    assert FIRST in run("blame", "new.py").out


@pytest.mark.parametrize(("client", "is_uncertain"), [(Cursor, True), (Codex, False)])
def test_an_edit_whose_result_is_not_on_record_is_uncertain(
    home, repo, client, is_uncertain, files, run
):
    client(home, "one", repo.folder).typed(FIRST).edit("new.py", NEW)
    assert files()["new.py"]["uncertain"] is is_uncertain
    lines = run("blame", "new.py", "--json").json["lines"]
    assert {line["uncertain"] for line in lines} == {is_uncertain}


def test_lines_that_hooks_only_saw_appear_become_certain_and_count_once(
    past, store, agent, repo, files
):
    agent.search("so that the store exists")
    session = past(start=datetime.now(UTC) - timedelta(seconds=5))
    hook_in_process(store, "prompt", "one", repo.folder)
    session.edit("new.py", NEW)
    repo.write({"new.py": NEW + "generated_by_the_shell()\n"})
    shell = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    hook_in_process(store, "tool", "one", repo.folder, **shell)
    hook_in_process(store, "stop", "one", repo.folder)
    changed = files()["new.py"]
    assert changed["lines"] == 3
    assert not changed["uncertain"]


def test_what_the_user_changed_before_accepting_it_is_not_the_sessions(past, home, repo, files):
    claude, gemini = past().edit("kept.py", NEW), Gemini(home, "two", repo.folder).typed("Go")
    claude.edit("changed.py", NEW)
    gemini.edit("changed_too.py", NEW)
    *earlier, last = claude.path.read_text().splitlines(keepends=True)
    modified = last.replace('"structuredPatch"', '"userModified": true, "structuredPatch"')
    claude.path.write_text("".join([*earlier, modified]))
    by_the_user = '"diffStat": {"user_added_lines": 1}, "fileDiff"'
    gemini.path.write_text(gemini.path.read_text().replace('"fileDiff"', by_the_user))
    gemini.edit("kept_too.py", NEW)
    assert list(files("one")) == ["kept.py"]
    assert list(files("two")) == ["kept_too.py"]


def test_a_subagents_edit_that_its_parents_transcript_repeats_counts_once(past, files, run):
    session = past().edit("new.py", NEW, subagent="helper")
    own = session.path.with_suffix("") / "subagents/agent-helper.jsonl"
    for line in map(json.loads, own.read_text().splitlines()):
        progress = {"type": "agent_progress", "agentId": "helper", "message": line}
        session.append({"type": "progress", "data": progress, "timestamp": session.stamp()})
    assert files()["new.py"]["lines"] == 2
    own.unlink()
    assert files()["new.py"]["lines"] == 2
    assert run("why", ONE, "--json").json["subagents"] == 1


@pytest.mark.parametrize("path", ["worker\0.py", "\ud800.py", ":(glob)*", "link/new.py", ""])
def test_an_impossible_path_or_time_spoils_no_other_edit(past, repo, tmp_path, files, path):
    (repo.folder / "link").symlink_to(repo.folder / "src")
    session = past()
    session.report("odd", f"{repo.path}/{path}", None, NEW, False, None)
    session.append({"type": "user", "timestamp": "0001-01-01T00:00:00Z", "message": [1]})
    session.append({"type": "progress", "timestamp": "2999-01-01T00:00:00Z", "data": 3})
    session.edit("new.py", NEW)
    assert files()["new.py"]["lines"] == 2
