"""`journal sync` in a team of 20, through a bare repository and a folder on this machine."""

import os
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

from benchmarks.commands import seconds_for
from benchmarks.corpus import Corpus
from benchmarks.report import heading, ms, p50, row, times
from journal.feeds import keys
from journal.feeds.entries import Learning, Mark, Text
from journal.feeds.feed import Feed
from journal.store import find_store
from server.callers.workspace import digest
from server.sync import addresses, git_runner, installation, shares
from server.sync.folder import Folder
from server.sync.git import Repository
from server.sync.shares import Share
from tests.support.agent import Agent
from tests.support.calls import WORKSPACE

_WRITERS, _LEARNINGS, _RUNS = 20, 10_000, 7
_EACH = _LEARNINGS // _WRITERS


def _teammate(number: int, corpus: Corpus) -> Feed:
    """A fifth of its learnings have a vote, and a tenth are forgotten."""
    secret = os.urandom(32)
    feed = Feed.new(keys.public_of(secret), digest(WORKSPACE))
    for count in range(_EACH):
        id_, task = str(uuid4()), " ".join(corpus.words(8))
        feed.add(Learning(id_, datetime.now(UTC), "agent"), Text(corpus.item(), task, ("a/b.py",)))
        if not count % 5:
            feed.add(Mark(id_, uuid4().hex, "helped", str(uuid4())))
        if count % 10 == 1:
            feed.add(Mark(id_, uuid4().hex, "forgotten"), Text(reason="Outdated"))
    feed.close(secret, "0" * 64, 1, "0" * 64)
    installation.add_trust(f"writer {number}", feed.start.key)
    return feed


def _fetch_seconds(store: Path) -> float:
    """The one git command that reaches the target when nothing is new."""
    (share,) = shares.listed(found := find_store(store))
    mirror, refs = shares.folder(found, share) / "mirror.git", f"refs/journal/{share.project}/*"
    start = time.perf_counter()
    done = git_runner.run(["-C", str(mirror), "fetch", share.address.place, f"+{refs}:{refs}"])
    assert done.ok, done.error
    return time.perf_counter() - start


def _measure(place: Path, kind: str, corpus: Corpus) -> None:
    store, target = place / "store", place / "target"
    target.mkdir(parents=True)
    if kind == "git":
        subprocess.run(["git", "init", "--quiet", "--bare", target], check=True)
    share = Share(digest(WORKSPACE), WORKSPACE, addresses.resolve(str(target), ""))
    carrier = (
        Repository(share, place, prompts=False) if kind == "git" else Folder(target, share.project)
    )
    carrier.fetch()
    for number in range(1, _WRITERS):
        feed = _teammate(number, corpus)
        carrier.publish(feed.name, bytes(feed), afresh=True)
    agent = Agent(store)
    for _ in range(_EACH):
        agent.remember(corpus.item())
    where = ("--store", str(store))
    seconds_for("sync", "add", str(target), "--workspace", WORKSPACE, "--yes", *where)
    first, idle, one, floor, git = seconds_for("sync", *where), [], [], [], []
    assert agent.counts()["learning"] == _LEARNINGS - (_WRITERS - 1) * _EACH // 10
    for _ in range(_RUNS):
        idle.append(seconds_for("sync", *where))
        floor.append(seconds_for("--help"))
        git.append(_fetch_seconds(store) if kind == "git" else 0.0)
        agent.remember(corpus.item())
        one.append(seconds_for("sync", *where))
    agent.close()
    beyond = p50(idle) - p50(git)
    row(kind, ms(first), ms(p50(one)), ms(p50(idle)), ms(beyond), times(beyond / p50(floor)))


def syncs(folder: Path, count: int) -> None:
    heading(
        f"Syncing {_LEARNINGS:,} learnings of {_WRITERS} writers",
        "Through",
        "First sync",
        "One new learning",
        "Nothing new",
        "Of which not `git fetch`",
        "That to `journal --help`",
    )
    for kind in ("git", "folder"):
        place = folder / f"sync-{uuid4().hex}"
        # A key and trust of its own.
        homes = dict.fromkeys(("HOME", "XDG_STATE_HOME"), str(place / "home"))
        with patch.dict(os.environ, homes):
            _measure(place, kind, Corpus(0))
