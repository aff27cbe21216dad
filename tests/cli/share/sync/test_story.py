"""Two people with clones of one repository, through its remote and through a folder."""

import json

import pytest

from tests.support.inline import contents, holding
from tests.support.repository import Repository

SECRET = "tangerine-walrus-4471"


@pytest.mark.parametrize("through", ["git", "folder"])
def test_a_learning_is_shared_corrected_withdrawn_and_redacted(
    through, tmp_path, bare, folder, new_machine
):
    for name in ("one", "two"):
        bare.git("clone", "--quiet", bare.bare, tmp_path / name)
    alice, bob = new_machine("alice", tmp_path / "one"), new_machine("bob", tmp_path / "two")
    target = "origin" if through == "git" else folder

    def published():
        if through == "folder":
            return b"".join(contents(folder).values()).decode()
        return bare.git("--git-dir", bare.bare, "log", "--patch", "--glob=refs/journal")

    ticket = alice.start("Release 2.0")
    alice.think("A private thought about salaries")
    alice.reflect(ticket, f"The changelog is {alice.workspace}/CHANGES.md", files=["CHANGES.md"])
    alice.remember("Another project's deploy needs a VPN", workspace_path="/srv/other")
    before = contents(tmp_path / "one")
    assert "What will leave this machine: 1 learning so far" in alice.share(target).out
    assert not published()
    assert "Published 1 learning. Took in nothing." in alice.run("sync").out
    assert contents(tmp_path / "one") == before
    assert "The changelog is CHANGES.md" in published()
    for private in ("salaries", "VPN", str(tmp_path), "/srv"):
        assert private not in published()

    # A clone plants nothing until its writer is trusted.
    bob.share(target)
    assert f"journal sync trust NAME {alice.key}" in bob.run("sync").out
    assert bob.texts() == []
    (shared,) = bob.run("sync", "status", "--json").json["targets"]
    assert [(each["key"], each["learnings"]) for each in shared["unknown_writers"]] == [
        (alice.key, 1)
    ]
    bob.run("sync", "trust", "alice", alice.run("sync", "key").out)
    alice.trust(bob)
    log = bob.log()
    assert bob.run("sync", "--dry-run", "--json").json["targets"][0]["taken"] == {"learning": 1}
    assert bob.log() == log
    assert bob.sync().taken == {"learning": 1}

    working = bob.open("Write the release notes")
    (row,) = bob.search("changelog", reasoning_ticket_id=working)
    assert (row["learning_id"], row["author"]) == (ticket, "agent (alice)")
    assert (row["task"], row["outcome"], row["files"]) == ("Release 2.0", "success", ["CHANGES.md"])
    assert row["timestamp"] == alice.listed()[ticket]["timestamp"]

    # Its citation came with it, and is checked against this checkout.
    Repository(tmp_path / "two").git("mv", "CHANGES.md", "NEWS.md")
    (row,) = bob.search("changelog", reasoning_ticket_id=working)
    assert row["stale"] == [{"what": "CHANGES.md", "change": "renamed", "to": "NEWS.md"}]

    alice.revert(ticket, reason="It was renamed")
    assert alice.sync().published == {"withdrawal": 1}
    assert bob.sync().taken == {"withdrawal": 1}
    told = bob.think("Next, the notes").text
    assert f"Withdrawn: learning {ticket}" in told
    assert "It was renamed" in told
    assert working in json.dumps(bob.run("impact", ticket, "--json").json)

    # Two corrections at once both stay, and go to review.
    alice.restore(ticket)
    alice.sync(), bob.sync()
    alice.remember("The changelog is NEWS.md", supersedes=[ticket])
    bob.run("learnings", "correct", ticket, "Release notes go in docs/news")
    alice.sync(), bob.sync(), alice.sync()
    both = ["Release notes go in docs/news", "The changelog is NEWS.md"]
    assert alice.texts() == bob.texts() == both
    review = alice.run("learnings", "review", "--workspace", alice.workspace, "--json").out
    assert all(id_ in review for id_ in alice.listed())

    leaked = alice.remember(f"The staging login is {SECRET}, says “Zoë”")
    alice.sync(), bob.sync()
    assert holding(bob.store, SECRET)
    assert "journal sync" in alice.redact(SECRET).err
    assert "may keep" in " ".join(alice.run("sync").out.split())
    assert bob.sync().taken == {"redaction": 1}
    assert SECRET not in published()
    assert not holding(alice.folder, SECRET) + holding(bob.folder, SECRET)
    assert not [*alice.home.rglob("*.git"), *bob.home.rglob("*.git")]  # Their objects are packed.
    masked = f"The staging login is {'*' * len(SECRET)}, says “Zoë”"
    assert bob.listed()[leaked]["learning"] == alice.listed()[leaked]["learning"] == masked

    settled = alice.log(), bob.log(), published()
    for each in (alice, bob, alice):
        assert each.sync().published == {}
        assert each.sync().taken == {}
        assert "is from this store's feed" in each.run("verify").out
    assert (alice.log(), bob.log(), published()) == settled
    assert bob.run("replay", "--check", "--json").json["cache"] == "matches"


def test_a_correction_that_is_forgotten_before_it_leaves_keeps_its_text_here(new_team, folder):
    alice, bob = new_team("alice", "bob")
    original = alice.remember("Invoices go out on Fridays")
    alice.sync()
    alice.person("forget", id=alice.remember("Globex pays on Mondays", supersedes=[original]))
    alice.sync()
    bob.sync()
    assert b"Globex" not in alice.feed_in(folder).read_bytes()
    assert bob.texts() == alice.texts() == []
