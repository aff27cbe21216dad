"""A session records its work, from the payloads that clients send."""

import difflib
import os
import time

import pytest

from server.hooks.input import digest
from tests.support.inline import holding, run_inline
from tests.support.repository import Repository

OLD = "import queue\n\n\ndef drain():\n    return queue.get()\n"
NEW = "retry_the_job(attempts)\nreport_the_result(job)\n"
THEIRS = "typed_by_the_owner()\n"
ONE, TWO = digest("one"), digest("two")


class Client:
    """Sends what Claude Code does."""

    def __init__(self, answer, repo, session, **who):
        self.answer, self.repo = answer, repo
        self.who = {"session_id": session, "cwd": repo.path, **who}

    def hook(self, event, *flags, **payload):
        return self.answer(event, self.who | payload, *flags)

    def tool(self, name, arguments, response, *flags):
        return self.hook(
            "tool", *flags, tool_name=name, tool_input=arguments, tool_response=response
        )

    def diff(self, name, text):
        """Writes the file, and returns the lines of its patch."""
        file = self.repo.folder / name
        before = file.read_text().splitlines() if file.exists() else []
        self.repo.write({name: text})
        return list(difflib.unified_diff(before, text.splitlines(), lineterm=""))

    def edit(self, name, text):
        patch = {"structuredPatch": [{"lines": self.diff(name, text)[3:]}]}
        self.tool("Edit", {"file_path": str(self.repo.folder / name)}, patch)

    def shell(self, files=None):
        self.repo.write(files or {})
        self.tool("Bash", {"command": "make"}, {"stdout": ""})

    def open(self, agent):
        ticket = agent.start("A task", self.repo.path)
        self.tool("mcp__journal__set_reasoning_budget", {}, [{"type": "text", "text": ticket}])
        return ticket


@pytest.fixture
def repo(tmp_path, monkeypatch, agent):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        repo = Repository(tmp_path / "shop", {"worker.py": OLD, ".gitignore": "local.json\n"})
    monkeypatch.chdir(repo.folder)
    monkeypatch.setenv("REASONING_HOOK_SECONDS", "60")
    agent.search("so that the store exists")
    return repo


@pytest.fixture
def one(answer, repo):
    client = Client(answer, repo, "one")
    client.hook("prompt", prompt="Make it retry")
    return client


@pytest.fixture
def run(store):
    return lambda *words, **options: run_inline(*words, store=store, **options)


@pytest.fixture
def writers(run):
    """For each line that has any: its sessions, with `~` after an uncertain one."""

    def of(path):
        lines = run("blame", path, "--json").json["lines"]
        return {
            each["number"]: " ".join(each["sessions"]) + "~" * each["uncertain"]
            for each in lines
            if each["sessions"]
        }

    return of


def files_of(run, id_):
    return [each["path"] for each in run("why", id_, "--json").json["work"]["files"]]


def later(repo, files):
    """The owner writes these, a while after the agent's last call."""
    repo.write(files)
    for name in files:
        os.utime(repo.folder / name, (time.time() + 5,) * 2)


def by_claude_code(client):
    client.edit("worker.py", OLD + NEW)


def by_gemini(client):
    display = {
        "fileDiff": "Index: worker.py\n===\n" + "\n".join(client.diff("worker.py", OLD + NEW))
    }
    client.tool(
        "replace", {"file_path": "worker.py"}, {"returnDisplay": display}, "--client=gemini"
    )


def by_codex(client):
    lines = ["*** Begin Patch", "*** Update File: worker.py", "@@"]
    patch = "\n".join([*lines, *client.diff("worker.py", OLD + NEW)[3:], "*** End Patch"])
    done = "Success. Updated the following files:\nM worker.py\n"
    client.tool("apply_patch", {"command": patch}, done, "--client=codex")


def copilots(client, tool, **arguments):
    done = {"result_type": "success", "text_result_for_llm": "Done."}
    client.hook("tool", "--client=copilot", tool_name=tool, tool_input=arguments, tool_result=done)


def by_copilot(client):
    """Its text begins within a line that it leaves as it was."""
    client.repo.write({"worker.py": OLD + NEW})
    copilots(client, "Edit", path="worker.py", old_str="get()\n", new_str=f"get()\n{NEW}")


