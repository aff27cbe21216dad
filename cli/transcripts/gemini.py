"""Gemini CLI's transcripts, in which nothing marks the user's words.

A stop hook's reason, a shell command's output and a summary all look like a prompt. So a line
counts as typed only if it is in the input history that the terminal keeps in `logs.json`, or is
the first prompt after a start without a terminal, which is the only one that `gemini -p` has.
"""

import json
import re
from collections import deque
from functools import cached_property
from pathlib import Path

from cli.transcripts.messages import (
    Json,
    Message,
    Parser,
    mapping,
    mappings,
    own_answers,
    string,
    texts,
    without_command,
)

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
    "Still open in the reasoning journal",
    "Please continue.",
    "System: ",
)


def folder_of(transcript: Path) -> str:
    try:
        return (transcript.parent.parent / ".project_root").read_text("utf-8").strip()
    except (OSError, ValueError):
        return ""


class Gemini(Parser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.folder = folder_of(path)
        self._path = path
        self._started = False
        """The client has started, and no prompt has come since."""
        self._copying = False
        """After a summary, the messages that are kept are written again under new ids."""
        self._last_prompt = ""
        self._recent: deque[tuple[str, str]] = deque(maxlen=200)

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
            case {"type": "user", "content": str() | list()}:
                self.saw_prompt |= bool(texts(line["content"]))
                return self._once(self.message("user", self._typed(line), line, line.get("id")))
            case {"type": "gemini"} if not self._copying:
                self._started = False
                # The agent's text is written first, and again with each call's result.
                if said := "\n".join(
                    filter(None, map(_in_result, mappings(line.get("toolCalls"))))
                ):
                    return self._once(self.message("user", said, line, f"{line.get('id')}:user"))
                answer = "".join(texts(line.get("content")))
                return self._once(self.message("agent", answer, line, line.get("id")))
        return None

    def skip(self) -> None:
        self._started = False

    def _once(self, message: Message | None) -> Message | None:
        if message is None or (message.who, message.id) in self._recent:
            return None
        self._recent.append((message.who, message.id))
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
        first, self._started = self._started and self.session not in sessions, False
        # A turn that a hook prolongs shows its prompt again, and sends the hook's reason.
        prolonged = text == self._last_prompt and not sent.startswith(text)
        self._last_prompt = text
        return without_command(text) if first or (text in inputs and not prolonged) else ""

    @cached_property
    def _history(self) -> tuple[set[str], set[str]]:
        """What was typed at a terminal in this project, and in which sessions."""
        try:
            with open(self._path.parent.parent / "logs.json", "rb") as file:
                entries = mappings(json.loads(file.read(_HISTORY_BYTES)))
        except (OSError, ValueError, RecursionError):
            entries = []
        inputs = {string(each.get("message")).strip() for each in entries}
        return inputs, {string(each.get("sessionId")) for each in entries}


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
