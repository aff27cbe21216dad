"""Each fault is named, stops nothing else, loses nothing, and is fixed by syncing again."""

import json
import os
import shutil
import socketserver
import sys
import threading
from hashlib import sha256
from itertools import count
from unittest.mock import patch

import pytest

from journal import disk, limits
from journal.files.log import FileLog
from journal.store import find_store
from projections.learnings.visible import Visible
from server.sync import git_runner, shares
from server.sync.folder import Folder
from tests.support import postgres
from tests.support.inline import contents


def newer(data):
    head = json.dumps({"v": 2, "anything": "else"}).encode()
    return data + b'{"hash":"%s","head":%s}\n' % (sha256(head).hexdigest().encode(), head)


def test_a_bad_feed_is_named_and_skipped_while_the_others_go_on(new_team, folder):
    alice, bob, carol = new_team("alice", "bob", "carol")
    alice.remember("Deploy with care")
    alice.sync()
    older = (path := alice.feed_in(folder)).read_bytes()
    alice.remember("Deploy on Mondays")
    alice.sync(), bob.sync(), carol.sync()
    faults = {
        "was altered": lambda data: data.replace(b"Mondays", b"Fridays"),
        "was rolled back": lambda data: older,
        "is incomplete": lambda data: data[:-100],
        "was replaced by another": lambda data: carol.feed_in(folder).read_bytes(),
    }
    for number, (words, spoil) in enumerate(faults.items()):
        mine, theirs = alice.remember(f"Alice {number}"), carol.remember(f"Carol {number}")
        alice.sync(), carol.sync()
        path.write_bytes(spoil(path.read_bytes()))
        (problem,) = bob.sync(fails=True).problems
        assert problem.startswith("The feed of alice")
        assert words in problem
        listed = bob.listed()
        assert mine not in listed
        assert theirs in listed
        assert "would be" in " ".join(alice.run("sync", "--dry-run").out.split())
        assert alice.sync().notes
        assert bob.sync().taken == {"learning": 1}

    path.write_bytes(sound := newer(path.read_bytes()))
    assert "format 2, which this release does not know" in bob.run("sync", code=1).err
    assert "Upgrade" in alice.sync(fails=True).problems[0]
    assert path.read_bytes() == sound
    with patch.object(limits, "FEED_BYTES", len(sound) - 1):
        assert "the limit is" in bob.sync(fails=True).problems[0]
    assert "too large" in bob.run("sync", "status").out


def test_other_files_in_the_folder_are_left_alone_and_no_link_is_followed(new_team, folder):
    alice, bob = new_team("alice", "bob")
    alice.remember("A fact")
    alice.sync()
    path = alice.feed_in(folder)
    shutil.copy(path, folder / f"{path.stem} (conflicted copy).jsonl")
    (folder / "--upload-pack=x").write_text("")
    assert bob.sync().taken == {"learning": 1}
    if sys.platform != "win32":
        os.mkfifo(folder / path.name.replace(path.suffixes[0], "." + "0" * 32))
        (folder / path.name.replace(path.suffixes[0], "." + "1" * 32)).symlink_to(path)
        assert ["not a plain file" in each for each in bob.sync(fails=True).problems] == [True] * 2


def test_a_folder_that_is_away_is_not_made_again_and_shows_in_status_and_doctor(new_team, folder):
    (alice,) = new_team("alice")
    alice.remember("Written on the train")
    away = folder.rename(folder.with_name("away"))
    assert "Mount it" in alice.run("sync", code=1).err
    assert not folder.exists()
    status = alice.run("sync", "status").out
    assert "Waiting to be published: 1 learning" in status
    assert "Mount it" in status
    with patch("cli.get_started.doctor.client_checks.findings", return_value=[]):
        checks = alice.run("doctor", "--json", code=1).json["checks"]
    assert [each["check"] for each in checks if each["status"] == "problem"] == ["sync"]
    away.rename(folder)
    assert alice.sync().published == {"learning": 1}
    assert "failed" not in alice.run("sync", "status").out


def test_a_copied_home_folder_is_a_fork_that_a_new_feed_fixes(new_team, new_machine, folder):
    alice, bob = new_team("alice", "bob")
    alice.remember("Before the copy")
    alice.sync()
    shutil.copytree(alice.folder, alice.folder.with_name("copy"))
    alice.remember("On the laptop")
    alice.sync(), bob.sync()
    laptops = (path := alice.feed_in(folder)).read_bytes()
    twin = new_machine("copy")
    twin.remember("On the desktop")
    assert "is forked" in twin.sync(fails=True).problems[0]
    assert path.read_bytes() == laptops

    # As when both write before the folder has been copied across.
    path.unlink()
    twin.sync()
    assert "is forked" in bob.sync(fails=True).problems[0]
    assert "On the desktop" not in bob.texts()

    path.write_bytes(laptops)
    twin.sync(fails=True)
    twin.run("sync", "remove", "--workspace", twin.workspace)
    twin.share(folder)
    twin.sync(), bob.sync()
    assert twin.texts() == bob.texts() == ["Before the copy", "On the desktop", "On the laptop"]


