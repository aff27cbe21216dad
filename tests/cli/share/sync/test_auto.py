"""A real server that syncs in the background."""

import socketserver
import sys
import threading
import time
from contextlib import closing
from unittest.mock import patch

import pytest

from journal.store import find_store
from server.sync import auto, shares
from server.sync.session import SyncSession
from tests.support.wire import PATIENCE, Wire


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_server_syncs_at_its_start_and_after_a_learning_and_no_call_waits_for_it(
    new_team, folder
):
    alice, bob = new_team("alice", "bob")
    alice.share(folder, "--auto")
    bob.remember("From Bob")
    bob.sync()
    store = find_store(alice.store)
    with alice.at_home():
        with closing(Wire(alice.store)) as server:
            with shares.locked(store):  # As a sync that the network holds up would.
                assert server.found("Bob") == []
            until(lambda: shares.listed(store)[0].synced)
            assert server.found("Bob") == ["From Bob"]
            server.remember("The session's last words")
        until(lambda: b"last words" in alice.feed_in(folder).read_bytes())
        with shares.locked(store):
            pass
    assert bob.sync().taken == {"learning": 1}


def test_a_withdrawal_made_during_a_sync_is_still_due_after_it(new_team, folder):
    (alice,) = new_team("alice")
    alice.share(folder, "--auto")
    id_, merge = alice.remember("Deploy on Fridays"), SyncSession.merge
    alice.sync()

    def is_due():
        with alice.at_home():
            (share,) = shares.listed(find_store(alice.store))
            return auto.is_due(share, forgotten_at)

    def overtaken(*arguments, **named):
        moved = merge(*arguments, **named)
        alice.person("forget", id=id_)
        return moved

    with patch.object(SyncSession, "merge", overtaken):
        assert alice.sync().published == {}
    forgotten_at = len(alice.log().splitlines())
    assert is_due()
    assert alice.sync().published == {"withdrawal": 1}
    assert not is_due()


@pytest.mark.skipif(sys.platform == "win32", reason="The dialog is a shell script.")
def test_background_sync_opens_no_login_dialog(new_machine, bare, tmp_path, cleanup, monkeypatch):
    def refuse(connection, *_):
        connection.recv(10_000)
        connection.sendall(b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\n\r\n")

    host = cleanup.enter_context(socketserver.TCPServer(("127.0.0.1", 0), refuse))
    threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
    cleanup.callback(host.shutdown)
    (dialog := tmp_path / "dialog").write_text(f"#!/bin/sh\ntouch '{tmp_path}/opened'\n")
    dialog.chmod(0o755)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_ASKPASS", str(dialog))
    bare.git("config", "core.askPass", dialog)
    bare.git("remote", "add", "origin", f"http://127.0.0.1:{host.server_address[1]}/a.git")
    alice = new_machine("alice", bare.folder)
    alice.share("origin", "--auto")
    with alice.at_home(), closing(Wire(alice.store)):
        until(lambda: "cannot be fetched" in alice.run("sync", "status", code=None).out)
    assert not (tmp_path / "opened").exists()
