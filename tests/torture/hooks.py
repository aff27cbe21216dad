"""kill -9 among a server, its helper and the helper's forks, while hooks run."""

import json
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import patch

import journal
from server.helper import keeping
from tests.support import helper
from tests.support.command import run_journal
from tests.support.repository import Repository
from tests.support.wire import Wire
from tests.torture.workload import require

_SESSIONS_AT_ONCE = 3
_PIN = "Never edit a migration"


class _Sessions:
    """Agent sessions that each start, and then write a file."""

    def __init__(self, store, repo):
        self._store, self._repo = store, repo
        self.ending = threading.Event()
        self.briefings = {}
        self.statuses = []

    def hook(self, event, session, **payload):
        done = subprocess.run(
            helper.watched_hook(event, "--store", self._store),
            input=json.dumps({"session_id": session, "cwd": self._repo.path} | payload),
            capture_output=True,
            text=True,
        )
        require(done.returncode in (0, helper.RAN_BY_ITSELF), f"a hook failed: {done.stderr}")
        self.statuses.append(done.returncode)
        return done.stdout

    def wait_for_a_helped_hook(self):
        so_far = self.statuses.count(0)
        helper.wait_until(lambda: self.statuses.count(0) > so_far, "the helper has run a hook")

    def work(self, worker):
        number = 0
        while not self.ending.is_set():
            name = f"file_{worker}_{(number := number + 1)}"
            self.briefings[name] = self.hook("session-start", name)
            self._repo.write({name: (text := f"written_by({name})\n")})
            self.hook(
                "tool",
                name,
                tool_name="Write",
                tool_input={"file_path": f"{self._repo.path}/{name}"},
                tool_response={"type": "create", "content": text},
            )


def _kill_some(store, sessions, random):
    """One server's life. Returns how many forks were killed."""
    forks_killed = 0
    with closing(Wire(store)) as server:
        running = helper.wait_for_one()
        for _ in range(3):
            sessions.wait_for_a_helped_hook()
            fork = helper.wait_until(lambda: helper.forks_of(running), "a hook is handed over")[0]
            time.sleep(random.uniform(0, 0.06))
            if fork in helper.forks_of(running):
                helper.kill(fork)
                forks_killed += 1
        helper.wait_until(lambda: helper.forks_of(running), "a hook is handed over")
        for pid in random.sample([server.process.pid, running], 2):
            helper.kill(pid)
    return forks_killed


@patch.dict("os.environ", REASONING_HOOK_SECONDS="120")
def helpers(folder, random, full):
    store, repo = folder / "store", Repository(folder / "shop", {"README.md": "A shop\n"})
    run_journal("learnings", "--workspace", repo.path, "add", _PIN, "--pin", store=store)
    keeping.ask_for_one()
    sessions, servers = _Sessions(store, repo), 40 if full else 2
    with ThreadPoolExecutor(_SESSIONS_AT_ONCE) as pool:
        working = [pool.submit(sessions.work, worker) for worker in range(_SESSIONS_AT_ONCE)]
        try:
            forks = sum(_kill_some(store, sessions, random) for _ in range(servers))
        finally:
            sessions.ending.set()
        for worker in working:
            worker.result()
    sessions.hook("session-end", "the last")
    warned = _check(store, sessions.briefings)
    return (
        f"{servers} servers and helpers and {forks} forks killed; {len(sessions.statuses)} hooks, "
        f"{sessions.statuses.count(0)} in a helper; {warned} briefings came with a warning"
    )


def _check(store, briefings):
    """Returns how many sessions were warned that their briefing failed."""
    require(journal.verify(store).ok, "the log does not verify")
    events = [event for event in journal.read(store) if event.head.tool.startswith("hook")]
    changes = (file for event in events for file in event.body.get("git", {}).get("changed", ()))
    edits = Counter(file["path"] for file in changes)
    require(edits == Counter(briefings.keys()), f"edits were lost or doubled: {edits}")
    starts = Counter(event.head.actor for event in events if "start" in event.head.tool)
    require(set(starts.values()) == {1}, "a briefing was recorded twice")
    require(all(_PIN in said for said in briefings.values()), "a session went without its pin")
    return sum("systemMessage" in said for said in briefings.values())
