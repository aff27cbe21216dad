"""A redacted secret does not come back."""

import shutil
import subprocess

import pytest

from tests.support.inline import holding

SECRET = "tangerine-walrus-4471"


@pytest.mark.parametrize("published", ["never", "before the redaction", "and taken in"])
def test_a_secret_in_a_task_that_a_correction_took_over_is_masked_everywhere(
    published, new_team, folder
):
    alice, bob = new_team("alice", "bob")
    ticket = alice.start(f"Log in to Zoë's box with {SECRET}")
    alice.reflect(ticket, "Staging is slow")
    alice.sync(), bob.sync()
    bob.person("correct", id=ticket, learning="Staging is slow on Mondays")
    if published != "never":
        bob.sync()
    if published == "and taken in":
        alice.sync()
    alice.redact(SECRET)
    alice.sync()
    assert not holding(alice.folder, SECRET)
    bob.sync(), alice.sync()
    assert not holding(folder, SECRET) + holding(alice.folder, SECRET) + holding(bob.folder, SECRET)
    assert alice.texts() == bob.texts() == ["Staging is slow on Mondays"]
    assert "OK" in bob.run("verify").out


def test_a_secret_that_a_correction_repeats_is_masked(new_team, folder):
    alice, bob = new_team("alice", "bob")
    id_ = alice.remember(f"Staging takes {SECRET}")
    alice.sync(), bob.sync()
    bob.remember(f"Give {SECRET} to staging, twice", supersedes=[id_])
    assert holding(folder, SECRET)
    assert holding(bob.folder, SECRET)
    alice.redact(SECRET)
    alice.sync(), bob.sync()
    assert not holding(folder, SECRET) + holding(bob.folder, SECRET)


@pytest.mark.parametrize("loses", ["the old feed", "sync's settings", "nothing"])
def test_a_restored_backup_is_redacted_again_before_it_is_published(
    loses, new_team, new_machine, folder, tmp_path
):
    (alice,) = new_team("alice")
    alice.remember(f"Staging takes {SECRET}")
    alice.think(f"So it is {SECRET}")
    alice.sync()
    alice.run("backup", tmp_path / "backup")
    alice.redact(SECRET)
    alice.sync()
    alice.close()
    shutil.rmtree(alice.store)
    shutil.copytree(tmp_path / "backup", alice.store)
    alice = new_machine("alice")
    if loses == "the old feed":
        alice.feed_in(folder).unlink()
    if loses == "sync's settings":
        shutil.rmtree(next(alice.home.rglob("sync/stores")))
    else:
        alice.run("sync", "remove", "--workspace", alice.workspace)
    alice.share(folder)
    alice.sync()
    assert holding(folder, "Staging takes")
    assert not holding(folder, SECRET) + holding(alice.folder, SECRET)


def in_mirrors(machine):
    show = ("cat-file", "--batch-all-objects", "--batch")
    return b"".join(
        subprocess.run(["git", "--git-dir", each, *show], capture_output=True, check=True).stdout
        for each in machine.home.rglob("mirror.git")
    ).decode(errors="replace")


def test_a_teammates_text_that_is_redacted_here_stays_in_no_mirror(new_team, bare):
    alice, bob = new_team("alice", "bob", target=bare.bare)
    alice.remember(f"Staging takes {SECRET}")
    alice.sync(), bob.sync()
    assert SECRET in in_mirrors(bob)
    bob.redact(SECRET)
    assert SECRET not in in_mirrors(bob)
    bob.sync()
    assert SECRET not in in_mirrors(bob)
    assert not holding(bob.folder, SECRET)
