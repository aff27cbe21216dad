"""Codex's transcripts. Its events say who spoke; what it sent the model as `user` does not."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from server.clients.known.codex import NAME
from server.clients.known.codex.client import home
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts import tags
from server.clients.transcripts.content import own_answers, texts
from server.clients.transcripts.parser import Message, Parser, Trace, Transcript, time_of

_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_COMMENT = re.compile(
    r"^## (?:User )?Comment \d+\n(?:(?!## ).*\n)*?Comment:\n((?:(?!##? ).*(?:\n|\Z))*)",
    re.MULTILINE,
)
_CLIENT_TEXT = re.compile(
    r"PLEASE IMPLEMENT THIS PLAN|A previous agent produced the plan below|# AGENTS\.md instructions"
)
_REPLY_TAG = "send_user_message_question_reply"
_OWN_OPTION = "None of the above"
"""Codex adds it to the model's options."""
_END_OF_AN_IMPORT = "<EXTERNAL SESSION IMPORTED>"
_FOLDER_IN_CONTEXT = re.compile(r"(?:<cwd>|Current working directory: )([^<\n]+)")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add) File: (.+?)(?:\n|\\n)")


def _is_oldest_header(line: Json) -> bool:
    return "type" not in line and line.keys() >= {"id", "timestamp", "instructions"}


