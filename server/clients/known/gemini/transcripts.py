"""Gemini CLI's transcripts, in which nothing marks the user's words.

A stop hook's reason, a shell command's output and a summary all look like a prompt. So a line
counts as typed only if it is in the input history that the terminal keeps in `logs.json`. Failing
that, the first prompt after a start is a script's: it is the only one that `gemini -p` has.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from server.clients.known.gemini import NAME
from server.clients.known.gemini.client import home
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts.content import OUR_REMINDER, own_answers, texts, unless_bare_command
from server.clients.transcripts.parser import Message, Parser, Trace, Transcript, Who

_HISTORY_BYTES = 16 * 1024 * 1024
_CONTEXT = re.compile(r"<(hook_context|session_context)>(?:.*</\1>|.*)", re.DOTALL)
_FILES = "--- Content from referenced files ---"
_HINT = re.compile(r"User steering update:\n<user_input>\n(.*)\n</user_input>\n")
_PLAN_REFUSED = "Feedback: "
# These can come before the first prompt.
_CLIENT_TEXT = (
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode",
    OUR_REMINDER,
    "Please continue.",
    "System: ",
)


def _folder_of(transcript: Path) -> str:
    try:
        return (transcript.parent.parent / ".project_root").read_text("utf-8").strip()
    except (OSError, ValueError):
        return ""


class GeminiParser(Parser):
    client = NAME

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self.move_to(_folder_of(transcript.path))
        self._started = False
        """The client has started, and no prompt has come since."""
        self._copying = False
        """After a summary, the messages that are kept are written again under new ids."""
        self._last_prompt = ""
        self._recent: deque[tuple[Who, str]] = deque(maxlen=200)
        self._numbers: dict[str, int] = {}
        """By a prompt's id, the number of its message."""

    @classmethod
    def files(cls) -> Iterable[Path]:
        """Those of subagents lie deeper down."""
        return home().glob("tmp/*/chats/session-*.jsonl")

    def knows(self, line: Json) -> bool:
        bookkeeping = bool(line.keys() & {"projectHash", "$set", "$patch", "$rewindTo"})
        return bookkeeping or line.get("type") in ("info", "warning", "error")

    def parse(self, line: Json) -> Message | None:
        match line:
            case {"sessionId": str(session)} | {"$set": {"sessionId": str(session)}}:
                self.session, self._started = session, True
                self.subagent |= line.get("kind") == "subagent"
            case {"$patch": _} | {"$set": {"messages": _}}:
                self._copying = False
            case {"$rewindTo": str(prompt)} if prompt in self._numbers:
                self.take_back(self._numbers[prompt])
            case {"type": "user", "content": str() | list()}:
                self.saw_prompt |= bool(texts(line["content"]))
                self._numbers.setdefault(string(line.get("id")), self.given)
                return self._once("user", self._typed(line), line, string(line.get("id")))
            case {"type": "gemini"} if not self._copying:
                self._started = False
                self.model = string(line.get("model")) or self.model
                # The agent's text is written first, and again with each call's result.
                in_results = map(_in_result, mappings(line.get("toolCalls")))
                if typed := "\n".join(filter(None, in_results)):
                    return self._once("user", typed, line, f"{line.get('id')}:user")
                answer = "".join(texts(line.get("content")))
                return self._once("agent", answer, line, string(line.get("id")))
        return None

    def traces(self, line: Json) -> Iterator[Trace]:
        for call in mappings(line.get("toolCalls")):
            match call:
                case {"args": {"file_path": str(path)} | {"absolute_path": str(path)}}:
                    yield Trace("file", path)
                case {"args": {"command": str(command)}, "resultDisplay": str(output)}:
                    yield Trace("command", command, output)

    def skip(self) -> None:
        self._started = False

    def _once(self, who: Who, text: str, line: Json, id_: str) -> Message | None:
        """The message, unless a recent line has given it already."""
        if id_ and (who, id_) in self._recent:
            return None
        message = self.message(who, text, line, id_)
        if message:
            self._recent.append((who, id_))
        return message

    def _typed(self, line: Json) -> str:
        sent = _prompt(line["content"])
        inputs, sessions = self._history
        if "<state_snapshot>" in sent and "displayContent" not in line and sent not in inputs:
            self._started, self._copying = False, True
        if self._copying:
            return ""
        if hint := _HINT.match(sent):
            return hint[1]
        # `displayContent` is the input before commands and files were expanded.
        shown = line.get("displayContent") or line["content"]
        if any("functionResponse" in part for part in mappings(shown)):
            return ""
        text = _prompt(shown)
        if not text or text.startswith(_CLIENT_TEXT):
            return ""
        at_a_terminal = self.session in sessions
        is_first, self._started = self._started, False
        # A turn that a hook prolongs shows its prompt again, and sends the hook's reason.
        prolonged = text == self._last_prompt and not sent.startswith(text)
        self._last_prompt = text
        if is_first and not at_a_terminal:
            self.scripted = True
        elif text in inputs and not prolonged:
            self.scripted = not at_a_terminal
        else:
            return ""
        return unless_bare_command(text)

    @cached_property
    def _history(self) -> tuple[set[str], set[str]]:
        """What was typed at a terminal in this project, and in which sessions."""
        try:
            with open(self.transcript.path.parent.parent / "logs.json", "rb") as file:
                entries = mappings(json.loads(file.read(_HISTORY_BYTES)))
        except (OSError, ValueError, RecursionError):
            entries = []
        inputs = {string(entry.get("message")).strip() for entry in entries}
        return inputs, {string(entry.get("sessionId")) for entry in entries}


def _prompt(content: object) -> str:
    """Files and hook text come as further parts, but for a start's hook text, which is in front."""
    first = next(iter(texts(content)), "")
    return _CONTEXT.sub("", first.partition(_FILES)[0]).strip()


def _in_result(call: Json) -> str:
    """Words given in answer to a question, or with the refusal of a plan."""
    match call:
        case {"name": "exit_plan_mode", "resultDisplay": str(shown)}:
            return shown.removeprefix(_PLAN_REFUSED) if shown.startswith(_PLAN_REFUSED) else ""
        case {
            "name": "ask_user",
            "status": "success",
            "args": {"questions": questions},
            "result": [{"functionResponse": {"response": {"output": str(output)}}}, *_],
        }:
            try:  # Hook text may follow the JSON.
                answers = mapping(json.JSONDecoder().raw_decode(output)[0]).get("answers")
            except ValueError:
                return ""
            return own_answers(list(mapping(answers).values()), questions)
    return ""


PARSER = GeminiParser
