"""What `journal learn` keeps of a conversation, and of a model's output."""

import pytest

from journal.location import state_folder
from tests.support import postgres
from tests.support.inline import holding

PASSWORD = "marmalade"
"""Where it stands, no screening could tell."""
TYPED = f"Staging lets you in with {PASSWORD}, and listens on port 8443"
FACT = {"learning": f"Staging lets you in with {PASSWORD}, on port 8443.", "quotes": [TYPED]}
KEY = "sk-ant-api03-" + "Zq7Lm2Xv9Rt4Bn8K" * 6


@pytest.mark.parametrize("ending", ["", "sys.exit(1)"])
def test_a_failed_models_output_is_shown_masked_and_is_not_stored(
    said, run, model, store, home, ending
):
    said.add("monday", TYPED)
    printed = f"{KEY} could not handle: {TYPED}"
    (model.folder / "model.py").write_text(f"import sys\nprint({printed!r})\n{ending}")
    told = run("learn", "--yes", "--with", model.command, code=1).err
    assert TYPED in told
    assert KEY[-20:] not in told
    assert holding(store, "failure")
    assert not holding(store, PASSWORD) + holding(store, KEY[-20:])


def test_a_skipped_proposal_leaves_no_word_and_does_not_come_back(said, run, learn, model, store):
    said.add("monday", TYPED)
    model.will_answer(FACT)
    run("learn", "--with", model.command, stdin="y\ns\n")
    assert not holding(store, PASSWORD)
    said.add("tuesday", TYPED, "As I said, staging is on port 8443", "Use tabs in every Makefile")
    reworded = {"learning": "The way into staging is as you were told.", "quotes": [TYPED]}
    requoted = {"learning": FACT["learning"].replace("on", "at"), "quotes": ["staging is on port"]}
    other = {"learning": "Use tabs in every Makefile.", "quotes": ["Use tabs in every Makefile"]}
    report = learn(reworded, requoted, other)
    assert report["dropped"] == {"skipped or forgotten before": 2}
    assert holding(store, "every Makefile")


def test_what_an_edit_takes_out_is_in_no_quote(said, run, model, store, monkeypatch):
    said.add("monday", TYPED)
    model.will_answer(FACT, {"learning": "Staging listens.", "quotes": [TYPED]})
    monkeypatch.setattr(
        "cli.get_started.learn.review.edited", lambda text: "Staging is on port 8443."
    )
    run("learn", "--with", model.command, stdin="y\ne\nk\n")
    assert len(run("learnings", "--json").json) == 2
    assert holding(store, "and listens on port 8443")
    assert not holding(store, PASSWORD)


@pytest.mark.parametrize(("key", "is_sent_again"), [("k", True), ("s", False), ("e", False)])
@pytest.mark.parametrize("in_the_same_run", [True, False])
def test_a_message_behind_what_was_skipped_or_edited_is_not_sent_again(
    said, run, learn, model, monkeypatch, key, is_sent_again, in_the_same_run
):
    monkeypatch.setattr("cli.get_started.learn.review.edited", lambda text: "Staging is on 8443.")
    said.add("monday", TYPED)
    if in_the_same_run:
        monkeypatch.setattr("server.learn.planning.BATCH_TOKENS", 1)
        said.add("tuesday", "Now add a basket")
    model.will_answer(FACT)
    run("learn", "--with", model.command, stdin=f"y\n{key}\n")
    if not in_the_same_run:
        said.add("tuesday", "Now add a basket")
        learn()
    assert (f"user: {TYPED}" in model.requests[1]) == is_sent_again


def test_a_repeat_does_not_bring_back_what_was_edited_out_before_quitting(
    said, run, learn, model, store, monkeypatch
):
    monkeypatch.setattr("cli.get_started.learn.review.edited", lambda text: "Staging is on 8443.")
    said.add("monday", TYPED)
    said.add("tuesday", TYPED)
    model.will_answer(FACT, {"learning": "Staging listens.", "quotes": [TYPED]})
    run("learn", "--with", model.command, stdin="y\ne\nq\n")
    [kept] = run("learnings", "--json").json
    said.add("wednesday", "Staging is still on 8443")
    learn({"again": kept["learning_id"], "quotes": [TYPED]})
    assert PASSWORD in model.requests[1]
    assert not holding(store, PASSWORD)


def test_a_redacted_secret_is_not_kept_told_or_sent_again(
    said, run, model, in_background, hooked, cli, home
):
    for number in range(5):
        said.add(f"day{number}", TYPED)
    model.will_answer(FACT)
    in_background()
    said.add("later", "Now add a basket")
    assert f"user: {TYPED}" in run("learn", "--dry-run", "--with", model.command).out
    cli("redact", "--yes", stdin=f"{PASSWORD}\n")
    assert {file.parent for file in holding(home, PASSWORD)} == {said.folder}
    assert "in with *********" in hooked("session-start")["systemMessage"]
    assert PASSWORD not in run("learn", "--dry-run", "--with", model.command).out


def test_nor_is_an_unread_message_that_holds_it(said, run, model, cli, agent):
    agent.remember(TYPED)
    said.add("monday", TYPED)
    said.answered("monday", {"type": "text", "text": f"I will use {PASSWORD}."})
    said.add("monday", "Now add a basket")
    assert run("learn", "--dry-run", "--with", model.command).out.count(PASSWORD) == 2
    cli("redact", "--yes", stdin=f"{PASSWORD}\n")
    request = run("learn", "--dry-run", "--with", model.command).out
    assert "Now add a basket" in request
    assert PASSWORD not in request


def test_a_notice_that_an_older_release_left_is_deleted_unread(hooked):
    (old := state_folder() / "learned-0123456789abcdef.txt").write_text(TYPED)
    assert hooked("session-start") == {}
    assert not old.exists()


def test_on_a_shared_log_what_one_user_skipped_or_failed_on_is_not_anothers(
    said, run, model, monkeypatch
):
    def as_user(name, *arguments, **options):
        monkeypatch.setenv("REASONING_USER", name)
        return run(*arguments, store=url, **options)

    url = postgres.database().url()
    run("setup", "--learn")
    said.add("monday", TYPED)
    model.will_answer(FACT)
    as_user("ann", "learn", "--with", model.command, stdin="y\ns\n")
    said.add("tuesday", TYPED)
    model.will_answer(text="Not JSON")
    as_user("ann", "learn", "--yes", "--with", model.command, code=1)
    assert "is not JSON" in as_user("ann", "doctor", code=None).out
    assert "is not JSON" not in as_user("bob", "doctor", code=None).out
    model.will_answer(FACT)
    assert as_user("bob", "learn", "--yes", "--json", "--with", model.command).json["saved"]