def test_a_feed_is_a_witness_to_a_removed_tail_for_its_writer_and_for_a_teammate(
    new_team, new_machine, folder
):
    alice, bob = new_team("alice", "bob")
    alice.remember("Kept")
    length = len(alice.log())
    alice.remember("Cut off")
    alice.sync(), bob.sync()
    alice.close()

    def verify_at_bobs(code):
        with patch.object(bob, "store", alice.store):
            return bob.run("verify", code=code).out

    assert "is from the feed of alice" in verify_at_bobs(0)
    os.truncate(next((alice.store / "log").glob("*.jsonl")), length)
    shutil.rmtree(alice.store / "cache")
    assert "Its tail was removed" in alice.run("verify", code=1).out
    assert "Its tail was removed" in verify_at_bobs(1)
    assert "Its tail was removed" in " ".join(alice.run("audit", code=1).out.split())
    assert "Its tail was removed" in " ".join(alice.run("checkpoint", code=1).err.split())

    # Writing on does not replace the evidence.
    alice, published = new_machine("alice"), alice.feed_in(folder).read_bytes()
    alice.remember("Written since")
    assert "no longer holds event" in alice.sync(fails=True).problems[0]
    assert alice.feed_in(folder).read_bytes() == published
    assert "was rewritten" in " ".join(alice.run("verify", code=1).out.split())

    alice.run("sync", "remove", folder, "--workspace", alice.workspace)
    alice.share(folder)
    alice.sync()
    assert alice.texts() == ["Cut off", "Kept", "Written since"]
    alice.run("verify")

    with patch("cli.undo.redact._read_secret", return_value="Cut off"):
        alice.run("redact", "--yes")
    assert "does not reach the feed" in alice.sync().notes[0]
    assert alice.sync().notes == []


def test_a_project_that_a_teammate_knows_by_another_name_gets_a_hint(new_machine, folder):
    alice, bob = new_machine("alice"), new_machine("bob", "/srv/fork")
    alice.share(folder), bob.share(folder)
    assert alice.sync().notes == []
    bob.trust(alice)
    assert "names it alike" in bob.sync().notes[0]
    bob.workspace = alice.workspace
    bob.run("sync", "remove", "--workspace", "/srv/fork")
    bob.share(folder)
    assert bob.sync().notes == []


def test_a_store_that_shares_again_takes_up_its_old_feed(new_team, folder):
    (alice,) = new_team("alice")
    alice.remember("Once")
    alice.sync()
    assert "stays there" in alice.run("sync", "remove", "--workspace", alice.workspace).out
    alice.remember("Twice")
    assert "No project is shared" in alice.run("sync").out
    alice.share(folder)
    assert alice.sync().published == {"learning": 1}
    assert len(contents(folder)) == 1


def test_a_store_that_is_moved_goes_on_syncing_and_a_copy_does_not(new_team, folder):
    (alice,) = new_team("alice")
    alice.remember("Once")
    alice.sync()
    alice.run("backup", backup := alice.folder / "backup")
    alice.remember("Twice")
    alice.close()
    alice.store = alice.store.rename(alice.folder / "moved")
    assert alice.sync().published == {"learning": 1}
    alice.store = backup
    assert "No project is shared" in alice.run("sync").out
    alice.run("verify")
    assert len(contents(folder)) == 1


def test_a_store_on_postgresql_syncs_too(new_team, folder):
    alice, bob = new_team("alice", "bob")
    bob.store = postgres.database().url()
    bob.share(folder)
    bob.run("learnings", "add", "From the database", "--workspace", bob.workspace)
    alice.remember("The login is plum-otter-77")
    alice.sync(), bob.sync()
    with patch("cli.undo.redact._read_secret", return_value="plum-otter-77"):
        alice.run("redact", "--yes")
    alice.sync(), bob.sync()
    assert alice.texts() == bob.texts() == ["From the database", "The login is *************"]
    assert "is from this store's feed" in bob.run("verify").out


class Killed(BaseException):
    pass


def test_a_sync_that_dies_before_or_after_any_write_is_finished_by_the_next(new_team):
    alice, bob = new_team("alice", "bob")
    writes = ((disk, "replace"), (FileLog, "append"), (Folder, "publish"))
    for fatal in count():
        gone = alice.remember(f"Alice {fatal}")
        alice.sync()
        alice.person("forget", id=gone)
        kept = alice.remember(f"Still {fatal}")
        alice.sync()
        bob.person("pin", id=(pinned := bob.remember(f"Bob {fatal}")))
        moments = count()

        def dying(write, moments=moments, fatal=fatal):
            def run(*arguments, **named):
                if next(moments) == fatal:
                    raise Killed
                result = write(*arguments, **named)
                if next(moments) == fatal:
                    raise Killed
                return result

            return run

        with pytest.MonkeyPatch.context() as patches:
            for owner, name in writes:
                patches.setattr(owner, name, dying(getattr(owner, name)))
            try:
                bob.sync()
                break
            except Killed:
                pass
        bob.sync(), alice.sync()
        live, pins = alice.ids(Visible.every), alice.ids(Visible.pins)
        assert live == bob.ids(Visible.every)
        assert pins == bob.ids(Visible.pins)
        assert kept in live
        assert gone not in live
        assert pinned in pins
    assert fatal >= 8


