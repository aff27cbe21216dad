"""The short, seeded form of each trial in tests/torture. `make torture` runs the long one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(os.name != "posix", reason="the trials fork")
@pytest.mark.parametrize(
    "trials",
    [
        pytest.param("kills backups power", id="kills, backups and power cuts"),
        pytest.param("faults capped cuts", id="failing writes and cut logs"),
        pytest.param(
            "helpers",
            id="killed helpers",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="it finds forks in /proc"),
        ),
        pytest.param("caches", id="spoiled caches"),
        pytest.param("crowd connection stuck clock", id="crowds, cancellations, locks and clocks"),
        pytest.param("arguments lines messages files", id="generated input"),
        pytest.param("limits linear", id="large input"),
        pytest.param(
            "without-sync without-folder-sync without-lock without-seal",
            id="and each trial can fail",
        ),
    ],
)
def test_no_answered_call_is_lost(trials):
    # In a process of their own, because forking is not safe among pytest's threads.
    done = subprocess.run(
        [sys.executable, "-m", "tests.torture", "--quick", *trials.split()],
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["ok", name] for name in trials.split()
    ]
