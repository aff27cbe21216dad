"""Stores with the same feeds and trust show the same learnings, however they came by them."""

import os
import random
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest

from journal.store import find_store
from projections.learnings import evidence, learnings
from projections.learnings.visible import ignoring_privacy
from server.sync import command, installation
from tests.support.inline import contents

SEEDS = range(int(os.environ.get("SYNC_SEEDS", "3")))
STEPS = 60


def shown(machine):
    """All that a reader could tell of the live learnings."""

    def rows(state):
        return {
            each.id: (
                learnings.text(state, each),
                learnings.task(state, each),
                learnings.files(state, each),
                (each.ts, each.tag, bool(learnings.marks_of(state, each).pinned)),
                sorted((ballot.voter, ballot.vote) for ballot in evidence.ballots(state, each)),
                sorted(one.id for one in evidence.originals(state, each) if one.live),
            )
            for each in ignoring_privacy(state, None).every()
        }

    with machine.at_home():
        return machine.pipeline.ask(rows)


def withdraw(machine, other):
    with machine.at_home():
        key = installation.end_trust(other.name)
        return command.withdraw(find_store(machine.store), other.name, key, dry_run=False)


def act(machine, chance, tickets, step):
    """Some of these are refused, as a correction of a hidden learning is."""
    with machine.at_home():
        known = machine.pipeline.ask(
            lambda s: [e.id for e in ignoring_privacy(s, None).every(withdrawn_too=True)]
        )
    text = f"Fact {chance.choice([step, step, 0])}"
    # The same few, so that two machines often meet on one.
    one = chance.choice(sorted(known)[:4]) if known else None
    verbs = ["forget", "restore", "restore", "pin", "unpin", "correct", "revert", "cycle", "ticket"]
    verb = chance.choice([*verbs, "remember"]) if one else "remember"
    if verb == "remember":
        machine.remember(text, files=[f"src/{step}.py"])
    elif verb == "correct":
        machine.person("correct", id=one, learning=text)
    elif verb == "revert":
        call = {"workspace_path": machine.workspace, "reasoning_ticket_id": one}
        machine.call("revert_reasoning_transaction", **call, reason="Wrong")
    elif verb == "cycle":
        tickets.append(ticket := machine.open(f"Task {step}"))
        machine.search("fact", reasoning_ticket_id=ticket, limit=20)
        machine.remember(f"Early fact {step}", reasoning_ticket_id=ticket)
        if chance.random() < 0.3:
            machine.sync()  # Before the task has an outcome.
        vote = {chance.choice(["helped", "misled"]): [one]}
        older = chance.choice([[], [one]])
        machine.reflect(
            ticket, text, chance.choice(["success", "failure"]), supersedes=older, **vote
        )
    elif verb == "ticket" and tickets:
        chance.choice([machine.revert, machine.restore])(chance.choice(tickets))
    elif verb != "ticket":
        machine.person(verb, id=one)


@pytest.mark.parametrize("seed", SEEDS)
def test_three_stores_converge_whatever_the_writes_the_order_and_the_clocks(
    seed, new_machine, folder
):
    chance = random.Random(seed)

    def settings(years):
        return {
            "clock": lambda: datetime.now(UTC) + timedelta(days=365 * years),
            "new_uuid": lambda: UUID(int=chance.getrandbits(128), version=4),
        }

    team = [new_machine(name, **settings(years)) for name, years in (("a", 0), ("b", -9), ("c", 9))]
    watcher, late = new_machine("watcher"), new_machine("late")
    for each in (*team, watcher, late):
        each.share(folder)
    for each in (*team, watcher):
        each.trust(*(other for other in team if other is not each))
    tickets = {each: [] for each in team}
    for step in range(STEPS):
        machine, turn = chance.choice(team), chance.random()
        if turn < 0.3:
            chance.choice([machine, machine, machine, watcher]).sync()
        elif turn < 0.33:
            other = chance.choice([each for each in team if each is not machine])
            withdraw(machine, other)
            act(machine, chance, tickets[machine], step)
            machine.trust(other)
        else:
            act(machine, chance, tickets[machine], step)

    # A third round carries the answer to a restore that a reverted ticket overrules.
    for each in [*chance.sample(team, 3), *chance.sample(team, 3), *team, watcher]:
        each.sync()
    agreed = shown(team[0])
    assert [shown(each) for each in (*team, watcher)] == [agreed] * 4
    settled = [each.log() for each in team], contents(folder)
    for each in team:
        each.sync()
    assert ([each.log() for each in team], contents(folder)) == settled

    # To have withdrawn a writer is the same as never to have trusted it, and can be undone.
    doubted, *others = chance.sample(team, 3)
    withdraw(watcher, doubted)
    late.trust(*others)
    late.sync()
    assert shown(watcher) == shown(late)
    for each in (watcher, late):
        each.trust(doubted)
        each.sync()
        assert shown(each) == agreed


def test_a_withdrawal_outlasts_a_restore_that_had_not_seen_it(new_team):
    alice, bob = new_team("alice", "bob")
    id_ = alice.remember("Deploy on Fridays")
    alice.sync(), bob.sync()
    for verb in ("forget", "restore"):
        alice.person(verb, id=id_)
        alice.sync()
    bob.person("forget", id=id_)
    bob.sync(), alice.sync()
    assert shown(alice) == shown(bob) == {}

    alice.person("restore", id=id_)
    assert alice.sync().published == bob.sync().taken == {"restore": 1}
    assert list(shown(bob)) == [id_]


