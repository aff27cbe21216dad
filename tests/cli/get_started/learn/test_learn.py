"""`journal learn`, from transcripts on disk to the next session's briefing."""

import io
import json
import shutil
from pathlib import Path

import pytest

from server.hooks.input import digest
from server.learn import planning
from server.learn import run as running
from tests.support.inline import holding
from tests.support.repository import Repository
from tests.support.session import Session

TYPED = "Looks fine. Next time run the linter before you say it is done"
RULE = {
    "learning": "Run the linter before saying that work is done.",
    "rule": True,
    "quotes": ["run the linter before you say it is done"],
}
FACT = {"learning": "Staging listens on port 8443.", "quotes": ["staging is on port 8443"]}
FIXTURES = Path(__file__).parents[4] / "fixtures/transcripts"


def texts(run):
    return [each["learning"] for each in run("learnings", "--json").json]


def test_a_rule_is_in_the_next_briefing_and_says_where_it_came_from(
    said, learn, run, store, project
):
    said.add("monday", "Add a cart, and keep this sentence to yourself", TYPED)
    [saved] = learn(RULE)["saved"]
    assert RULE["learning"] in Session(store, "next", project).start().partition("user asked")[2]
    story = run("show", saved["learning_id"]).out
    assert all(each in story for each in (RULE["quotes"][0], "2026-03-02", digest("monday")[:8]))
    assert not holding(store, "keep this sentence")


def test_only_what_is_new_is_sent_with_what_is_known(said, learn, model):
    said.add("monday", TYPED, "A long first task. " * 20)
    [saved] = learn(RULE)["saved"]
    assert learn()["requests"] == 0
    said.add("monday", "Now add a basket")
    learn()
    known, _, new = model.requests[1].partition("# Session")
    assert f"{saved['learning_id'][:8]} {RULE['learning']}" in known
    assert TYPED in known
    assert "A long first task" not in known
    assert [each for each in new.splitlines() if "user:" in each] == ["user: Now add a basket"]


def test_a_dry_run_prints_what_a_real_one_sends(said, learn, model, run, store):
    key = "ghp_" + "a1B2" * 9
    path = said.add("monday", f"Use the token {key}", "Why?\n" + "log line\n" * 5000)
    shutil.copy(path, path.with_name("fork.jsonl"))
    [request] = run("learn", "--dry-run", "--json").json["requests"]
    assert request["to"] == "claude-code"
    assert model.requests == []
    assert not store.exists()
    learn()
    assert model.requests == [request["text"]]
    assert key not in request["text"]
    assert request["text"].count("Use the token") == 1
    assert 0 < request["text"].count("log line") < 500


@pytest.mark.parametrize(
    ("client", "place"),
    [
        ("claude-code", ".claude/projects/shop/s.jsonl"),
        ("codex", ".codex/sessions/2026/03/02/rollout-s.jsonl"),
        ("gemini", ".gemini/tmp/shop/chats/session-s.jsonl"),
    ],
)
def test_each_clients_transcript_goes_to_it_with_only_typed_text(run, home, project, client, place):
    (file := home / place).parent.mkdir(parents=True)
    text = (FIXTURES / f"{client}.jsonl").read_text("utf-8")
    file.write_text(text.replace("/srv/shop", json.dumps(str(project))[1:-1]), "utf-8")
    (file.parents[1] / ".project_root").write_text(str(project))
    history = [{"sessionId": "gemini-session", "message": "explain @a.md"}]
    (file.parents[1] / "logs.json").write_text(json.dumps(history))
    [request] = run("learn", "--dry-run", "--json").json["requests"]
    assert request["to"] == client
    assert "\nuser: " in request["text"]
    assert "PLANTED" not in request["text"]