class CodexParser(Parser):
    client = NAME

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._header: Json = {}
        self._question: Json = {}
        """The last call that asked the user something."""
        self._goal = ""
        self._turns: list[int] = []
        """For each turn that stands, the number of its first message."""
        self._copied_turn_began: datetime | None = None

    @classmethod
    def files(cls) -> Iterable[Path]:
        for folder in ("sessions", "archived_sessions"):
            yield from home().glob(f"{folder}/**/rollout-*.jsonl")
            yield from home().glob(f"{folder}/**/rollout-*.jsonl.zst")

    def knows(self, line: Json) -> bool:
        bookkeeping = ("session_meta", "turn_context", "event_msg", "world_state")
        return line.get("type") in bookkeeping or "record_type" in line or _is_oldest_header(line)

    def parse(self, line: Json) -> Message | None:
        payload = mapping(line.get("payload"))
        match line.get("type"):
            case "session_meta" if self._header:
                # An older release's fork goes on to repeat its parent's header, and its lines.
                if payload.get("id") != self.session:
                    self.copy_of = self.copy_of or string(payload.get("id"))
            case "session_meta":
                self._begin(line, payload)
            case None if not self._header and _is_oldest_header(line):
                self._begin(line, line)
            case "turn_context":
                self.move_to(payload.get("cwd"))
                self.model = string(payload.get("model")) or self.model
            case "event_msg":
                return self._event(payload, line)
            case "response_item":
                return self._answer(payload, line)
            case "message" if _is_oldest_header(self._header):
                return self._in_oldest_format(line)
        return None

    def traces(self, line: Json) -> Iterator[Trace]:
        payload = mapping(line.get("payload"))
        if commit := string(mapping(payload.get("git")).get("commit_hash")):
            yield Trace("command", "git rev-parse HEAD", commit)
        if payload.get("type") in ("function_call", "custom_tool_call"):
            for path in _PATCHED_FILE.findall(
                string(payload.get("input", payload.get("arguments")))
            ):
                yield Trace("file", path)

    def _begin(self, line: Json, header: Json) -> None:
        self._header = line
        self.session = string(header.get("id"))
        self.move_to(header.get("cwd"))
        self.remote = string(mapping(header.get("git")).get("repository_url"))
        self._add_provider(header.get("model_provider"))
        source = header.get("source", "cli")
        self.subagent = (
            source == "mcp"
            or bool(mapping(source).keys() & {"subagent", "internal"})
            or header.get("thread_source") not in ("user", None)
        )
        # Host apps run `codex exec` too, through an SDK that gives its own name.
        self.scripted = source == "exec" and header.get("originator") in ("codex_exec", None)

    def _add_provider(self, name: object) -> None:
        if isinstance(name, str) and name:
            self.providers.add(name)

    def _event(self, event: Json, line: Json) -> Message | None:
        item = mapping(event.get("item")) if event.get("type") == "item_completed" else event
        # Older releases have the lower-case events, with `message` and no id.
        text = "\n".join(texts(item.get("content", item.get("message"))))
        match item.get("type"):
            case "UserMessage" | "user_message":
                self.saw_prompt |= bool(text)
                self._turns.append(self.given)
                return self._from_user(_typed(text), line, item.get("id"))
            case "AgentMessage" | "agent_message" if text.strip() == _END_OF_AN_IMPORT:
                self.take_back(0)  # It is another client's conversation, and is read there.
            case "AgentMessage" | "agent_message":
                return self.message("agent", text, line, item.get("id"))
            case "task_started":
                self._start_turn(event)
            case "thread_settings_applied":
                self._add_provider(mapping(event.get("thread_settings")).get("model_provider_id"))
            case "thread_rolled_back":
                self._roll_back(event.get("num_turns"))
            case "thread_goal_updated":
                return self._new_goal(event, line)
        return None

    def _from_user(self, text: str, line: Json, id_: object = None) -> Message | None:
        message = self.message("user", text, line, id_)
        if message and self._copied_turn_began:
            return message._replace(time=self._copied_turn_began)
        return message

    def _start_turn(self, event: Json) -> None:
        # A script can resume a person's session, and a person a script's.
        trigger = mapping(event.get("turn_attribution")).get("turn_trigger")
        originator = string(mapping(self._header.get("payload")).get("originator"))
        if trigger in ("user", "exec"):
            self.scripted = trigger == "exec" and not originator.startswith("codex_sdk")
        # A copied line gets the fork's time, but its turn keeps the time when it began.
        self._copied_turn_began = None
        forked = time_of(string(self._header.get("timestamp")))
        began = event.get("started_at")
        if self.copy_of and forked and isinstance(began, int) and 0 < began < forked.timestamp():
            self._copied_turn_began = datetime.fromtimestamp(began, UTC)

    def _roll_back(self, turns: object) -> None:
        if isinstance(turns, int) and turns > 0 and self._turns:
            self.take_back(self._turns[-turns:][0])
            del self._turns[-turns:]

    def _new_goal(self, event: Json, line: Json) -> Message | None:
        """Its objective, if that is new. One that is set within a turn is the agent's."""
        before, self._goal = self._goal, string(mapping(event.get("goal")).get("objective"))
        self.saw_prompt |= bool(self._goal)
        if self._goal == before or event.get("turn_id") or event.get("turnId"):
            return None
        return self._from_user(self._goal, line)

    def _answer(self, item: Json, line: Json) -> Message | None:
        match item:
            case {"type": "function_call", "name": "request_user_input"}:
                if item.get("namespace") in (None, "functions"):
                    self._question = item
            case {"type": "function_call_output", "call_id": str(call), "output": str(output)}:
                if call == self._question.get("call_id"):
                    with suppress(ValueError, LookupError, TypeError, AttributeError):
                        questions = json.loads(self._question["arguments"])["questions"]
                        answers = [
                            answer.removeprefix("user_note: ")
                            for reply in json.loads(output)["answers"].values()
                            for answer in reply["answers"]
                            if answer != _OWN_OPTION
                        ]
                        return self._from_user(own_answers(answers, questions), line, call)
        return None

    def _in_oldest_format(self, line: Json) -> Message | None:
        """It has no events, and no time but the header's."""
        text = "\n".join(texts(line.get("content")))
        if line.get("role") != "user":
            return self.message("agent", text, self._header)
        self.saw_prompt |= bool(text)
        if text.startswith("<environment_context>") and (folder := _FOLDER_IN_CONTEXT.search(text)):
            self.move_to(folder[1])
        return self.message("user", _typed(text), self._header)


def _typed(text: str) -> str:
    """A prompt without what was piped in, and without what an editor or the app puts in front."""
    text = text.partition("<stdin>\n")[0].strip()
    if text.startswith(f"<{_REPLY_TAG}>"):
        return _replies(text)
    if tags.is_notice(text):
        return ""
    *in_front, request = _REQUEST_HEADING.split(text)
    # An editor's context quotes files, which could hold anything.
    has_comments = in_front and not text.startswith("# Context from my IDE")
    comments = _COMMENT.findall(in_front[0]) if has_comments else []
    request = tags.without_blocks(request)
    if _CLIENT_TEXT.match(request):
        return ""
    return "\n".join(filter(None, [*map(str.strip, comments), request]))


def _replies(text: str) -> str:
    """The answers to questions that the agent asked without waiting."""
    listed = text.removeprefix(f"<{_REPLY_TAG}>").rpartition(f"</{_REPLY_TAG}>")[0]
    try:
        replies = mappings(json.loads(listed))
    except (ValueError, RecursionError):
        return ""
    return "\n".join(string(reply.get("answer")) for reply in replies)


PARSER = CodexParser
