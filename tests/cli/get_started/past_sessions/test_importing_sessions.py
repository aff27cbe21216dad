"""`journal import --sessions`: what it records, adds on a second run, and withdraws."""

from datetime import UTC, datetime, timedelta

import pytest

import journal
from server.hooks.input import Edit, digest
from server.importing.sessions import command
from server.refusal import Failure
from tests.support.conversations import ScriptedModel, hook_in_process
from tests.support.inline import contents, holding
from tests.support.past import MARCH, TERMINALS, ClaudeCode, Codex, Copilot, Gemini, VSCode, diff
from tests.support.session import Session

NEW = "retry_the_job(attempts)\nreport_the_result(job)\n"
MORE = "log_the_failure(job)\nalert_the_owner(job)\n"
ONE, TWO = digest("one"), digest("two")


def hook_an_edit(store, repo, session, name, before, after):
    repo.write({name: after})
    edit = Edit(str(repo.folder / name), ("\n".join(diff(before, after)[1:]),))
    Session(store, session, repo.folder).hook("tool", edits=(edit,))


def files_of(run, session):
    work = run("why", session, "--json").json["work"]
    return {file["path"]: file["lines"] for file in work["files"]} if work else {}


@pytest.mark.parametrize("any_client", TERMINALS, indirect=True)
def test_a_past_session_has_its_dates_subagents_and_lines(any_client, repo, import_, run, writers):
    session = any_client().typed("Make it retry")
    session.edit("worker.py", (repo.folder / "worker.py").read_text() + NEW)
    session.edit("alerts.py", MORE, subagent="helper")
    repo.commit()
    assert import_()["added"] == {"sessions": 1, "edits": 2}
    assert writers("worker.py") == {6: ONE, 7: ONE}
    assert writers("alerts.py") == {1: ONE, 2: ONE}
    story = run("why", "one", "--json").json
    assert story["began"] == "2026-03-02T09:00:01.000000Z"
    assert story["last_active"] == f"{session.now:%Y-%m-%dT%H:%M:%S}.000000Z"
    assert story["subagents"] == 1
    assert [step["subagent"] for step in story["steps"]] == [None, digest("one\0helper")]
    assert {step["ts"][:10] for step in story["steps"]} == {"2026-03-02"}


@pytest.mark.parametrize("any_client", [*TERMINALS, VSCode], indirect=True)
def test_an_edit_that_failed_or_was_refused_wrote_nothing(any_client, repo, import_, writers):
    any_client().typed("Try it").edit("refused.py", NEW, fails=True).edit("made.py", MORE)
    repo.commit({"refused.py": NEW})
    assert import_()["added"]["edits"] == 1
    assert writers("refused.py") == {}
    assert writers("made.py") == {1: ONE, 2: ONE}


def test_no_prompt_code_or_secret_file_is_stored(any_client, import_, run, store):
    session = any_client().typed("Make the walrus retry").edit("new.py", NEW)
    session.edit(".env", MORE).edit("local/notes.py", MORE).edit(".git/hooks/pre-push", MORE)
    session.edit("../outside.py", MORE).edit("settings.py", 'password = "correct horse"\n')
    import_()
    assert files_of(run, ONE) == {".env": None, "new.py": 2, "settings.py": 0}
    assert holding(store, "new.py")
    for text in ("walrus", "retry_the_job", "notes.py", "outside.py"):
        assert holding(store, text) == []


def test_nothing_is_claimed_of_what_it_was_shown(past, import_, run):
    past().edit("new.py", NEW)
    id_ = import_()["import_id"]
    [listed] = run("sessions", "--json").json
    assert listed["import_id"] == id_
    assert listed["items_shown"] is None
    assert "imported" in run("sessions").out
    told = run("blame", "new.py").out + run("why", ONE).out
    assert "what it was shown is not known" in told
    assert "shown nothing" not in told
    assert "saved no learning" not in told


@pytest.mark.parametrize("later", ["hooked", "imported first"])
def test_it_takes_no_line_from_a_later_writer(past, store, agent, repo, import_, run, later):
    agent.search("so that the store exists")
    if later == "hooked":
        hook_an_edit(store, repo, "two", "new.py", "", NEW)
    else:
        past("two", start=MARCH + timedelta(days=9)).edit("new.py", NEW)
        import_()
    (repo.folder / "new.py").unlink()
    past("one").edit("new.py", NEW)
    import_()
    lines = run("blame", "new.py", "--json").json["lines"]
    assert [(line["sessions"], line["earlier_sessions"]) for line in lines] == [([TWO], [ONE])] * 2
    assert [row["session"] for row in run("sessions", "--json").json] == [TWO, ONE]


