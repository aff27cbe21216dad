"""Only what was written for a project, and is neither private nor withdrawn, is published."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest

from journal.facts.learnings import LearningMadePrivate
from server.importing.batch import Batch
from server.sync import shares
from server.sync.installation import SyncError
from tests.support.inline import SAMPLES, holding
from tests.support.lessons import clone
from tests.support.repository import Repository

A, B = "https://example.com/acme/a", "https://example.com/other/b"


@pytest.fixture
def shop(tmp_path):
    made = Repository(tmp_path / "shop", {".gitignore": "CLAUDE.local.md\n"})
    made.git("remote", "add", "origin", A)
    return made


@pytest.fixture
def alice(new_machine, shop):
    return new_machine("alice", shop.path)


@contextmanager
def without_the_rules():
    """As 0.2.0 synced."""
    with (
        patch("server.sync.gate.Gate.why_it_stays", return_value=None),
        patch("server.sync.own_feed.OwnFeed.wrongly_published", return_value=[]),
    ):
        yield


def test_a_former_remotes_learnings_are_listed_and_go_only_when_asked(
    alice, shop, folder, tmp_path
):
    alice.person("add", learning="Before the split", workspace_path=shop.path, pin=True)
    other = clone(shop, tmp_path / "other", origin=A)
    shop.git("remote", "set-url", "origin", B)
    alice.remember("Written in B")
    alice.remember("Afterwards in A", workspace_path=str(other))
    said = alice.share(folder, "--yes").out
    assert alice.sync().published == {"learning": 1}
    assert holding(folder, "Written in B")
    assert "1 learning of example.com/acme/a" in said

    alice.share(folder, "--inherited")
    assert alice.sync().published == {"learning": 1, "pin": 1}
    assert not holding(folder, "Afterwards")


def test_a_withdrawal_of_a_former_teammates_learning_does_not_reach_the_heir(
    alice, shop, folder, new_machine, tmp_path
):
    bob = new_machine("bob", clone(shop, tmp_path / "bobs", origin=A))
    id_ = bob.remember("Deploy on Fridays")
    bob.remember("Something for the heir to inherit")
    alice.trust(bob), alice.share(folder), bob.share(folder)
    bob.sync(), alice.sync()
    alice.person("forget", id=id_, reason="Initech complained")
    shop.git("remote", "set-url", "origin", B)
    alice.share(tmp_path / "of-b")
    alice.run("sync")
    assert holding(alice.store, "Initech")
    assert holding(tmp_path / "of-b", "seal")
    assert not holding(tmp_path / "of-b", "Initech")


def test_a_name_from_a_variable_publishes_nothing_of_the_folder_it_was_used_in(
    alice, shop, folder, new_machine, tmp_path, monkeypatch
):
    alice.remember("Only about A")
    monkeypatch.setenv("REASONING_PROJECT", "billing")
    named = new_machine("alice", shop.path)
    named.search("anything")
    named.workspace = Repository(tmp_path / "billing", {"a": "b"}).path
    named.share(folder)
    assert named.sync().published == {}
    assert named.texts() == []

    named.workspace = shop.path
    named.share(folder, "--inherited")
    assert named.sync().published == {"learning": 1}


def test_of_a_starters_clones_only_this_ones_past_travels(new_machine, folder, tmp_path):
    starter = Repository(tmp_path / "starter", {"README": "Start"})
    one, two = (clone(starter, tmp_path / name, origin="") for name in ("one", "two"))
    alice = new_machine("alice", one)
    alice.learn("Of the first clone", workspace_path=str(one))
    alice.remember("Of the second clone", workspace_path=str(two))
    alice.workspace = str(one.rename(tmp_path / "moved"))
    starter.git("-C", alice.workspace, "remote", "add", "origin", B)
    said = " ".join(alice.share(folder).out.split())
    alice.sync()
    assert holding(folder, "Of the first clone")
    assert not holding(folder, "Of the second clone")
    assert f"1 learning of {two}" in said
    assert "1 learning so far" in said


def test_what_a_plain_folder_learned_travels_once_it_has_a_remote(new_machine, folder, tmp_path):
    (tmp_path / "plain").mkdir()
    alice = new_machine("alice", tmp_path / "plain")
    alice.remember("Before git")
    made = Repository(tmp_path / "plain", {"README": "Start"})
    alice.remember("Before the remote")
    made.git("remote", "add", "origin", B)
    alice.share(folder)
    assert alice.sync().published == {"learning": 2}


def test_a_private_learning_its_echo_and_its_correction_stay_until_shared(alice, shop, folder):
    text = "The Initech contract renews every March through their portal"
    here = ("--workspace", shop.path, "--json")
    id_ = alice.run("learnings", "add", text, "--private", "--pin", *here).json["learning_id"]
    alice.share(folder)
    alice.search("Initech contract")
    alice.remember(f"{text} site")
    assert alice.sync().published == {}
    new = alice.run("learnings", "correct", id_, "Initech renews in May", *here).json
    assert new["private"]
    assert alice.sync().published == {}

    alice.run("learnings", "share", new["learning_id"])
    alice.sync()
    assert holding(folder, "renews in May")
    assert not holding(folder, "March")


@pytest.fixture
def imported(alice, shop, tmp_path):
    """As 0.2.0 imported them, with no private mark."""
    shop.commit({"CLAUDE.md": "- Run the linter before each commit.\n"})
    shop.write({"CLAUDE.local.md": "- My sandbox is called tangerine.\n"})
    (tmp_path / "CLAUDE.md").write_text("- My manager prefers short walrus reports.\n")
    add = Batch.add

    def unmarked(batch, entry, facts, *more, **body):
        kept = [each for each in facts if not isinstance(each, LearningMadePrivate)]
        add(batch, entry, kept, *more, **body)

    with patch.object(Batch, "add", unmarked):
        alice.run("import", shop.path)
        alice.run("import", tmp_path / "CLAUDE.md", "--workspace", shop.path)


def test_an_import_without_the_mark_travels_only_from_a_tracked_file(alice, imported, folder):
    alice.share(folder)
    assert alice.sync().published == {"learning": 1}
    assert holding(folder, "Run the linter")
    assert not any(row["private"] for row in alice.listed().values())
    private = alice.run("sync", "--dry-run", "--json").json["targets"][0]["private"]
    alice.run("learnings", "share", *private)
    assert alice.sync().published == {"learning": 2}


def test_another_servers_store_is_private_when_imported(alice, shop, folder):
    alice.run("import", SAMPLES / "reasoning_storage", "--remap", f"/srv/app={shop.path}")
    alice.share(folder)
    assert alice.texts()
    assert alice.sync().published == {}


def test_only_the_correction_of_an_unpublished_learning_travels(new_team, folder):
    alice, bob = new_team("alice", "bob")
    old = alice.remember("Initech needs CSV exports")
    new = alice.remember("One customer needs CSV exports", supersedes=[old])
    gone = alice.remember("Initech pays late", supersedes=[alice.remember("Initech pays")])
    alice.person("forget", id=gone)
    alice.sync(), bob.sync()
    assert not holding(folder, "Initech")
    assert bob.texts() == ["One customer needs CSV exports"]

    alice.revert(new)
    alice.sync(), bob.sync()
    assert bob.texts() == ["Initech needs CSV exports"]


def test_a_learning_corrected_after_a_failed_push_does_not_travel(new_team, folder):
    alice, bob = new_team("alice", "bob")
    old = alice.remember("Initech needs CSV exports")
    with patch("server.sync.folder.Folder.publish", side_effect=SyncError("Refused")):
        alice.sync(fails=True)
    alice.remember("One customer needs CSV exports", supersedes=[old])
    alice.sync(), bob.sync()
    assert not holding(folder, "Initech")
    assert bob.texts() == ["One customer needs CSV exports"]


def test_a_dry_run_prints_the_texts_that_would_leave(alice, folder):
    alice.share(folder)
    ticket = alice.start("Release 2.0")
    alice.reflect(ticket, "Tag first\x1b[2J\nthen build", files=["Makefile"])
    said = alice.run("sync", "--dry-run").out
    for text in ("Tag first", "then build", "task: Release 2.0", "files: Makefile"):
        assert text in said
    assert "\x1b" not in said
    alice.sync()
    alice.person("forget", id=ticket, reason="We stopped tagging")
    said = alice.run("sync", "--dry-run").out
    assert "reason: We stopped tagging" in said
    assert "Tag first" not in said


def test_what_an_earlier_release_published_wrongly_is_named_once(alice, shop, imported, folder):
    foreign = alice.remember("Only about A")
    shop.git("remote", "set-url", "origin", B)
    early = alice.remember("Initech needs CSV")
    fine = alice.remember("One customer needs CSV", supersedes=[early])
    (local,) = (id_ for id_, row in alice.listed().items() if "tangerine" in row["learning"])
    alice.share(folder)
    with without_the_rules():
        alice.sync()
    with alice.at_home():
        (share,) = shares.listed(alice.pipeline.store)
        share.checked = False
        shares.save(alice.pipeline.store, share)

    alice.sync()  # In the background, where nobody reads it.
    said = " ".join(alice.run("sync").out.split())
    for named in (foreign[:8], early[:8], local[:8], "journal learnings forget"):
        assert named in said
    assert fine[:8] not in said
    assert foreign[:8] not in alice.run("sync").out