@pytest.mark.parametrize("edit", [by_claude_code, by_gemini, by_codex, by_copilot])
def test_an_edit_is_its_sessions_at_once_and_for_certain(one, writers, edit):
    edit(one)
    assert writers("worker.py") == {6: ONE, 7: ONE}


def test_a_new_file_is_recorded_from_its_content(one, repo, writers):
    repo.write({"new.py": NEW})
    one.tool("Write", {"file_path": "new.py"}, {"type": "create", "content": NEW})
    assert writers("new.py") == {1: ONE, 2: ONE}


def test_copilot_takes_a_new_file_and_the_whole_of_a_line_that_it_changed(one, repo, writers):
    repo.write({"new.py": NEW, "worker.py": OLD.replace("get", "pop").replace("\n", "\r\n")})
    copilots(one, "Write", path="new.py", file_text=NEW)
    copilots(one, "Edit", path="worker.py", old_str="get", new_str="pop")
    assert writers("new.py") == {1: ONE, 2: ONE}
    assert writers("worker.py") == {5: ONE}


def test_a_replacement_that_cannot_be_placed_falls_back_to_the_turn(one, repo, writers):
    repo.write({"worker.py": OLD.replace("drain", "queue")})
    copilots(one, "Edit", path="worker.py", old_str="drain", new_str="queue")
    one.hook("stop")
    assert writers("worker.py") == {4: f"{ONE}~"}


def test_a_patch_may_move_and_delete_files(one, repo, run):
    repo.write({"worker.py": None, "jobs.py": OLD, ".gitignore": None})
    patch = "*** Update File: worker.py\n*** Move to: jobs.py\n*** Delete File: .gitignore\n"
    applied = "Success. Updated the following files:"
    one.tool("apply_patch", {"command": patch}, applied, "--client", "codex")
    files = run("why", ONE, "--json").json["work"]["files"]
    assert [(each["path"], each["was"], each["deleted"]) for each in files] == [
        (".gitignore", None, True),
        ("jobs.py", "worker.py", False),
    ]


def test_indenting_a_line_does_not_take_it(one, writers):
    one.edit("worker.py", OLD.replace("    return", "        return") + NEW)
    assert writers("worker.py") == {6: ONE, 7: ONE}


def test_two_sessions_in_one_file_keep_their_own_lines(answer, one, repo, writers):
    two = Client(answer, repo, "two")
    two.hook("prompt")
    one.edit("worker.py", OLD + NEW)
    two.edit("worker.py", OLD + NEW + "log_the_failure(job)\n")
    for each in (one, two):
        each.shell()
        each.hook("stop")
    assert writers("worker.py") == {6: ONE, 7: ONE, 8: TWO}


def test_what_a_command_changed_is_uncertain_and_its_commit_is_recorded(one, repo, run, writers):
    commit = repo.commit({"worker.py": OLD + NEW})
    one.shell()
    one.hook("stop")
    assert writers("worker.py") == {6: f"{ONE}~", 7: f"{ONE}~"}
    assert run("why", ONE, "--json").json["work"]["commits"] == [commit]
    assert [e["session"] for e in run("why", "--commit", commit, "--json").json["sessions"]] == [
        ONE
    ]


def test_what_changes_between_turns_or_after_the_end_is_not_its_work(one, repo, writers):
    one.shell()
    one.hook("stop")
    repo.write({"worker.py": OLD + THEIRS})
    one.hook("prompt")
    one.shell({"worker.py": OLD + THEIRS + NEW})
    one.hook("stop")
    repo.write({"worker.py": OLD + THEIRS + NEW + "and_afterwards()\n"})
    one.hook("session-end")
    assert writers("worker.py") == {7: f"{ONE}~", 8: f"{ONE}~"}


def test_a_stash_that_the_session_pops_stays_the_persons(one, repo, writers):
    repo.write({"worker.py": OLD + THEIRS})
    repo.git("stash")
    one.hook("prompt")
    repo.git("stash", "pop")
    one.shell({"worker.py": OLD + THEIRS + NEW})
    one.hook("stop")
    assert writers("worker.py") == {7: f"{ONE}~", 8: f"{ONE}~"}


def test_a_turn_with_no_command_claims_only_its_edits(one, repo, run):
    one.edit("new.py", NEW)
    repo.write({"worker.py": OLD + THEIRS})
    one.hook("stop")
    assert files_of(run, ONE) == ["new.py"]