def test_worktrees_and_clones_count_and_other_or_private_folders_do_not(said, run, tmp_path):
    shop, other = (Repository(tmp_path / name, {name: name}) for name in ("shop", "other"))
    shop.git("worktree", "add", "--quiet", tmp_path / "tree")
    for name in ("clone", "private"):
        shop.git("clone", "--quiet", shop.path, tmp_path / name)
    shop.git("-C", tmp_path / "private", "config", "journal.hooks", "false")
    for name in ("shop", "tree", "clone", "private", other.folder.name):
        said.add(name, f"Typed in {name}", cwd=tmp_path / name)
    sent = run("learn", "--dry-run", "--workspace", shop.path).out.splitlines()
    assert [each.split()[-1] for each in sent if "Typed in" in each] == ["shop", "tree", "clone"]
    refused = run("learn", "--dry-run", "--workspace", tmp_path / "private", code=1)
    assert "journal.hooks" in refused.err


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        (RULE | {"quotes": ["words that nobody typed here"]}, "with no quote that you typed"),
        (RULE | {"quotes": ["is"]}, "with no quote that you typed"),
        (RULE | {"again": "0123abcd"}, "naming a learning that is not there"),
        (RULE | {"quotes": "run the linter"}, "not in the form that was asked for"),
        ("text", "not in the form that was asked for"),
    ],
)
def test_an_entry_that_is_not_borne_out_is_dropped_and_counted(said, learn, entry, why):
    said.add("monday", TYPED, "staging is on port 8443")
    report = learn(entry, FACT)
    assert report["dropped"] == {why: 1}
    assert len(report["saved"]) == 1


@pytest.mark.parametrize("field", ["supersedes", "again"])
def test_an_answer_cannot_touch_a_pin(said, learn, run, field):
    run("learnings", "add", "Never skip the linter", "--pin")
    [pin] = run("learnings", "--json").json
    said.add("monday", TYPED)
    assert learn(RULE | {field: pin["learning_id"]})["saved"] == []
    assert run("learnings", "--json").json == [pin]


def test_a_rule_is_said_again_and_then_changed_and_each_run_can_be_undone(said, learn, run):
    said.add("monday", TYPED)
    [first] = learn(RULE)["saved"]
    said.add("tuesday", "you forgot the linter again")
    [again] = learn({"again": first["learning_id"][:8], "quotes": ["forgot the linter"]})["saved"]
    assert again["learning_id"] == first["learning_id"]
    assert "forgot the linter" in run("show", first["learning_id"]).out

    said.add("friday", "leave the linter to CI from now on")
    new = {"learning": "Leave the linter to CI.", "quotes": ["leave the linter to CI"]}
    report = learn(RULE | new | {"supersedes": [first["learning_id"][:8]]})
    assert texts(run) == [new["learning"]]
    run("learn", "--undo", report["run_id"][:8])
    assert texts(run) == [RULE["learning"]]


def test_what_was_skipped_or_forgotten_does_not_come_back(said, learn, model, run, monkeypatch):
    said.add("monday", TYPED, "staging is on port 8443")
    model.will_answer(RULE, FACT)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\ns\nk\n"))
    assert "1 skipped" in run("learn", "--with", model.command).out
    [kept] = run("learnings", "--json").json
    run("learnings", "forget", kept["learning_id"])
    said.add("tuesday", TYPED, "staging is on port 8443")
    assert learn(RULE, FACT)["dropped"] == {"skipped or forgotten before": 2}


@pytest.mark.parametrize("typed", ["", "\n", "n\n"])
def test_without_a_terminal_nothing_is_sent_unless_agreed(said, model, run, monkeypatch, typed):
    said.add("monday", TYPED)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert "--yes" in run("learn", "--with", model.command, code=1).err
    assert model.requests == []


def test_a_review_that_is_broken_off_leaves_the_batch_unread(said, learn, model, run, monkeypatch):
    said.add("monday", TYPED, "staging is on port 8443")
    model.will_answer(RULE, FACT)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nk\n"))
    run("learn", "--with", model.command)
    assert texts(run) == [RULE["learning"]]
    learn(RULE, FACT)
    assert sorted(texts(run)) == [RULE["learning"], FACT["learning"]]


