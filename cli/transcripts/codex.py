"""Codex's transcripts. Its events say who spoke; what it sent the model as `user` does not."""

import json
import re
from contextlib import suppress

from cli.transcripts.messages import (
    WRAPPER_TAG,
    Json,
    Message,
    Parser,
    mapping,
    own_answers,
    string,
    texts,
)

_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_CLIENT_TEXT = re.compile(
    f"{WRAPPER_TAG}|PLEASE IMPLEMENT THIS PLAN|A previous agent produced the plan below"
)


class Codex(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._question: Json = {}
        """The last call that asked the user something."""

    def knows(self, line: Json) -> bool:
        return line.get("type") in ("session_meta", "turn_context", "event_msg", "world_state")

    def parse(self, line: Json) -> Message | None:
        payload = mapping(line.get("payload"))
        match line.get("type"):
            # A fork may go on to repeat its parent's header.
            case "session_meta" if not self.session:
                self.session = string(payload.get("id"))
                self.folder = string(payload.get("cwd"))
                source = payload.get("source", "cli")
                self.subagent = (
                    source == "mcp"
                    or bool(mapping(source).keys() & {"subagent", "internal"})
                    or payload.get("thread_source") not in ("user", None)
                )
            case "turn_context":
                self.folder = string(payload.get("cwd")) or self.folder
            case "event_msg":
                return self._event(payload, line)
            case "response_item":
                return self._answer(payload, line)
        return None

    def _event(self, event: Json, line: Json) -> Message | None:
        item = mapping(event.get("item")) if event.get("type") == "item_completed" else event
        # Older releases have the lower-case events, with `message` and no id.
        text = "\n".join(texts(item.get("content", item.get("message"))))
        if item.get("type") in ("UserMessage", "user_message"):
            self.saw_prompt |= bool(text)
            return self.message("user", _typed(text), line, item.get("id"))
        if item.get("type") in ("AgentMessage", "agent_message"):
            return self.message("agent", text, line, item.get("id"))
        return None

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
                            for each in json.loads(output)["answers"].values()
                            for answer in each["answers"]
                        ]
                        return self.message("user", own_answers(answers, questions), line, call)
        return None


def _typed(text: str) -> str:
    """Without what was piped in, and without the files that an editor puts in front."""
    text = text.partition("<stdin>\n")[0].rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
    return "" if _CLIENT_TEXT.match(text) else text
