"""The file decides the project, and a hook follows the session from one checkout to another."""

import json

import pytest

import journal
from server.hooks.input import digest
from tests.support.repository import Repository

POOL = "Prepared statements break behind the bouncer, so keep them switched off"
PIN = "Run the migrations before any deploy of the API"
NEW = "retry_the_job(attempts)\nreport_the_result(job)\n"


@pytest.fixture
def api(tmp_path, agent, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        repo = Repository(tmp_path / "code/api", {"db/pool.py": "size = 4\n"})
    agent.remember(POOL, workspace_path=repo.path, files=["db/pool.py"])
    return repo


@pytest.fixture
def web(tmp_path):
    return Repository(tmp_path / "code/web", {"index.js": "start()\n"})


@pytest.fixture
def hook(answer):
    def said(event, cwd, *flags, **payload):
        output = answer(event, {"session_id": "s", "cwd": str(cwd), **payload}, *flags)
        return json.dumps(output, ensure_ascii=False) if output else ""

    return said


def reading(path):
    return {"tool_name": "Read", "tool_input": {"file_path": str(path)}}


def running(command, **more):
    return {"tool_name": "Bash", "tool_input": {"command": command, **more}, "tool_response": {}}


def writing(path, text):
    path.write_text(text)
    result = {"type": "create", "content": text}
    return {"tool_name": "Write", "tool_input": {"file_path": str(path)}, "tool_response": result}


@pytest.mark.parametrize("stands_in", ["code", "code/web", "scratch"])
def test_a_read_in_another_checkout_brings_its_notes_and_pins_once(
    api, web, tmp_path, hook, run, stands_in
):
    run("learnings", "--workspace", api.path, "add", PIN, "--pin")
    (cwd := tmp_path / stands_in).mkdir(exist_ok=True)
    assert PIN not in hook("session-start", cwd)
    said = hook("tool", cwd, **reading(api.folder / "db/pool.py"))
    assert POOL in said
    assert PIN in said
    assert "For work in" in said
    assert hook("tool", cwd, **reading(api.folder / "db/pool.py")) == ""


def test_a_prompt_is_matched_in_the_checkouts_that_the_session_has_been_to(api, hook, agent):
    lesson = "The invoice exporter rounds halves to even, as the auditors asked"
    agent.remember(lesson, workspace_path=api.path)
    above, prompt = api.folder.parent, "Why does the invoice exporter round halves to even?"
    hook("tool", above, **reading(api.folder / "db/pool.py"))
    assert lesson in hook("prompt", above, prompt=prompt)


def test_a_submodules_file_brings_the_submodules_notes(api, web, hook, agent):
    web.git("-c", "protocol.file.allow=always", "submodule", "add", api.path, "vendor/api")
    assert POOL in hook("tool", web.path, **reading(web.folder / "vendor/api/db/pool.py"))


def test_a_scratch_folder_is_not_the_project(api, tmp_path, hook, run, monkeypatch):
    run("learnings", "--workspace", api.path, "add", PIN, "--pin")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", api.path)
    (scratch := tmp_path / "scratch").mkdir()
    said = hook("subagent-start", scratch, agent_id="a")
    assert PIN in said
    assert "For work in" not in said


@pytest.mark.parametrize("cwd", ["code/web", ".cursor"])
def test_cursor_is_briefed_on_each_root(api, web, tmp_path, hook, run, cwd):
    run("learnings", "--workspace", api.path, "add", PIN, "--pin")
    (tmp_path / cwd).mkdir(exist_ok=True)
    assert PIN in hook("session-start", tmp_path / cwd, workspace_roots=[web.path, api.path])


@pytest.mark.parametrize(
    ("cwd", "call"),
    [
        (".", running("cd db && cat pool.py")),
        ("db", running("cd db && cat pool.py")),
        ("..", running("cd api/db; head -5 pool.py")),
        (".", running("cat pool.py", dir_path="db")),
    ],
)
def test_a_command_reads_in_the_folder_where_it_ran(api, hook, cwd, call):
    assert POOL in hook("tool", (api.folder / cwd).resolve(), **call)


def test_codexs_workdir_comes_from_its_transcript(api, hook, tmp_path):
    def line(id_, folder):
        arguments = json.dumps({"cmd": "cat pool.py", "workdir": folder})
        return json.dumps({"payload": {"call_id": id_, "arguments": arguments}}) + "\n"

    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(line("call_1", f"{api.path}/db") + line("call_12", "/") + '{"torn')
    payload = running("cat pool.py") | {"transcript_path": str(transcript), "tool_use_id": "call_1"}
    assert POOL in hook("tool", api.path, "--client", "codex", **payload)


def test_an_edit_and_a_command_are_recorded_in_their_own_checkout(api, hook, run, monkeypatch):
    above = api.folder.parent
    hook("prompt", above, prompt="Go")
    hook("tool", above, **writing(api.folder / "edited.py", NEW))
    api.write({"made.py": NEW.replace("job", "task")})
    hook("tool", above, **running("make -C api"))
    hook("stop", above)
    monkeypatch.chdir(api.folder)
    lines = [run("blame", name, "--json").json["lines"][0] for name in ("edited.py", "made.py")]
    found = [(each["sessions"], each["uncertain"]) for each in lines]
    assert found == [([digest("s")], False), ([digest("s")], True)]
    assert digest("s")[:8] in run("sessions", "--workspace", api.path).out


def test_a_checkout_that_was_only_read_keeps_its_changes(api, web, hook, run, monkeypatch):
    hook("prompt", web.path, prompt="Go")
    hook("tool", web.path, **running("cat ../api/db/pool.py"))
    api.write({"theirs.py": NEW})
    hook("tool", web.path, **running("make"))
    hook("stop", web.path)
    monkeypatch.chdir(api.folder)
    assert "no session or closed ticket wrote it" in run("blame", "theirs.py", code=1).err


def test_a_worktree_made_during_the_task_is_the_same_project(api, hook, run, agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", api.path)
    hook("prompt", api.path, prompt="Go")
    ticket = agent.start("Retry jobs", api.path)
    reply = [{"type": "text", "text": ticket}]
    hook("tool", api.path, tool_name="mcp__journal__set_reasoning_budget", tool_response=reply)
    api.git("worktree", "add", "--quiet", tree := api.folder / ".claude/worktrees/w")
    assert POOL in hook("tool", api.path, **reading(tree / "db/pool.py"))

    hook("tool", api.path, **writing(tree / "retry.py", NEW))
    api.git("-C", tree, "add", "retry.py")
    api.git("-C", tree, "commit", "--quiet", "--message", "Retry")
    hook("tool", api.path, **running("cd .claude/worktrees/w && git commit"))
    hook("stop", api.path)
    monkeypatch.chdir(tree)
    story = run("why", "--commit", "HEAD").out
    assert digest("s")[:8] in story
    assert ticket[:8] in story

    lesson = "Retries must be idempotent"
    agent.remember(lesson, workspace_path=api.path, files=[str(tree / "retry.py")])
    assert lesson in hook("tool", api.path, session_id="next", **reading(api.folder / "retry.py"))


@pytest.mark.parametrize("how", ["variable", "config"])
def test_hooks_that_are_off_say_and_record_nothing(api, web, hook, store, monkeypatch, how):
    hook("prompt", api.path, prompt="Go")
    before = len(list(journal.read(store)))
    if how == "variable":
        monkeypatch.setenv("REASONING_HOOKS", "off")
    else:
        api.git("config", "journal.hooks", "false")
    for cwd in (api.path, web.path):
        assert hook("tool", cwd, **reading(api.folder / "db/pool.py")) == ""
        assert hook("tool", cwd, **writing(api.folder / "private.py", NEW)) == ""
        assert hook("tool", cwd, **running(f"make -C {api.path}")) == ""
        assert hook("stop", cwd) == ""
    monkeypatch.delenv("REASONING_HOOKS", raising=False)
    api.git("config", "journal.hooks", "true")
    hook("prompt", api.path, prompt="Go on")
    assert len(list(journal.read(store))) == before


def test_the_stop_reminder_waits_for_a_background_task(api, hook, agent):
    ticket = agent.start("Retry jobs", api.path)
    assert hook("stop", api.path, background_tasks=[{"status": "running"}]) == ""
    assert ticket in hook("stop", api.path, background_tasks=[{"status": "completed"}])


@pytest.mark.parametrize("withdrawn", ["before the fork", "after it"])
def test_a_fork_holds_what_its_parent_was_shown(api, hook, run, tmp_path, withdrawn):
    read = reading(api.folder / "db/pool.py")
    shown = hook("tool", api.path, **read)
    [learning] = run("learnings", "--workspace", api.path, "--json").json
    forget = ("learnings", "--workspace", api.path, "forget", learning["learning_id"])
    if withdrawn == "before the fork":
        run(*forget)
    transcript = tmp_path / "fork.jsonl"
    fork = {"session_id": "fork", "transcript_path": str(transcript)}
    hook("session-start", api.path, source="fork", **fork)
    hook("prompt", api.path, prompt="Go on", **fork)
    transcript.write_text(shown + "\n")
    if withdrawn == "after it":
        assert hook("tool", api.path, **read, **fork) == ""
        run(*forget)
    assert "Withdrawn" in hook("tool", api.path, **running("ls"), **fork)
    assert hook("tool", api.path, **read, **fork) == ""
