"""A real server that syncs in the background."""

import time
from contextlib import closing

from journal.store import find_store
from server.commands.sync import shares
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