@pytest.mark.parametrize(
    ("session", "event"), [("one", "prompt"), ("one", "session-end"), ("two", "session-start")]
)
def test_a_turn_with_no_stop_is_recorded_up_to_its_last_call(
    answer, one, repo, run, session, event
):
    one.shell({"new.py": NEW})
    later(repo, {"worker.py": OLD + THEIRS})
    Client(answer, repo, session).hook(event)
    assert files_of(run, ONE) == ["new.py"]


def test_a_turn_that_another_sessions_start_recorded_goes_on(answer, one, repo, run):
    one.shell({"new.py": NEW})
    Client(answer, repo, "two").hook("session-start")
    one.shell({"more.py": THEIRS})
    one.hook("stop")
    files = run("why", ONE, "--json").json["work"]["files"]
    assert {each["path"]: each["lines"] for each in files} == {"new.py": 2, "more.py": 1}


def test_work_after_a_reminder_is_recorded_without_another_reminder(one, agent, run):
    one.open(agent)
    assert one.hook("stop")
    one.shell({"new.py": NEW})
    assert one.hook("stop", stop_hook_active=True) is None
    assert files_of(run, ONE) == ["new.py"]


def test_a_subagents_work_is_its_parents(answer, one, repo, run, writers):
    Client(answer, repo, "one", agent_id="helper").edit("worker.py", OLD + NEW)
    assert writers("worker.py") == {6: ONE, 7: ONE}
    assert [step["marks"] for step in run("why", ONE, "--json").json["steps"]] == [["subagent"]]


def test_an_edit_in_another_worktree_is_recorded(one, repo, writers):
    repo.git("worktree", "add", "--quiet", "trees/fix")
    one.edit("trees/fix/worker.py", OLD + NEW)
    assert writers("trees/fix/worker.py") == {6: ONE, 7: ONE}


@pytest.mark.parametrize(
    "response",
    [
        None,
        "Done",
        {"structuredPatch": 3},
        {"structuredPatch": [{"lines": [1]}]},
        {"structuredPatch": [{"lines": []}]},
        {"structuredPatch": [{"lines": ["no sign"]}]},
        {"structuredPatch": [{"lines": ["+other()"]}], "userModified": True},
        {"returnDisplay": {"fileDiff": "no hunk"}},
    ],
)
def test_an_edit_of_an_unknown_shape_falls_back_to_the_turn(one, repo, writers, response):
    repo.write({"worker.py": OLD + NEW})
    one.tool("Edit", {"file_path": "worker.py"}, response)
    one.hook("stop")
    assert writers("worker.py") == {6: f"{ONE}~", 7: f"{ONE}~"}


@pytest.mark.parametrize("path", ["worker\0.py", "\ud800.py"], ids=["null", "surrogate"])
def test_an_edit_of_an_impossible_path_falls_back_to_the_turn(one, repo, writers, path):
    repo.write({"worker.py": OLD + NEW})
    one.tool("Write", {"file_path": path}, {"type": "create", "content": NEW})
    one.hook("stop")
    assert writers("worker.py") == {6: f"{ONE}~", 7: f"{ONE}~"}


def test_a_client_with_no_prompt_hook_begins_its_turn_at_its_first_call(answer, repo, writers):
    client = Client(answer, repo, "one", hookEventName="PostToolUse")
    client.tool("read_file", {"filePath": "worker.py"}, "")
    client.shell({"worker.py": OLD + NEW})
    client.hook("stop")
    assert writers("worker.py") == {6: f"{ONE}~", 7: f"{ONE}~"}


def test_neither_code_nor_prompt_is_stored(one, store):
    one.edit("worker.py", OLD + NEW)
    one.hook("prompt", prompt="Make it retry")
    one.shell({"new.py": THEIRS})
    for text in ("retry_the_job", "Make it retry", "typed_by"):
        assert holding(store, text) == []


def test_secrets_and_ignored_files_leave_no_fingerprint(one, run):
    one.edit("local.json", NEW)
    one.edit(".env", NEW)
    one.edit("settings.py", 'password = "correct horse"\n')
    files = run("why", ONE, "--json").json["work"]["files"]
    assert {each["path"]: each["lines"] for each in files} == {".env": None, "settings.py": 0}


