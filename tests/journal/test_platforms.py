"""What differs on macOS and Windows."""

import errno
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from journal import disk
from server.sync import installation
from server.sync.folder import Folder


@pytest.fixture
def mac(monkeypatch):
    """Its `error` is what F_FULLFSYNC fails with, and `synced` lists the calls of fsync."""

    def fcntl(descriptor, command):
        raise OSError(system.error, os.strerror(system.error))

    system = SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51, synced=[])
    monkeypatch.setitem(sys.modules, "fcntl", system)
    monkeypatch.setattr(disk, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(os, "fsync", system.synced.append)
    return system


def test_a_volume_without_full_sync_gets_fsync(mac):
    mac.error = errno.ENOTSUP
    disk.sync(7)
    assert mac.synced == [7]


def test_a_full_sync_that_failed_is_not_passed_off_as_durable(mac):
    mac.error = errno.EIO
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        disk.sync(7)
    assert mac.synced == []


def test_a_server_reads_its_input_where_no_library_or_child_looks():
    script = """
import os, subprocess, sys
from server.transports.stdio import _claim_standard_streams
source, sink = _claim_standard_streams()
child = subprocess.check_output([sys.executable, "-c", "import os; print(os.read(0, 9))"])
sink.write(b"%r %s %s" % (os.read(0, 9), child.strip(), source.read()))
sink.close()
"""
    done = subprocess.run([sys.executable, "-I", "-c", script], input=b"wire", capture_output=True)
    assert done.stdout == b"b'' b'' wire", done.stderr


def test_a_feed_is_published_though_a_teammate_is_reading_it(tmp_path):
    folder = Folder(str(tmp_path), "project")
    folder.publish("feed", b"old", afresh=True)
    reading = threading.Timer(0.1, (tmp_path / "project.feed.jsonl").open("rb").close)
    reading.start()
    folder.publish("feed", b"new", afresh=False)
    reading.join()
    assert folder.read("feed") == b"new"


def test_a_sync_setting_is_read_while_it_is_being_replaced(tmp_path):
    path = tmp_path / "share.json"
    installation.save(path, 0)
    with ThreadPoolExecutor() as pool:
        saving = pool.submit(lambda: [installation.save(path, each) for each in range(1, 41)])
        while not saving.done():
            assert installation.load(path, int, "") in range(41)
            time.sleep(0.002)
        saving.result()