def test_it_takes_no_line_from_a_turn_that_is_under_way(past, store, agent, repo, import_, writers):
    agent.search("so that the store exists")
    past("one").edit("new.py", NEW)
    (repo.folder / "new.py").unlink()
    hook_in_process(store, "prompt", "two", repo.folder)
    import_()
    repo.write({"new.py": NEW})
    shell = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    hook_in_process(store, "tool", "two", repo.folder, **shell)
    hook_in_process(store, "stop", "two", repo.folder)
    assert writers("new.py") == {1: TWO, 2: TWO}


@pytest.mark.parametrize("any_client", [*TERMINALS, VSCode], indirect=True)
def test_a_second_run_adds_only_what_is_new(any_client, import_, run, store):
    session = any_client().typed("Make it retry").edit("new.py", NEW)
    import_()
    log = contents(store / "log")
    again = import_()
    assert again["already_here"] == {"sessions": 1, "edits": 1}
    assert again["import_id"] is None
    assert contents(store / "log") == log
    session.typed("And alert").edit("new.py", NEW + MORE)
    assert import_()["added"] == {"sessions": 0, "edits": 1}
    [listed] = run("sessions", "--json").json
    assert listed["last_active"].startswith(f"{session.now:%Y-%m-%dT%H:%M:%S}")
    assert files_of(run, ONE) == {"new.py": 4}


@pytest.mark.parametrize("any_client", TERMINALS, indirect=True)
def test_a_hooked_session_gains_only_the_edits_that_hooks_missed(
    any_client, store, agent, repo, import_, run, writers
):
    agent.search("so that the store exists")
    session = any_client().typed("Make it retry").edit("new.py", NEW).edit("new.py", NEW + MORE)
    hook_an_edit(store, repo, "one", "new.py", NEW, NEW + MORE)
    assert import_()["added"] == {"sessions": 0, "edits": 1}
    assert import_()["added"] == {"sessions": 0, "edits": 0}
    [listed] = run("sessions", "--json").json
    assert (listed["import_id"], listed["items_shown"]) == (None, 0)
    assert files_of(run, session.session) == {"new.py": 4}
    assert writers("new.py") == dict.fromkeys((1, 2, 3, 4), ONE)


def test_a_subagents_change_within_a_line_is_known_as_hooked_by_its_time(
    past, store, agent, repo, import_
):
    agent.search("so that the store exists")
    session = past(start=datetime.now(UTC) - timedelta(seconds=10))
    session.report("call", str(repo.folder / "new.py"), "attempts", "max_attempts", False, "helper")
    assert import_("--dry-run")["added"]["edits"] == 1
    hook_an_edit(store, repo, "one", "new.py", NEW, NEW.replace("attempts", "max_attempts"))
    assert import_()["added"]["edits"] == 0


def test_a_missed_edit_counts_where_it_was_made_and_not_where_it_was_imported(
    past, store, new_agent, repo, import_, run
):
    agent = new_agent(clock=lambda: MARCH + timedelta(hours=1))
    lesson = agent.remember("Give every worker fifty attempts", workspace_path=repo.path)
    session = past().edit("before.py", NEW)
    Session(store, "one", repo.folder).start()
    session.now = datetime.now(UTC) - timedelta(seconds=2)
    session.edit("after.py", MORE)
    import_()
    assert [file["path"] for file in run("impact", lesson, "--json").json["files"]] == ["after.py"]
    steps = run("why", ONE, "--json").json["steps"]
    assert [step["kind"] for step in steps] == ["edited", "briefing", "edited"]


def test_a_forks_copy_of_an_edit_stays_its_parents(past, home, import_, run):
    parent = past("one").edit("new.py", NEW)
    fork = past("two", start=MARCH + timedelta(hours=1), typed="Go another way")
    with fork.path.open("a") as file:
        file.write(parent.path.read_text().replace('"one"', '"two"'))
    fork.edit("other.py", MORE)
    parent.typed("And go on here")
    import_()
    assert files_of(run, ONE) == {"new.py": 2}
    assert files_of(run, TWO) == {"other.py": 2}


def test_one_command_withdraws_an_import_and_another_can_bring_it_again(
    past, store, agent, repo, import_, run, writers
):
    past("one").edit("new.py", NEW)
    repo.commit()
    told = run("import", "--sessions", "--yes").out
    Session(store, "one", repo.folder).hook("tool", learnings=(agent.remember("A later note"),))
    past("two", start=MARCH + timedelta(hours=1)).edit("other.py", MORE)
    import_()
    undo = told.partition("To withdraw them: journal ")[2].split()
    assert "Withdrew 1 session and 1 edit" in run(*undo).out
    assert writers("new.py") == {}
    assert writers("other.py") == {1: TWO, 2: TWO}
    listed = {row["session"]: row["began"][:10] for row in run("sessions", "--json").json}
    assert listed == {ONE: f"{datetime.now(UTC):%Y-%m-%d}", TWO: "2026-03-02"}
    assert "withdrawn already" in run(*undo, code=1).err
    import_()
    assert writers("new.py") == {1: ONE, 2: ONE}


