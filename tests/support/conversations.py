"""A user's transcripts as the clients keep them, and a scripted model to read them."""

import io
import json
import shlex
import subprocess
import sys
from itertools import count
from unittest.mock import patch

from server.answering import hook

_MODEL = """
import pathlib, sys
folder = pathlib.Path(sys.argv[1])
number = len(list(folder.glob("request-*")))
(folder / f"request-{number}").write_bytes(sys.stdin.buffer.read())
answer = folder / f"answer-{number}"
sys.stdout.buffer.write(answer.read_bytes() if answer.exists() else b'{"learnings": []}')
"""


class Conversations:
    def __init__(self, home, project):
        self.folder, self.project = home / ".claude/projects/any", project
        self.folder.mkdir(parents=True)
        self._numbers = count(1)

    def add(self, session, *typed, cwd=None, **more):
        """Each message is a minute later than the one before, in any session."""
        path = self.folder / f"{session}.jsonl"
        with path.open("a", encoding="utf-8") as file:
            for text in typed:
                number = next(self._numbers)
                line = {
                    "type": "user",
                    "uuid": f"{session}-{number}",
                    "sessionId": session,
                    "cwd": str(cwd or self.project),
                    "timestamp": f"2026-03-02T{number // 60:02}:{number % 60:02}:00.000Z",
                    "message": {"role": "user", "content": text},
                }
                file.write(json.dumps(line | more) + "\n")
        return path

    def answered(self, session, *content, **message):
        self._append(session, "assistant", {"content": list(content), **message})

    def touched(self, session, *files):
        reads = [{"type": "tool_use", "input": {"file_path": str(file)}} for file in files]
        self.answered(session, *reads)

    def ran(self, session, command, output, **more):
        self.answered(session, {"type": "tool_use", "id": "call", "input": {"command": command}})
        result = {"type": "tool_result", "tool_use_id": "call", "content": output}
        self._append(session, "user", {"content": [result]}, **more)

    def _append(self, session, kind, message, **more):
        with (self.folder / f"{session}.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": kind, "message": message, **more}) + "\n")


def codex_session(home, session, folder, *typed, day=1, copy_of=None, model="its-own", **header):
    headers = [{"id": id_, "cwd": str(folder), **header} for id_ in (session, copy_of) if id_]
    lines = [("session_meta", payload) for payload in headers]
    lines.append(("turn_context", {"model": model}))
    lines += [("event_msg", {"type": "user_message", "message": text}) for text in typed]
    at = f"2026-03-{day:02}T09:00:00Z"
    stamped = [{"timestamp": at, "type": kind, "payload": payload} for kind, payload in lines]
    return _written(home / f".codex/sessions/2026/03/rollout-{day}-{session}.jsonl", stamped)


def gemini_session(home, session, folder, typed):
    lines = [
        {"sessionId": session, "projectHash": "0"},
        {"id": "1", "type": "user", "content": typed},
        {"id": "2", "type": "gemini", "content": "Done.", "model": "its-own"},
    ]
    path = _written(home / f".gemini/tmp/any/chats/session-{session}.jsonl", lines)
    path.parent.with_name(".project_root").write_text(str(folder))
    _written(path.parent.with_name("logs.json"), [[{"sessionId": session, "message": typed}]])
    return path


def _written(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def hook_in_process(store, event, session, folder, client="claude-code", **more):
    """The real hook's answer."""
    payload = json.dumps({"cwd": str(folder), "session_id": session, **more}).encode()
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(payload))):
        return hook.Hook().answer([event, "--store", str(store), "--client", client]) or {}


class ScriptedModel:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "model.py").write_text(_MODEL)
        words = [sys.executable, "-I", str(folder / "model.py"), str(folder)]
        self.command = (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(words)

    @property
    def requests(self):
        return [each.read_text("utf-8") for each in sorted(self.folder.glob("request-*"))]

    def will_answer(self, *entries, text=None, later=0):
        answer = json.dumps({"learnings": entries}) if text is None else text
        (self.folder / f"answer-{len(self.requests) + later}").write_text(answer, "utf-8")
