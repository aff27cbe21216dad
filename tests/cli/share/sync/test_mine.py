"""`sync add --mine`: everything of one user's, on each of their machines."""

import pytest

from tests.support.calls import WORKSPACE
from tests.support.repository import Repository
from tests.support.session import Session

RULE, OTHER = "Add a test with every fix.", "/srv/other"


def join(machines, target):
    for machine in machines:
        for other in machines:
            if other is not machine:
                machine.run("sync", "trust", other.name, other.key, "--me")
        machine.run("sync", "add", target, "--mine", "--yes")


def settle(*machines):
    for machine in (*machines, *machines):
        machine.sync()


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own").mkdir()
    return tmp_path / "own"


@pytest.fixture
def mine(new_machine, own):
    join(machines := [new_machine("desk"), new_machine("laptop")], own)
    return machines


def add(machine, text, *flags, at=WORKSPACE):
    where = [] if "--global" in flags else ["--workspace", at]
    return machine.run("learnings", "add", text, *flags, *where, "--json").json["learning_id"]


def rules(machine, at=WORKSPACE):
    listed = machine.run("rules", "--json", "--workspace", at).json["rules"]
    return {row["learning"]: row["reach"] for row in listed}


def move(machine, id_, to, at=WORKSPACE):
    machine.run("rules", "move", id_, "--to", to, "--workspace", at)


def say(machine, session, words):
    machine.remember(RULE, rule=True, quote="a test with every fix")
    with machine.at_home():
        Session(machine.store, session).hook("stop", typed=lambda: [words])


def everything(machine):
    rows = machine.run("learnings", "--all-projects", "--json").json
    keys = ("learning", "workspace", "rule", "private", "pinned", "times_said", "last_said")
    return {row["learning_id"]: [row.get(key) for key in keys] for row in rows}


def test_a_rule_arrives_as_a_rule_with_its_count_and_without_its_quotes(mine, own):
    desk, laptop = mine
    say(desk, "monday", RULE)
    say(desk, "tuesday", "I said a test with every fix, by the walrus.")
    add(desk, "Answer briefly.", "--rule", "--global")
    add(desk, "My own note", "--private", at=OTHER)
    add(desk, "A plain note", at=OTHER)
    settle(desk, laptop)
    assert everything(laptop) == everything(desk)
    assert [row[5] for row in everything(laptop).values() if row[0] == RULE] == [2]
    assert rules(laptop) == {"Answer briefly.": "everywhere", RULE: "here"}
    with laptop.at_home():
        assert f") “{RULE}”" in Session(laptop.store).start().partition("The user asked")[2]
    assert b"walrus" in desk.log()
    assert b"walrus" not in laptop.log() + desk.feed_in(own).read_bytes()


def test_a_sync_with_nothing_new_adds_nothing(mine):
    desk, laptop = mine
    say(desk, "monday", RULE)
    old = add(desk, "Private", "--private")
    new = desk.person("correct", id=old, learning="Public").value["learning_id"]
    desk.person("share", id=new)
    move(desk, add(desk, "Moved", "--rule"), "everywhere")
    settle(desk, laptop)
    logs = desk.log(), laptop.log()
    settle(desk, laptop)
    assert (desk.log(), laptop.log()) == logs
    assert everything(laptop) == everything(desk)
    assert not laptop.listed()[new]["private"]


@pytest.mark.parametrize("to", ["everywhere", "team", "note"])
def test_a_move_on_either_machine_reaches_the_other(mine, to):
    desk, laptop = mine
    id_ = add(desk, RULE, "--rule")
    settle(desk, laptop)
    move(laptop, id_, to)
    settle(laptop, desk)
    assert rules(desk) == ({} if to == "note" else {RULE: to})
    move(desk, id_, "here", OTHER if to == "everywhere" else WORKSPACE)
    settle(desk, laptop)
    assert everything(laptop) == everything(desk)
    assert rules(laptop, OTHER) == ({RULE: "here"} if to == "everywhere" else {})