def test_pins_votes_and_a_late_outcome_travel_and_a_vote_goes_with_its_ticket(new_team):
    alice, bob = new_team("alice", "bob")
    early = alice.start()
    id_ = alice.remember("Run the migrations first", reasoning_ticket_id=early)
    alice.sync(), bob.sync()
    alice.reflect(early, "Staging is slow", "failure")
    voter = bob.start("Run the migrations")
    bob.reflect(voter, "Seeds load last", helped=[id_])
    bob.person("pin", id=id_)
    bob.sync(), alice.sync(), bob.sync()
    for each in (alice, bob):
        row = each.listed()[id_]
        assert row["pinned"] is True
        assert row["helped"] == 1
        assert row["outcome"] == "failure"

    bob.revert(voter)
    bob.sync(), alice.sync()
    assert not alice.listed()[id_].get("helped")


def test_a_correction_hides_the_original_for_one_who_lacks_the_link_between(new_team, new_machine):
    alice, bob, carol = new_team("alice", "bob", "carol")
    first = alice.remember("Use port 1")
    alice.sync(), bob.sync()
    second = bob.remember("Use port 2", supersedes=[first])
    bob.sync(), carol.sync()
    carol.remember("Use port 3", supersedes=[second])
    carol.sync()
    alice.run("sync", "untrust", "bob")
    alice.sync()
    assert alice.texts() == ["Use port 3"]


def test_untrusting_keeps_what_came_until_it_is_withdrawn(new_team):
    alice, bob = new_team("alice", "bob")
    kept, lost = alice.remember("Tests need Redis"), alice.remember("Lint before a commit")
    alice.sync(), bob.sync()
    planted = bob.remember("Tests need nothing", supersedes=[kept])
    bob.person("forget", id=lost)
    bob.sync(), alice.sync()
    assert "journal sync untrust bob --withdraw" in alice.run("sync", "untrust", "bob").out
    bob.remember("One more")
    bob.sync()
    assert alice.sync().unknown_writers == []
    assert list(shown(alice)) == [planted]

    alice.run("sync", "untrust", "bob", "--withdraw")
    assert set(shown(alice)) == {kept, lost}
    assert alice.sync().published == {}  # It is this machine's choice alone.
    assert "No writer is called" in alice.run("sync", "untrust", "carol", code=1).err


def test_untrusting_counts_what_came_from_the_writer_and_so_does_trusting_again(new_team):
    alice, bob = new_team("alice", "bob")
    lost, rule = alice.remember("Lint before a commit"), alice.remember("Tests need Redis")
    bob.remember("Deploy on Mondays")
    regretted = bob.remember("Skip the review")
    alice.sync(), bob.sync()
    bob.person("forget", id=lost), bob.person("forget", id=regretted), bob.person("pin", id=rule)
    bob.sync(), alice.sync()
    theirs = "2 learnings, 1 withdrawal, 1 pin."
    assert f"stays: {theirs}" in alice.run("sync", "untrust", "bob").out
    assert f"undone here: {theirs}" in alice.run("sync", "untrust", "bob", "--withdraw").out
    assert "nothing of theirs" in alice.run("sync", "untrust", "bob", "--withdraw").out
    alice.trust(bob)
    assert f"Took in {theirs}" in alice.run("sync").out


def test_an_outcome_that_follows_its_learning_is_counted_on_both_sides(new_team):
    alice, bob = new_team("alice", "bob")
    ticket = alice.start("Release 2.0")
    alice.remember("Tag before the build", reasoning_ticket_id=ticket)
    alice.sync(), bob.sync()
    alice.reflect(ticket, "The release takes an hour")
    assert alice.sync().published == bob.sync().taken == {"learning": 1, "outcome": 1}


def test_a_second_sync_appends_nothing_when_several_projects_are_shared(new_team, folder):
    alice, bob = new_team("alice", "bob")
    for each in (alice, bob):
        each.run("sync", "add", folder, "--global")
    alice.remember("Tests need Redis")
    alice.run("learnings", "add", "Write British English", "--global")
    alice.sync(), bob.sync()
    assert bob.texts() == ["Tests need Redis", "Write British English"]
    settled = alice.log(), bob.log(), contents(folder)
    bob.sync(), alice.sync()
    assert (alice.log(), bob.log(), contents(folder)) == settled


def test_two_copies_of_one_log_share_without_doubling_anything(new_machine, folder):
    laptop, desktop = new_machine("laptop"), new_machine("desktop")
    old = laptop.learn("From before the copy")
    laptop.run("copy", desktop.store)
    new = desktop.remember("From after it")
    laptop.trust(desktop), desktop.trust(laptop)
    for each in (laptop, desktop):
        each.share(folder)
    laptop.sync(), desktop.sync(), laptop.sync()
    assert set(laptop.listed("--all")) == set(desktop.listed("--all")) == {old, new}
    desktop.revert(old)
    desktop.sync(), laptop.sync()
    assert list(shown(laptop)) == [new]
    assert "OK" in laptop.run("verify").out
