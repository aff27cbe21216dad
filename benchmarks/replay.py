"""Claude Code's transcripts, played through the real hooks in the order that things happened.

All sessions work in one project, whatever folder they had. It has no repository, and its files are
empty, so nothing is cited. Whoever runs a replay decides what is saved, and when.
"""

import heapq
import io
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks import wire
from server.answering import hook
from server.clients.known.claude_code.hooks import DIALECT
from server.clients.known.claude_code.transcripts import ClaudeCodeParser
from server.clients.loose_json import mapping, mappings, string
from server.clients.transcripts.content import texts
from server.clients.transcripts.parser import Message, Transcript

Json = dict[str, Any]
_TRIGGERS = {each.name: each for each in DIALECT.triggers}


class Push(NamedTuple):
    event: str
    text: str


@dataclass
class Session:
    transcript: Path
    played: bool = False
    """It has ended. A transcript with no conversation in it never does."""
    pushed: list[Push] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    """What hooks have said since the last compaction."""

    @property
    def id(self) -> str:
        return self.transcript.stem


class Typed(NamedTuple):
    """The user has said something, and the agent has not acted on it yet."""

    session: Session
    message: Message
    context: list[str]
    """The session's, before this message and its own prompt hook."""


class Ended(NamedTuple):
    session: Session


class _Hooked(NamedTuple):
    name: str
    fields: Json


class _Step(NamedTuple):
    time: str
    session: Session
    what: _Hooked | Message | None
    """None at the end."""
    is_prompt: bool = False


class Replay:
    def __init__(self, server: wire.Wire, store: Path, project: Path, transcripts: Path) -> None:
        """`server` serves `store`."""
        project.mkdir(parents=True)
        self._server, self.store, self.project = server, store, project
        self.sessions = [Session(path.resolve()) for path in sorted(transcripts.glob("*.jsonl"))]
        self.runs: Counter[str] = Counter()
        """How often each hook ran."""

    def play(self) -> Iterator[Typed | Ended]:
        """Pauses wherever something could be saved. Sessions that overlapped are interleaved."""
        each_session = (_steps(each, str(self.project)) for each in self.sessions)
        for _, session, what, is_prompt in heapq.merge(*each_session, key=lambda step: step.time):
            if what is None:
                session.played = True
                yield Ended(session)
            elif isinstance(what, Message):
                before = list(session.context)
                if is_prompt:
                    self._hook(session, "UserPromptSubmit", {"prompt": what.text})
                yield Typed(session, what, before)
            else:
                self._touch(string(mapping(what.fields.get("tool_input")).get("file_path")))
                self._hook(session, *what)

    def remember(self, session: Session, **arguments: Any) -> str:
        """The agent's call, and the tool hook that follows it. Returns the learning's id."""
        arguments["workspace_path"] = str(self.project)
        reply = [{"type": "text", "text": self._server.call("remember", **arguments)}]
        call = {"tool_name": "mcp__journal__remember", "tool_input": arguments}
        self._hook(session, "PostToolUse", call | {"tool_response": reply})
        return json.loads(reply[0]["text"])["learning_id"]

    def _touch(self, path: str) -> None:
        """A shell command counts as a read only of a file that exists."""
        if path and (file := Path(path).resolve()).is_relative_to(self.project):
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()

    def _hook(self, session: Session, name: str, fields: Json) -> None:
        trigger = _TRIGGERS[name]
        if trigger.matcher and not re.search(trigger.matcher, fields["tool_name"]):
            return
        if fields.get("source") == "compact":
            session.context.clear()
        payload = fields | {
            "hook_event_name": name,
            "session_id": session.id,
            "transcript_path": str(session.transcript),
            "cwd": fields.get("cwd", str(self.project)),
        }
        answer = run_hook(self.store, self.project, payload)
        self.runs[trigger.event] += 1
        if text := answer.get("hookSpecificOutput", {}).get("additionalContext"):
            session.pushed.append(Push(trigger.event, text))
            session.context.append(text)


def run_hook(store: Path, project: Path, payload: Json) -> Json:
    """The real hook's answer, in this process."""
    event = _TRIGGERS[payload["hook_event_name"]].event
    stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
    arguments = [event, "--store", str(store), "--client", DIALECT.name]
    with (
        patch.object(sys, "stdin", stdin),
        patch.dict("os.environ", CLAUDE_PROJECT_DIR=str(project)),
    ):
        return hook.Hook().answer(arguments) or {}


def _steps(session: Session, project: str) -> Iterator[_Step]:
    parser = ClaudeCodeParser(Transcript(DIALECT.name, session.transcript))
    time, root, working = "", "", False
    calls: dict[str, Json] = {}
    for line in lines_in(session.transcript):
        message = parser.parse(line)
        if line.get("isSidechain") or not (message or line.get("uuid")):
            continue
        if not time:
            yield _Step(string(line.get("timestamp")), session, _start("startup"))
        time, root = max(time, string(line.get("timestamp"))), root or parser.folder
        blocks = mappings(mapping(line.get("message")).get("content"))
        calls |= {each["id"]: each for each in blocks if each.get("type") == "tool_use"}
        results = [each for each in blocks if each.get("type") == "tool_result"]
        if line.get("subtype") == "compact_boundary":
            yield _Step(time, session, _start("compact"))
        elif message and message.who == "user":
            if working and line.get("type") == "user" and not results:
                working = False
                yield _Step(time, session, _Hooked("Stop", {}))
            # Words given with a refusal, or in answer to a question, pass no hook.
            yield _Step(time, session, message, is_prompt=not results)
        else:
            working |= line.get("type") == "assistant"
            for each in results:
                if call := calls.pop(string(each.get("tool_use_id")), None):
                    yield _Step(time, session, _finished(call, each, line, root, project))
    if time:
        yield _Step(time, session, _Hooked("Stop", {}))
        yield _Step(time, session, None)


def _start(source: str) -> _Hooked:
    return _Hooked("SessionStart", {"source": source})


def _finished(call: Json, result: Json, line: Json, root: str, project: str) -> _Hooked:
    """With the paths under the session's first folder moved to the project."""
    given = {"cwd": line.get("cwd"), "tool_input": call.get("input")}
    moved = json.loads(json.dumps(given).replace(root, project)) if root else given
    cwd = moved["cwd"] if string(moved["cwd"]).startswith(project) else project
    fields = moved | {"cwd": cwd, "tool_name": string(call.get("name"))}
    output = "\n".join(texts(result.get("content")))
    if result.get("is_error"):
        return _Hooked("PostToolUseFailure", fields | {"error": output})
    return _Hooked("PostToolUse", fields | {"tool_response": line.get("toolUseResult", output)})


def lines_in(transcript: Path) -> Iterator[Json]:
    with transcript.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                yield mapping(json.loads(line))
