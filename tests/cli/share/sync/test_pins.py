"""No agent takes a pin away through sync, and a teammate does so under their name."""

from itertools import permutations

import pytest

RULE, OTHER = "Never push to main", "Small fixes may go straight in"


@pytest.fixture
def team(new_team):
    alice, bob = new_team("alice", "bob")
    id_ = alice.remember(RULE)
    alice.sync(), bob.sync()
    return alice, bob, id_


def doubts(machine):
    rows = machine.run("learnings", "review", "--workspace", machine.workspace, "--json").json
    return " ".join(doubt["evidence"] for row in rows for doubt in row["doubts"])


def told(machine):
    return " ".join(machine.run("sync").out.split())


@pytest.mark.parametrize("order", list(permutations(range(2))))
def test_an_agents_correction_goes_to_review_and_the_pin_stays(order, team, new_machine, folder):
    alice, bob, id_ = team
    alice.person("pin", id=id_)
    bob.remember(OTHER, supersedes=[id_])
    late = new_machine("late")
    late.trust(alice, bob), late.share(folder)
    for at in (*order, *order):
        team[at].sync()
    late.sync()
    for each in (alice, bob, late):
        assert each.listed()[id_]["pinned"]
        assert "it corrects a pin" in doubts(each)
        assert OTHER not in each.call("journal_status", workspace_path=each.workspace).text
    assert f"corrects the pin {id_[:8]}" in told(alice)
    assert alice.run("replay", "--check", "--json").json["cache"] != "differs"

    alice.person("unpin", id=id_)
    alice.sync(), bob.sync()
    assert alice.texts() == bob.texts() == [OTHER]


def test_the_owners_correction_of_the_agents_takes_the_pins_place(team):
    alice, bob, id_ = team
    alice.person("pin", id=id_)
    agents = bob.remember(OTHER, supersedes=[id_])
    bob.sync(), alice.sync()
    alice.person("correct", id=agents, learning="Only typos go straight in")
    alice.sync(), bob.sync()
    for each in (alice, bob):
        (row,) = each.listed().values()
        assert row["learning"] == "Only typos go straight in"
        assert row["pinned"] is True


def test_an_agents_revert_gives_way_to_a_pin_that_it_had_not_seen(team):
    alice, bob, id_ = team
    alice.person("pin", id=id_)
    bob.revert(id_)
    alice.sync(), bob.sync(), alice.sync()
    assert alice.texts() == bob.texts() == [RULE]


def test_a_teammates_pin_has_their_name_and_the_owner_is_told_once(team):
    alice, bob, id_ = team
    bob.person("pin", id=id_)
    bob.sync(), alice.sync()
    assert alice.listed()[id_]["pinned_by"] == "bob"
    opening = alice.cycle("set_reasoning_budget", task_description="Fix it", token_budget=500)
    assert "pinned by “bob”" in opening
    assert "The owner pinned" not in opening
    assert "bob pinned it" in doubts(alice)
    assert "bob pinned learning" in alice.run("sync", "status").out
    assert "bob pinned learning" in told(alice)
    assert "pinned" not in told(alice)


def test_a_teammates_correction_of_a_pin_has_their_name(team):
    alice, bob, id_ = team
    alice.person("pin", id=id_)
    alice.sync(), bob.sync()
    bob.person("correct", id=id_, learning=OTHER)
    bob.sync()
    assert f"bob corrected the pin {id_[:8]}" in told(alice)
    (row,) = alice.listed().values()
    assert (row["author"], row["pinned_by"]) == ("person (bob)", "bob")
    assert "bob's correction of the pin" in doubts(alice)


def test_a_notice_names_the_teammate_who_withdrew(team):
    alice, bob, id_ = team
    alice.search("push to main", reasoning_ticket_id=alice.open("Ship it"))
    bob.person("forget", id=id_)
    bob.sync(), alice.sync()
    assert "was forgotten by “bob”" in alice.think("Next").text


@pytest.mark.parametrize(
    ("verb", "change"),
    [
        ("corrected", lambda alice, id_: alice.remember(OTHER, supersedes=[id_])),
        ("corrected", lambda alice, id_: alice.person("correct", id=id_, learning=OTHER)),
        ("withdrew", lambda alice, id_: alice.revert(id_)),
        ("withdrew", lambda alice, id_: alice.person("forget", id=id_)),
    ],
)
def test_no_teammate_takes_away_a_rule_and_its_owner_is_told_once(team, verb, change):
    alice, bob, id_ = team
    bob.run("learnings", "rule", id_)
    change(alice, id_)
    alice.sync()
    assert f"alice {verb} {id_[:8]} for the team. It stays your rule." in told(bob)
    assert "your rule" not in told(bob)
    alice.sync()
    assert bob.listed()[id_]["rule"]
    assert id_ not in alice.listed()


def test_a_pin_that_an_agent_corrected_can_be_kept_as_ones_own_rule(team):
    alice, bob, id_ = team
    alice.person("pin", id=id_)
    bob.remember(OTHER, supersedes=[id_])
    bob.sync(), alice.sync()
    alice.run("rules", "move", id_, "--to", "here", "--workspace", alice.workspace)
    alice.sync(), bob.sync()
    assert [row["learning"] for row in alice.listed().values() if row.get("rule")] == [RULE]
    assert bob.texts() == [OTHER]


def test_the_owner_is_told_when_a_teammate_corrects_their_rule_that_is_the_teams(team):
    alice, bob, id_ = team
    bob.run("learnings", "rule", id_)
    bob.run("rules", "move", id_, "--to", "team", "--workspace", bob.workspace)
    bob.sync(), alice.sync()
    alice.person("correct", id=id_, learning=OTHER)
    alice.sync()
    assert f"alice corrected the pin {id_[:8]}" in told(bob)
    assert bob.texts() == [OTHER]


@pytest.mark.parametrize("published_first", [False, True])
def test_an_agents_revert_of_a_ticket_does_not_hide_a_teammates_pin(new_team, published_first):
    alice, bob = new_team("alice", "bob")
    ticket = alice.learn("Never push to main")
    alice.sync(), bob.sync()
    bob.person("pin", id=ticket)
    alice.revert(ticket)
    if published_first:
        alice.sync()
    for machine in (bob, alice, bob, alice):
        machine.sync()
    for machine in (alice, bob):
        assert [row["pinned"] for row in machine.listed().values()] == [True]
    assert alice.run("tickets", "--json").json[0]["status"] == "reverted"


def test_nor_does_a_forget_in_an_agents_shell(team, monkeypatch):
    alice, bob, _ = team
    id_ = alice.remember("Use tabs")
    alice.sync(), bob.sync()
    bob.person("pin", id=id_)
    with monkeypatch.context() as shell:
        shell.setenv("CODEX_THREAD_ID", "1")
        alice.run("learnings", "forget", id_)
    for machine in (bob, alice, bob):
        machine.sync()
    assert alice.listed()[id_]["pinned"]
    assert bob.listed()[id_]["pinned"]