def test_two_moves_at_once_end_alike_on_both(mine):
    desk, laptop = mine
    id_ = add(desk, RULE, "--rule", "--global")
    settle(desk, laptop)
    move(desk, id_, "here", WORKSPACE)
    move(laptop, id_, "here", OTHER)
    settle(desk, laptop)
    assert everything(laptop) == everything(desk)
    move(laptop, id_, "everywhere")
    settle(laptop, desk)
    assert rules(desk) == rules(desk, OTHER) == {RULE: "everywhere"}


def test_a_rule_that_replaces_another_after_it_has_travelled_does_so_on_both(mine):
    desk, laptop = mine
    old = add(desk, "Skip the tests.", "--rule")
    desk.remember(RULE, rule=True, quote=RULE, supersedes=[old])
    with desk.at_home():
        Session(desk.store).hook("stop", typed=lambda: [RULE])
    settle(desk, laptop)
    assert len(rules(laptop)) == 2
    desk.run("learnings", "review", "--workspace", WORKSPACE, stdin="k\n")
    settle(desk, laptop)
    assert rules(laptop) == {RULE: "here"}


def test_only_a_key_that_is_me_is_read_there(mine, new_machine, own):
    desk, _ = mine
    bob = new_machine("bob")
    bob.run("sync", "add", own, "--mine", "--yes")
    add(bob, "Planted", "--rule")
    bob.sync()
    desk.trust(bob)
    assert desk.sync().unknown_writers == [bob.key]
    assert rules(desk) == {}
    desk.run("sync", "trust", "bob", bob.key, "--me")
    desk.sync()
    assert rules(desk) == {"Planted": "here"}


def test_what_is_private_stays_out_of_the_teams_feed_on_every_machine(mine, new_machine, folder):
    desk, laptop = mine
    bob = new_machine("bob")
    for machine in (desk, laptop, bob):
        machine.share(folder)
    bob.trust(desk, laptop)
    id_, hidden = add(desk, RULE, "--rule"), add(desk, "A walrus", "--private")
    settle(desk, laptop, bob)
    laptop.remember("The walrus moved", supersedes=[hidden])
    settle(desk, laptop, bob)
    assert bob.texts() == []
    assert not any(b"walrus" in path.read_bytes() for path in folder.iterdir())
    move(laptop, id_, "team")
    laptop.run("sync"), bob.run("sync")
    assert rules(bob) == {RULE: "team"}
    settle(desk, laptop, bob)
    move(desk, id_, "everywhere")
    settle(desk, laptop, bob)
    assert rules(bob) == {}
    assert rules(laptop, OTHER) == {RULE: "everywhere"}


def test_a_fresh_clone_elsewhere_gets_what_was_learned_before_a_rename(mine, tmp_path):
    desk, laptop = mine
    shop = Repository(tmp_path / "shop", {"README": "shop"})
    shop.git("remote", "add", "origin", "https://example.com/old/shop")
    add(desk, RULE, "--rule", at=shop.path)
    wrong = add(desk, "Retry twice.", "--rule", at=shop.path)
    shop.git("remote", "set-url", "origin", "https://example.com/new/shop")
    desk.run("learnings", "correct", wrong, "Retry once.", "--workspace", shop.path)
    add(desk, "Too late.", "--rule", at="example.com/old/shop")
    settle(desk, laptop)
    assert rules(laptop, shop.path) == {"Retry once.": "here", RULE: "here"}
    assert rules(laptop, "example.com/old/shop").keys() == {RULE, "Retry twice.", "Too late."}


def test_a_redaction_reaches_the_other_machine(mine, own):
    desk, laptop = mine
    add(desk, "Log in with walrus-tusk-91.", "--rule")
    settle(desk, laptop)
    assert b"walrus-tusk" in laptop.log()
    desk.redact("walrus-tusk-91")
    settle(desk, laptop)
    assert b"walrus-tusk" not in laptop.log() + desk.feed_in(own).read_bytes()
    assert list(rules(laptop).values()) == ["here"]


