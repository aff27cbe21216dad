"""A learning that has been corrected very many times."""

import pytest

from journal import limits
from projections.cache import database


def correct(machine, id_, times):
    """Returns the id of the last correction."""
    for number in range(times):
        id_ = machine.remember(f"The limit is {id_[:8]}, in step {number}", supersedes=[id_])
    return id_


def test_a_teammate_loses_the_first_text_when_an_entry_cannot_name_the_whole_chain(
    new_team, monkeypatch
):
    monkeypatch.setattr(limits, "LIST_ITEMS", 6)
    alice, bob = new_team("alice", "bob")
    newest = alice.remember("The limit is five")
    for _ in range(3):
        alice.sync()
        bob.sync()
        assert list(bob.listed()) == [newest]
        newest = correct(alice, newest, 9)


@pytest.mark.parametrize(
    "command",
    [("sync", "--dry-run"), ("audit", "--html", "PAGE"), ("learnings", "--all", "--json")],
)
def test_the_work_grows_with_the_chain_and_no_faster(new_team, tmp_path, monkeypatch, command):
    [alice] = new_team("alice")
    monkeypatch.chdir(tmp_path)
    if command[0] == "learnings":
        command += ("--workspace", alice.workspace)
    connect = database._connect

    def steps_of_sqlite():
        steps = []

        def counting(*arguments, **options):
            db = connect(*arguments, **options)
            db.set_progress_handler(lambda: steps.append(1), 10)
            return db

        with monkeypatch.context() as patch:
            patch.setattr(database, "_connect", counting)
            alice.run(*command)
        return len(steps)

    newest = correct(alice, alice.remember("The limit is five"), 19)
    short = steps_of_sqlite()
    correct(alice, newest, 60)
    assert short < steps_of_sqlite() < 5 * short