def test_a_turn_that_git_had_no_time_for_is_on_record_as_a_gap(one, run, monkeypatch):
    one.shell({"new.py": NEW})
    monkeypatch.setenv("REASONING_HOOK_SECONDS", "0")
    one.hook("stop")
    assert "Its changes are not on record." in run("why", ONE).out


@pytest.mark.parametrize("closes_in_the_turn", [True, False])
def test_a_tied_ticket_marks_what_only_a_command_changed(one, agent, repo, run, closes_in_the_turn):
    ticket = one.open(agent)
    one.edit("worker.py", OLD + NEW)
    one.shell({"made.py": NEW, "worker.py": OLD + NEW + THEIRS})
    if not closes_in_the_turn:
        one.hook("stop")
    agent.reflect(ticket, workspace_path=repo.path)
    one.hook("stop")
    one.hook("prompt")
    one.edit("made.py", NEW + THEIRS)
    files = run("why", ticket, "--json").json["work"]["files"]
    assert [each["path"] for each in files if each["uncertain"]] == ["made.py"]


def test_a_tied_ticket_that_is_closed_late_claims_only_its_sessions_work(one, agent, repo, run):
    ticket = one.open(agent)
    one.edit("worker.py", OLD + NEW)
    one.shell({"made.py": NEW})
    one.hook("session-end")
    repo.commit({"worker.py": OLD + NEW + THEIRS, "theirs.py": THEIRS})
    agent.reflect(ticket, outcome="abandoned", workspace_path=repo.path)
    work = run("why", ticket, "--json").json["work"]
    assert {each["path"]: each["lines"] for each in work["files"]} == {"worker.py": 2, "made.py": 2}
    assert work["commits"] == []


def test_a_tied_ticket_that_is_left_open_is_no_gap_in_the_record(one, agent, repo, run):
    lesson = agent.remember("Give every task fifty attempts", workspace_path=repo.path)
    one.open(agent)
    one.edit("worker.py", OLD + NEW)
    one.hook("session-end")
    repo.commit({"worker.py": OLD + NEW + THEIRS})
    assert run("blame", "worker.py", "--json").json["unrecorded"] == []
    told = run("impact", lesson).out
    assert "worker.py:6-7" in told
    assert "not on record" not in told


def test_a_ticket_closed_within_a_turn_has_what_its_commands_changed(one, agent, repo, run):
    ticket = one.open(agent)
    one.shell({"worker.py": OLD + NEW})
    agent.reflect(ticket, workspace_path=repo.path)
    one.hook("stop")
    found = run("blame", "worker.py", "--json").json
    assert [each["lines"] for each in found["tickets"]] == [{"worker.py": [6, 7]}]
    assert found["sessions"] == []


def test_blame_gives_what_the_run_saved_and_not_the_stop_reminder(one, agent, repo, run):
    ticket = one.open(agent)
    one.edit("worker.py", OLD + NEW)
    one.hook("stop")
    agent.reflect(ticket, "Jobs fail while the queue restarts", workspace_path=repo.path)
    (author,) = run("blame", "worker.py", "--json").json["tickets"]
    assert author["shown"] == []
    assert "Jobs fail while the queue restarts" in run("blame", "worker.py").out


def test_blame_lists_the_files_own_learning_before_the_briefing(one, agent, repo, run):
    for topic in ("Branding", "Pricing", "Hiring", "Wording"):
        agent.remember(f"{topic} needs a review", workspace_path=repo.path)
    agent.remember("The queue loses jobs", workspace_path=repo.path, files=["worker.py"])
    one.hook("session-start")
    one.tool("Read", {"file_path": str(repo.folder / "worker.py")}, {})
    one.edit("worker.py", OLD + NEW)
    printed = run("blame", "worker.py").out
    assert printed.index("The queue loses jobs") < printed.index("needs a review")


def test_impact_lists_the_lines_written_after_a_session_was_shown_a_lesson(one, agent, repo, run):
    one.edit("before.py", THEIRS)
    lesson = agent.remember("Give every worker fifty attempts", workspace_path=repo.path)
    one.hook("session-start")
    one.edit("worker.py", OLD + NEW)
    (held,) = run("impact", lesson, "--json").json["review"]["commits"]
    assert (held["path"], held["lines"], held["sessions"]) == ("worker.py", [6, 7], [ONE])
