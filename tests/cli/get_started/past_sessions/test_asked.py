"""What the user typed is shown from the transcript, masked, and kept nowhere."""

from datetime import UTC, datetime, timedelta

import pytest

from server.hooks.input import Edit, digest
from tests.support.hostile import ACTIVE, HOSTILE
from tests.support.inline import holding
from tests.support.repository import Repository
from tests.support.session import Session

NEW = "retry_the_job(attempts)\nreport_the_result(job)\n"
MORE = "log_the_failure(job)\nalert_the_owner(job)\n"
FIRST, SECOND = "Make the walrus worker retry", "Now tell the otter when it fails"
ONE = digest("one")


@pytest.fixture
def two_turns(any_client, repo, import_):
    session = any_client().typed(FIRST).edit("new.py", NEW)
    session.typed("Which queue is it, by the way?").typed(SECOND).edit("new.py", NEW + MORE)
    session.typed("Thanks, that will do for today")
    repo.commit()
    import_()
    return session


def asked(answer):
    return [(turn["prompt"]["text"], turn["lines"]) for turn in answer["asked"]]


def test_blame_and_why_give_the_prompt_of_the_turn_that_wrote_the_lines(two_turns, run):
    [author] = run("blame", "new.py:3", "--json").json["sessions"]
    assert asked(author) == [(SECOND, {"new.py": [3]})]
    [author] = run("why", "--commit", "HEAD", "--json").json["sessions"]
    assert asked(author) == [(FIRST, {"new.py": [1, 2]}), (SECOND, {"new.py": [3, 4]})]
    assert asked(run("why", ONE, "--json").json) == [
        (FIRST, {"new.py": []}),
        (SECOND, {"new.py": []}),
    ]
    assert f"before new.py:1-2\n    “{FIRST}”" in run("blame", "new.py").out
    assert SECOND in run("why", ONE).out


def test_sessions_gives_each_ones_first_words(two_turns, run):
    assert FIRST in run("sessions").out
    assert run("sessions", "--json").json[0]["first_words"]["text"] == FIRST


def test_where_the_transcript_has_gone_they_say_so(two_turns, run):
    two_turns.path.unlink()
    for words in (["blame", "new.py"], ["why", ONE], ["why", "--commit", "HEAD"]):
        assert f"this machine has no transcript of {ONE[:8]}" in run(*words).out
    assert "(no transcript here)" in run("sessions").out
    assert run("why", ONE, "--json").json["without_transcript"] == [ONE]


def test_the_words_are_never_stored_exported_or_put_on_a_page(
    two_turns, run, store, home, tmp_path
):
    assert "walrus" in run("blame", "new.py").out + run("sessions").out
    run("audit", "--html", tmp_path / "page.html", "--private")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "new.py" in page
    assert "walrus" not in page + run("export").out
    assert holding(store, "walrus") + holding(home / ".local/state", "walrus") == []


def test_they_are_masked_and_stay_text(past, import_, run):
    past(typed=f"Use password=Xk29fjq8Lm4 {HOSTILE}").edit("new.py", NEW)
    import_()
    for words in (
        ["blame", "new.py"],
        ["why", ONE, "--full"],
        ["why", ONE, "--json"],
        ["sessions"],
    ):
        told = run(*words).out
        assert "Use password=[masked" in told
        assert "Xk29fjq8Lm4" not in told
        assert not set(told) & set(ACTIVE)
        assert "\n# heading" not in told


def test_a_prompt_that_holds_a_redacted_secret_is_not_shown(two_turns, run, home, monkeypatch):
    def shown():
        commands = (["blame", "new.py"], ["why", ONE, "--full"], ["why", "--commit", "HEAD"])
        answers = [run(*words).out + run(*words, "--json").out for words in commands]
        return [*answers, run("sessions").out, run("sessions", "--json").out]

    assert all("walrus" in answer for answer in shown())
    monkeypatch.setattr("cli.undo.redact._read_secret", lambda: "walrus worker")
    assert "in 1 prompt" in run("redact", "--yes").out
    for answer in shown():
        assert "walrus" not in answer
        assert "[masked:redacted]" in answer
    assert SECOND in run("blame", "new.py").out
    assert holding(home / ".local/state", "walrus") == []


def test_an_agent_is_not_shown_what_was_typed_for_another_project(
    past, tmp_path, import_, run, monkeypatch
):
    other = Repository(tmp_path / "other", {"README": "Another project\n"})
    past("one", typed=FIRST).edit("new.py", NEW)
    past("two", other.folder, SECOND).edit("other.py", MORE)
    import_()
    import_("--workspace", other.path)
    assert SECOND in run("why", "two").out
    assert SECOND in run("sessions").out
    monkeypatch.setenv("CODEX_THREAD_ID", "any")
    for words in (["sessions"], ["sessions", "--json"], ["why", "two"], ["why", "two", "--json"]):
        assert "[masked:another_project]" in run(*words).out
        assert SECOND not in run(*words).out
    for words in (["sessions"], ["why", "one"], ["blame", "new.py"]):
        assert FIRST in run(*words).out


def test_an_accepted_plan_or_a_bare_command_is_what_was_asked(past, import_, run):
    plan = "Implement the following plan:\n\n# Retry the walrus"
    name, message = "<command-name>/{0}</command-name>", "<command-message>{0}</command-message>"
    session = past(typed=plan).typed(f"{name}\n{message}".format("model")).edit("new.py", NEW)
    session.typed(SECOND).typed(f"{message}\n{name}".format("review")).edit("other.py", MORE)
    import_()
    assert asked(run("why", ONE, "--json").json) == [
        (plan, {"new.py": []}),
        ("/review", {"other.py": []}),
    ]


def test_a_bare_yes_comes_with_what_was_typed_before_it(past, import_, run):
    past(typed=FIRST).typed("yes").edit("new.py", NEW)
    import_()
    [turn] = run("why", ONE, "--json").json["asked"]
    assert (turn["before"]["text"], turn["prompt"]["text"]) == (FIRST, "yes")


def test_a_prompt_with_work_of_its_own_is_not_repeated_before_a_bare_yes(past, import_, run):
    past(typed=FIRST).edit("new.py", NEW).typed("yes").edit("other.py", MORE)
    import_()
    assert run("why", ONE).out.count(FIRST) == 1


def test_a_scripts_prompt_is_told_as_one_and_a_rewound_turn_keeps_its_own(past, import_, run):
    session = past().typed(FIRST, parentUuid="start").edit("new.py", NEW)
    session.typed(SECOND, parentUuid="start", entrypoint="sdk-cli").edit("other.py", MORE)
    import_()
    turns = run("why", ONE, "--json").json["asked"]
    prompts = [(turn["prompt"]["text"], turn["prompt"]["by_a_script"]) for turn in turns]
    assert prompts == [(FIRST, False), (SECOND, True)]
    assert "asked by a script" in run("blame", "other.py").out


def test_a_hooked_session_and_its_ticket_need_no_import(past, store, agent, repo, run):
    past(typed=FIRST, start=datetime.now(UTC) - timedelta(minutes=1))
    session = Session(store, "one", repo.folder)
    ticket = session.open(agent)
    repo.write({"new.py": NEW})
    hunk = "".join(f"+{line}\n" for line in NEW.splitlines())
    session.hook("tool", edits=(Edit(str(repo.folder / "new.py"), (hunk,)),))
    [author] = run("blame", "new.py", "--json").json["tickets"]
    assert asked(author) == [(FIRST, {"new.py": [1, 2]})]
    assert asked(run("why", ticket, "--json").json) == [(FIRST, {"new.py": []})]