def test_it_works_through_a_private_repository(new_machine, bare):
    join(machines := [new_machine("desk"), new_machine("laptop")], bare.bare)
    add(machines[0], RULE, "--rule")
    settle(*machines)
    assert rules(machines[1]) == {RULE: "here"}


def test_it_says_what_will_leave_and_asks(new_machine, own):
    desk = new_machine("desk")
    add(desk, RULE, "--rule")
    refused = desk.run("sync", "add", own, "--mine", code=1)
    assert "1 learning, 1 rule" in refused.out
    assert "not encrypted" in refused.out
    assert "--yes" in refused.err
    assert desk.run("sync", "status", "--json").json["targets"] == []


def test_a_teams_target_is_refused_and_the_reverse(mine, new_team, new_machine, folder, own):
    desk, _ = mine
    [alice] = new_team("alice")
    for target in (folder, folder / "inside"):
        assert "for a team" in alice.run("sync", "add", target, "--mine", "--yes", code=1).err
    alice.sync(), desk.sync()
    stranger = new_machine("stranger")
    assert "for a team" in stranger.run("sync", "add", folder, "--mine", "--yes", code=1).err
    for machine in (desk, stranger):
        assert "private" in machine.run("sync", "add", own, "--global", code=1).err


def test_a_projects_remote_is_refused_however_it_is_named(new_machine, bare, tmp_path, monkeypatch):
    desk = new_machine("desk")
    bare.git("remote", "add", "backup", bare.bare)
    bare.git("remote", "add", "origin", "https://example.com/acme/app")
    add(desk, RULE, "--rule", at=bare.path)
    monkeypatch.chdir(tmp_path)
    for target in (bare.bare, bare.bare.as_uri(), "git@example.com:Acme/App.git"):
        assert "project's remote" in desk.run("sync", "add", target, "--mine", "--yes", code=1).err
    inside = bare.folder / "feeds"
    assert "committed" in desk.run("sync", "add", inside, "--mine", "--yes", code=1).err


def test_nothing_more_is_sent_once_the_target_is_a_checkouts_remote(new_machine, bare):
    desk = new_machine("desk")
    bare.git("remote", "add", "origin", "https://example.com/acme/app")
    add(desk, RULE, "--rule", at=bare.path)
    desk.run("sync", "add", bare.bare, "--mine", "--yes")
    desk.sync()
    bare.git("remote", "add", "backup", bare.bare)
    assert "project's remote" in desk.sync(fails=True).problems[0]


def test_nothing_more_is_sent_once_a_team_uses_the_target(mine, new_machine, folder, own):
    desk, _ = mine
    alice = new_machine("alice")
    alice.share(own)
    alice.sync()
    add(desk, "A walrus", "--private")
    assert "for a team" in desk.sync(fails=True).problems[0]
    assert not any(b"walrus" in path.read_bytes() for path in own.iterdir())


def test_nor_once_a_team_uses_the_repository(new_machine, bare):
    desk = new_machine("desk")
    add(desk, RULE, "--rule")
    desk.run("sync", "add", bare.bare, "--mine", "--yes")
    desk.sync()
    # As 0.3.0 would, which does not look for someone's own feed.
    bare.git("push", "--quiet", bare.bare, "HEAD:refs/journal/a-project/a-feed")
    assert "for a team" in desk.sync(fails=True).problems[0]


def with_a_teammate(mine, new_machine, folder):
    bob = new_machine("bob")
    for machine in mine:
        machine.trust(bob)
        bob.trust(machine)
    for machine in (*mine, bob):
        machine.share(folder)
    return bob


def test_forgetting_a_private_correction_takes_nothing_from_the_team(mine, new_machine, folder):
    desk, laptop = mine
    bob = with_a_teammate(mine, new_machine, folder)
    note = add(desk, "The pool holds 20.")
    settle(desk, laptop, bob)
    private = add(desk, "The pool holds 5 for me.", "--private", "--replaces", note)
    desk.person("forget", id=private)
    settle(desk, laptop, bob)
    assert everything(laptop) == everything(desk) == {}
    assert list(everything(bob)) == [note]