def test_an_import_that_is_stopped_has_said_how_to_withdraw_it(past, run, monkeypatch):
    past().edit("new.py", NEW).edit("other.py", MORE)
    monkeypatch.setattr(command, "ROWS_AT_ONCE", 2)
    write = command.write

    def stop(count):
        raise Failure("Stopped.")

    monkeypatch.setattr(command, "write", lambda *given: write(*given[:-1], stop))
    told = run("import", "--sessions", "--yes", code=1).err
    undo = told.partition("what it has written: journal ")[2].split()[:4]
    assert "Withdrew 1 session and 1 edit" in run(*undo).out


def test_an_agent_cannot_withdraw_one(past, import_, run, monkeypatch):
    past()
    id_ = import_()["import_id"]
    monkeypatch.setenv("CODEX_THREAD_ID", "any")
    assert "is for the user" in run("import", "--sessions", "--undo", id_, code=1).err


def test_it_lists_the_folders_and_asks(past, repo, run, store, monkeypatch):
    past().edit("new.py", NEW)
    unasked = run("import", "--sessions", code=1)
    assert f"{repo.path} (1 session)" in unasked.out
    assert "--yes" in unasked.err
    assert "Nothing was changed" in run("import", "--sessions", "--dry-run").out
    monkeypatch.setattr("cli.common.consent.can_ask", lambda: True)
    run("import", "--sessions", stdin="n\n", code=1)
    assert not store.exists()
    run("import", "--sessions", stdin="y\n")
    assert len(run("sessions", "--json").json) == 1


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--sessions", "."],
        ["--sessions", "--json"],
        [".", "--undo", "3f2a"],
        ["--sessions", "--global"],
    ],
)
def test_options_that_do_not_go_together_are_refused(repo, run, words):
    assert "--" in run("import", *words, code=2).err


def test_outside_a_checkout_it_says_so(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "not in a git checkout" in run("import", "--sessions", "--yes", code=1).err


@pytest.mark.parametrize("any_client", [ClaudeCode, Codex, Gemini, Copilot], indirect=True)
def test_torn_and_unknown_lines_are_passed_over_and_counted(any_client, import_):
    session = any_client().typed("Make it retry").edit("new.py", NEW)
    with session.path.open("ab") as file:
        file.write(b'{"type": "us\n\xff\xfe\n[1]\n{"novel": true}\n')
    session.edit("other.py", MORE)
    report = import_()
    assert report["lines_passed_over"] == 4
    assert report["added"]["edits"] == 2


def test_a_transcript_that_cannot_be_read_is_named_and_the_rest_is_imported(past, run):
    session = past().edit("new.py", NEW)
    (broken := session.path.with_suffix("") / "subagents/agent-broken.jsonl").mkdir(parents=True)
    report = run("import", "--sessions", "--yes", "--json", code=1).json
    assert [skipped["where"] for skipped in report["skipped"]] == [str(broken)]
    assert report["added"]["edits"] == 1


def test_others_get_the_lock_between_its_batches_and_a_rival_import_doubles_nothing(
    past, agent, store, import_, run, monkeypatch
):
    session = past()
    for number in range(4):
        session.edit(f"file_{number}.py", NEW)
    monkeypatch.setattr(command, "ROWS_AT_ONCE", 2)
    write, between = command.write, []

    def meanwhile(count):
        if not between:
            between.append(agent.remember("Written during the import"))
            import_()

    def write_with_company(*given):
        write(*given[:-1], meanwhile)

    monkeypatch.setattr(command, "write", write_with_company)
    import_()
    tools = [event.head.tool for event in journal.read(store)]
    assert 0 < tools.index("remember") < len(tools) - 1
    assert files_of(run, ONE) == {f"file_{number}.py": 2 for number in range(4)}


def test_a_rules_quote_leads_to_its_session(past, tmp_path, import_, run):
    past(typed="Always run the linter before you finish")
    model = ScriptedModel(tmp_path / "model")
    rule = {"learning": "Run the linter before finishing.", "quotes": ["run the linter"]}
    model.will_answer(rule | {"rule": True})
    [saved] = run("learn", "--yes", "--json", "--with", model.command).json["saved"]
    assert f"session {ONE[:8]}" in run("show", saved["learning_id"]).out
    assert "journal import --sessions" in run("why", ONE[:8], code=1).err
    import_()
    assert rule["learning"] in run("why", ONE[:8]).out
