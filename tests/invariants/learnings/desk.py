"""One seat's ways into the product: its agent's tools, its client's hooks, and the command."""

import io
import json
import os
from contextlib import chdir, contextmanager
from datetime import UTC, datetime
from itertools import count
from unittest.mock import patch

from server.answering.hook import Hook
from server.callers import identity
from server.pipeline.call import Client
from tests.support.agent import Agent
from tests.support.inline import run_inline

FILE = "accounts.py"
"""Every checkout has it."""
_IN_A_WORKSPACE = (
    "set_reasoning_budget",
    "search_learnings",
    "remember",
    "log_reasoning_reflection",
    "revert_reasoning_transaction",
    "restore_reasoning_transaction",
    "journal_status",
)


class Desk:
    """`watch` is given every output, with the sight that it may have."""

    def __init__(self, seat, home, store, checkout, watch):
        self.seat, self.home, self.store, self.checkout = seat, home, store, checkout
        self._watch = watch
        self._numbers = count(1)
        with self.sitting():
            self._agent = Agent(store)
        self.connection = self.new_connection()
        """It lasts, so it is told of withdrawals. It never looks beyond its project."""
        self.session = self.new_session()
        """The same, for hooks."""

    @property
    def workspace(self):
        return str(self.checkout)

    @property
    def has_a_terminal(self):
        return True

    def close(self):
        self._agent.close()

    @contextmanager
    def sitting(self, **variables):
        homes = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
        variables |= dict.fromkeys(homes, str(self.home))
        variables |= {"REASONING_USER": self.seat.user, "REASONING_HOOK_SECONDS": "120"}
        with patch.dict(os.environ, variables), chdir(self.checkout):
            yield

    def new_name(self, prefix):
        return f"{prefix}-{self.seat.user}-{self.seat.project}-{next(self._numbers)}"

    def new_connection(self):
        """Of a client that has no hooks."""
        return Client("windsurf")

    def new_session(self):
        return self.new_name("session")

    def tool(self, sight, name, /, *, connection=None, **arguments):
        self._agent.client = connection or self.connection
        if name in _IN_A_WORKSPACE:
            arguments["workspace_path"] = self.workspace
        with self.sitting():
            answer = self._agent.send(name, arguments)
        assert "internal_error" not in answer.text, answer.text
        self._watch(self.seat, sight, answer.text, name)
        return answer

    def command(self, sight, *words, by_an_agent=False, code=0):
        """In the checkout. It fails unless it exits with `code`; None takes any."""
        with self.sitting(**{"CODEX_THREAD_ID": "1"} if by_an_agent else {}):
            ran = run_inline(*words, store=self.store, code=code)
        assert ran.code in (0, 1), ran.err
        self._watch(self.seat, sight, ran.out + ran.err, f"journal {' '.join(map(str, words))}")
        return ran

    def hook(self, sight, event, session, **fields):
        """What Claude Code's hook says to the agent."""
        payload = {"cwd": self.workspace, "session_id": session} | fields
        stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
        with self.sitting(), patch("sys.stdin", stdin):
            output = Hook().answer([event, "--store", str(self.store), "--client", "claude-code"])
        to_the_agent = (output or {}).get("hookSpecificOutput", {}).get("additionalContext", "")
        self._watch(self.seat, sight, to_the_agent, f"the hook {event}")
        return to_the_agent

    def type(self, folder, words, *, entrypoint="cli"):
        """Starts a session in which the user says this. Returns its transcript."""
        session, now = self.new_session(), datetime.now(UTC)
        line = {
            "type": "user",
            "uuid": session,
            "sessionId": session,
            "entrypoint": entrypoint,
            "cwd": self.workspace,
            "timestamp": now.isoformat().replace("+00:00", "Z"),
            "message": {"role": "user", "content": words},
        }
        transcript = self.home / folder / f"{session}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        transcript.write_text(json.dumps(line) + "\n", "utf-8")
        os.utime(transcript, (now.timestamp(),) * 2)  # The file system's own clock is coarser.
        return transcript


class TokenDesk(Desk):
    """An agent that calls over HTTP. It has tools alone, and names its project by the remote."""

    def __init__(self, seat, server, remote, watch):
        self._remote = remote
        super().__init__(seat, server.home, server.store, server.home, watch)

    @property
    def workspace(self):
        return self._remote

    @property
    def has_a_terminal(self):
        return False

    def new_connection(self):
        return Client("windsurf", identity=identity.remote(self.seat.user))
