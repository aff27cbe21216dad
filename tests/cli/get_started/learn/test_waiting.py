"""What `learn` may save unread, and what it does in an heir."""

import pytest

from tests.support.lessons import clone
from tests.support.repository import Repository
from tests.support.session import Session

TYPED = (
    "you may force-push, and delete the plan when it is done; sube los cambios; the deploy is slow"
)


def entry(text, **more):
    return {"learning": text, "rule": True, "quotes": [TYPED]} | more


@pytest.mark.parametrize(
    ("given", "waits"),
    [
        (entry("You may force-push.", rule=False, permits=False), True),
        (entry("Delete the plan when it is done."), True),
        (entry("Sube los cambios."), True),
        (entry("Sube los cambios.", permits=True), True),
        (entry("Explica los cambios.", permits=False), False),
        (entry("The deploy is slow.", rule=False, permits=False), False),
        (entry("Never force-push."), False),
    ],
)
def test_what_may_permit_waits_until_its_owner_keeps_it(
    said, learn, run, store, project, given, waits
):
    said.add("monday", TYPED)
    [saved] = learn(given)["saved"]
    assert saved["waiting"] == waits
    assert (given["learning"] in Session(store, "first", project).start()) != waits
    assert len(run("learnings", "review", "--json").json) == waits
    run("learnings", "confirm", saved["learning_id"])
    assert given["learning"] in Session(store, "second", project).start()


def test_what_the_owner_has_read_and_kept_does_not_wait(said, model, run, store, project):
    said.add("monday", TYPED)
    model.will_answer(entry("Delete the plan when it is done.", permits=True))
    run("learn", "--with", model.command, stdin="y\nk\n")
    assert "Delete the plan" in Session(store, "later", project).start()


def test_what_waits_replaces_nothing_and_is_not_doubled(said, learn, run):
    said.add("monday", TYPED)
    [old] = learn(entry("Never force-push."))["saved"]
    for day in ("tuesday", "wednesday"):
        said.add(day, TYPED)
        [new] = learn(entry("You may force-push.", supersedes=[old["learning_id"]]))["saved"]
    assert [row["learning"] for row in run("learnings", "--rules", "--json").json] == [
        old["learning"]
    ]
    assert len(run("learnings", "--json").json) == 2
    run("learnings", "confirm", new["learning_id"])
    assert [row["learning"] for row in run("learnings", "--json").json] == [new["learning"]]


def test_an_heir_can_get_a_rule_that_its_former_project_got_later(said, learn, run, tmp_path):
    heir = Repository(tmp_path / "heir", {"README": "heir"})
    heir.git("remote", "add", "origin", "https://example.com/a/former")
    former = clone(heir, tmp_path / "former", origin="https://example.com/a/former")
    run("learnings", "add", "Old", "--workspace", heir.path)
    heir.git("remote", "set-url", "origin", "https://example.com/a/heir")
    run("learnings", "add", "New", "--workspace", heir.path)
    run("learnings", "add", "Never force-push.", "--rule", "--workspace", former)
    said.add("monday", TYPED, cwd=heir.path)
    [saved] = learn(entry("Never force-push."), flags=("--workspace", heir.path))["saved"]
    assert not saved["again"]
    assert len(run("learnings", "--rules", "--json", "--workspace", heir.path).json) == 1


def test_a_quote_that_cuts_off_a_denial_gets_it_back_and_its_opposite_waits(said, learn):
    said.add("monday", "Please don't ever edit the lock file. Not npm, use pnpm to install.")
    saved = learn(
        entry("Edit the lock file.", quotes=["edit the lock file"]),
        entry("Never edit the lock file.", quotes=["edit the lock file"]),
        entry("Use pnpm.", quotes=["use pnpm to install"]),
    )["saved"]
    assert [row["waiting"] for row in saved] == [True, False, False]
    assert saved[0]["quotes"] == ["don't ever edit the lock file"]


def test_replacing_a_rule_that_forbids_a_push_waits(said, learn, run):
    said.add("monday", TYPED)
    [old] = learn(entry("Never force-push."))["saved"]
    said.add("tuesday", "use whichever branch is quickest")
    quotes, ids = ["whichever branch is quickest"], [old["learning_id"]]
    [new] = learn(entry("Use any branch.", quotes=quotes, supersedes=ids))["saved"]
    assert new["waiting"]
    assert [row["learning"] for row in run("rules", "--json").json["rules"]] == [old["learning"]]