def test_a_second_sync_waits_for_the_first_and_calls_do_not(new_team):
    (alice,) = new_team("alice")
    with alice.at_home(), shares.locked(find_store(alice.store)):
        alice.remember("Meanwhile")
        with patch.object(limits, "SYNC_WAIT_SECONDS", 0.05):
            said = alice.run("sync", code=1).err
    assert said.startswith("Waiting for another sync")
    assert "Another sync has been running" in said
    assert not alice.run("sync", "--dry-run").err
    assert alice.sync().published == {"learning": 1}


def test_a_refused_push_and_a_killed_git_lose_nothing(new_team, bare):
    alice, bob = new_team("alice", "bob", target=bare.bare)
    alice.remember("Wait for me")
    bare.git("--git-dir", bare.bare, "config", "receive.hideRefs", "refs/journal")
    (problem,) = alice.sync(fails=True).problems
    assert "did not take the push: deny updating a hidden ref. You need" in problem
    assert alice.run("sync", "status", "--json").json["targets"][0]["waiting"] == {"learning": 1}

    bare.git("--git-dir", bare.bare, "config", "--unset", "receive.hideRefs")
    run = git_runner.run

    def dies_after_the_push(words, **more):
        done = run(words, **more)
        if "push" in words:
            (next(alice.home.rglob("mirror.git")) / "packed-refs.lock").touch()
            raise Killed
        return done

    with patch.object(git_runner, "run", dies_after_the_push), pytest.raises(Killed):
        alice.sync()
    assert alice.sync().published == {}
    assert bob.sync().taken == {"learning": 1}
    refs = bare.git("--git-dir", bare.bare, "for-each-ref", "--format=%(refname)").split()
    assert [each.split("/")[1] for each in refs] == ["heads", "journal", "journal"]


def test_a_failed_fetch_gives_gits_cause_without_its_labels_and_advice(new_team, bare):
    (alice,) = new_team("alice", target=bare.bare)
    bare.bare.rename(bare.bare.with_name("away"))
    (problem,) = alice.sync(fails=True).problems
    assert "fatal" not in problem
    assert "does not appear to be a git repository. Check the network" in problem


@pytest.mark.parametrize(
    "answer", [b"", b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\n\r\n"], ids=["silent", "401"]
)
def test_git_uses_the_checkouts_settings_and_neither_hangs_nor_prompts_nor_shows_a_password(
    answer, new_machine, bare, cleanup, monkeypatch
):
    requests = []
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def respond(connection, *_):
        requests.append(connection.recv(10_000))
        connection.sendall(answer) if answer else connection.recv(1)

    host = cleanup.enter_context(socketserver.TCPServer(("127.0.0.1", 0), respond))
    threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
    cleanup.callback(host.shutdown)
    login = "me@" if answer else "me:hunter2@"
    bare.git("remote", "add", "origin", f"http://{login}127.0.0.1:{host.server_address[1]}/a.git")
    bare.git("config", "http.extraHeader", "X-From: the checkout")
    alice = new_machine("alice", bare.folder)
    said = alice.share("origin").out
    with patch.object(limits, "SYNC_GIT_SECONDS", 60 if answer else 1.5):
        (problem,) = alice.sync(fails=True).problems
    if answer:
        assert "terminal prompts disabled" in problem
        assert requests[0].count(b"X-From: the checkout") == 1
    else:
        assert "no answer in 1.5 seconds" in problem
    assert "hunter2" not in said + problem + alice.run("sync", "status").out + alice.log().decode()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["add", "orign"], "is no remote of this checkout, git URL or folder"),
        (["add", "ext::sh -c id"], "is a command"),
        (["add", "missing/repository.git"], "make a folder or a repository first"),
        (["remove"], "is not shared"),
        (["trust", "bob", "ed25519:abc"], "not a whole key"),
        (["trust", "</x>", "ed25519:" + "a" * 64], "cannot be a writer's name"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(arguments, words, run, home, monkeypatch):
    monkeypatch.chdir(home)
    assert words in run("sync", *arguments, code=1).err
    assert not contents(home)


def test_a_folder_in_a_checkout_and_ones_own_key_each_get_a_warning(new_machine, bare, folder):
    alice, bob = new_machine("alice"), new_machine("bob")
    assert "a folder in the checkout" in alice.share(bare.folder / "feeds").err
    assert "a folder in the checkout" not in alice.share(folder).err
    assert "own key" in alice.run("sync", "trust", "bob", alice.key).err
    assert not alice.run("sync", "trust", "robert", bob.key).err


def test_a_remote_with_sha256_ids_carries_feeds(new_team, bare, tmp_path):
    remote = tmp_path / "sha256.git"
    bare.git("init", "--quiet", "--bare", "--object-format=sha256", remote)
    alice, bob = new_team("alice", "bob", target=remote.as_uri())
    for text in ("The first from Alice", "The second from Alice"):
        alice.remember(text)
        alice.sync()
        bob.sync()
        assert text in bob.texts()