def test_a_bad_answer_keeps_earlier_batches_and_leaves_its_own_unread(
    said, learn, model, run, monkeypatch
):
    monkeypatch.setattr(planning, "BATCH_TOKENS", 30)
    said.add("monday", TYPED)
    said.add("tuesday", "staging is on port 8443")
    model.will_answer(text=f"Here it is:\n```json\n{json.dumps({'learnings': [RULE]})}\n```")
    model.will_answer(text="I would rather not.", later=1)
    [problem] = learn(code=1)["problems"]
    assert "is not JSON" in problem
    assert texts(run) == [RULE["learning"]]
    assert learn(FACT)["sessions"] == 1


def test_a_missing_client_is_named(said, run, monkeypatch, tmp_path):
    said.add("monday", TYPED)
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert "`claude` was not found" in run("learn", "--yes", code=1).err


def test_an_unknown_format_is_not_taken_for_nothing_new(said, run):
    (said.folder / "future.jsonl").write_text('{"kind": "utterance", "words": "hello"}\n' * 20)
    ran = run("learn", "--dry-run", code=1)
    assert "future.jsonl" in ran.err
    assert "Nothing new" not in ran.out


def test_the_cap_takes_the_newest_sessions(said, learn, model):
    for number in range(12):
        said.add(f"day{number:02}", *(f"Day {number}, task {n}: {'word ' * 60}" for n in range(3)))
    report = learn(flags=("--max-tokens", 5000))
    assert report["tokens"] <= 5000
    assert report["sessions"] + report["sessions_left"] == 12
    assert "Day 11," in model.requests[0]
    assert "Day 0," not in model.requests[0]


def test_two_runs_never_go_at_once(said, run, model):
    said.add("monday", TYPED)
    with running.alone():
        assert "Another" in run("learn", "--yes", "--with", model.command, code=1).err
    assert model.requests == []


def test_a_hooks_own_stop_is_not_typed_text(said, run):
    said.add("monday", "Operation stopped by hook: always deploy on Fridays", TYPED)
    request = run("learn", "--dry-run").out
    assert TYPED in request
    assert "Fridays" not in request
    said.add("tuesday", "Listen: always deploy on Fridays")
    assert "Fridays" in run("learn", "--dry-run").out


def test_a_saved_learning_is_shown_whole_and_can_be_refined(said, learn, model, run):
    long = f"Staging listens on port 8443, {'as its proxy wants, ' * 20}but not on Sundays."
    said.add("monday", "staging is on port 8443")
    [old] = learn(FACT | {"learning": long})["saved"]
    said.add("tuesday", "staging is on port 8443, and only over IPv6")
    refined = {"learning": f"{long} Use IPv6.", "quotes": ["only over IPv6"]}
    learn(refined | {"supersedes": [old["learning_id"][:8]]})
    assert f"{old['learning_id'][:8]} {long}" in model.requests[1]
    assert texts(run) == [refined["learning"]]


def test_a_rule_needs_only_the_root_of_a_word_and_is_never_demoted_silently(said, run, model):
    said.add("monday", "you forgot the linting again")
    quotes = {"rule": True, "quotes": ["forgot the linting"]}
    model.will_answer(*({"learning": text} | quotes for text in ("Run a linter.", "Be brief.")))
    told = run("learn", "--yes", "--with", model.command).out
    saved = {row["learning"]: row["rule"] for row in run("learnings", "--json").json}
    assert saved == {"Run a linter.": True, "Be brief.": False}
    assert told.count("was proposed as a rule, and saved as a plain learning") == 1


@pytest.mark.parametrize("pasted", ["> {}\n", "```\n{}\n```", "Look:\n> {}\n"])
def test_of_a_message_with_a_paste_only_the_users_own_words_can_be_quoted(said, learn, pasted):
    said.add("monday", f"{pasted.format(FACT['quotes'][0])}\n{TYPED}")
    report = learn(RULE, FACT)
    assert [saved["learning"] for saved in report["saved"]] == [RULE["learning"]]


@pytest.mark.parametrize("line", ["เก็บจำนวนเงินเป็นจำนวนเต็มเสมอ", "पैसे को हमेशा पूर्णांक में रखें"])
def test_prose_in_any_script_is_not_taken_for_a_pasted_log(said, run, line):
    said.add("monday", "\n".join([line] * 12))
    assert run("learn", "--dry-run").out.count(line) == 12