def test_why_a_rule_was_forgotten_on_another_machine_stays_private(mine, new_machine, folder):
    desk, laptop = mine
    bob = with_a_teammate(mine, new_machine, folder)
    rule, note = add(desk, RULE, "--rule"), add(desk, "The pool holds 20.")
    settle(desk, laptop, bob)
    laptop.person("forget", id=rule, reason="A walrus")
    laptop.person("forget", id=note, reason="A narwhal")
    settle(laptop, desk, bob)
    assert everything(desk) == everything(bob) == {}
    assert b"narwhal" in laptop.feed_in(folder).read_bytes()
    assert b"walrus" not in laptop.feed_in(folder).read_bytes()


def test_a_teammates_rule_is_offered_in_review(new_team):
    alice, bob = new_team("alice", "bob")
    alice.person("share", id=add(alice, RULE, "--rule"))
    settle(alice, bob)
    assert rules(bob) == {}
    assert "alice's" in bob.run("learnings", "review", "--workspace", WORKSPACE, stdin="r\n").out
    assert rules(bob) == {RULE: "here"}
    assert bob.run("learnings", "review", "--workspace", WORKSPACE, "--json").json == []


def test_an_heirs_forget_reaches_its_team_and_not_its_former_projects(
    new_machine, folder, tmp_path
):
    alice, old_team, new_team = map(new_machine, ("alice", "old", "new"))
    shop = Repository(tmp_path / "shop", {"README": "shop"})
    shop.git("remote", "add", "origin", "https://example.com/old/shop")
    alice.workspace = old_team.workspace = new_team.workspace = shop.path
    id_ = add(alice, "Retry twice.", at=shop.path)
    alice.share(folder), old_team.share(folder)
    shop.git("remote", "set-url", "origin", "https://example.com/new/shop")
    alice.share(folder, "--inherited"), new_team.share(folder)
    old_team.workspace = "example.com/old/shop"
    old_team.trust(alice), new_team.trust(alice)
    settle(alice, old_team, new_team)
    assert old_team.texts() == new_team.texts() == ["Retry twice."]
    alice.run("learnings", "forget", id_, "--workspace", shop.path)
    settle(alice, old_team, new_team)
    assert new_team.texts() == []
    assert old_team.texts() == ["Retry twice."]


def test_a_move_and_a_correction_at_the_same_time_end_alike_on_both(mine):
    desk, laptop = mine
    id_ = add(desk, "Use npm.", "--rule")
    settle(desk, laptop)
    move(desk, id_, "everywhere")
    laptop.run("learnings", "correct", id_, "Use pnpm.")
    settle(desk, laptop)
    assert rules(desk) == rules(laptop) == {"Use pnpm.": "here"}
    assert rules(desk, OTHER) == rules(laptop, OTHER) == {}


def test_trusting_a_key_again_keeps_it_ones_own(mine):
    desk, laptop = mine
    assert laptop.run("sync", "trust", "desk", desk.key, "--json").json["me"]
    add(desk, RULE, "--rule")
    settle(desk, laptop)
    assert rules(laptop) == {RULE: "here"}


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (["rules", "forget", "ID"], {}),
        (["rules", "move", "ID", "--to", "note"], {}),
        (["rules", "move", "ID", "--to", "team"], {RULE: "team"}),
        (["rules", "move", "ID", "--to", "everywhere"], {RULE: "everywhere"}),
        (["learnings", "correct", "ID", "Test each fix."], {"Test each fix.": "here"}),
    ],
)
def test_a_rule_that_was_said_on_both_machines_is_listed_and_changed_as_one(mine, change, left):
    for machine in mine:
        add(machine, RULE, "--rule")
    settle(*mine)
    [row] = mine[0].run("rules", "--json", "--workspace", WORKSPACE).json["rules"]
    words = [row["learning_id"] if word == "ID" else word for word in change]
    mine[0].run(*words, "--workspace", WORKSPACE)
    settle(*mine)
    assert [rules(machine) for machine in mine] == [left, left]
