"""A user's transcripts as Claude Code keeps them, and a scripted model to read them."""

import json
import shlex
import subprocess
import sys
from itertools import count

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

    def add(self, session, *typed, cwd=None):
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
                file.write(json.dumps(line) + "\n")
        return path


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
