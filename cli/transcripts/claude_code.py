"""Claude Code's transcripts, in which most lines of type `user` are not the user's words."""

import re
from collections import deque

from cli.transcripts.messages import (
    WRAPPER_TAG,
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

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent")
# Older releases flag none of these.
_CLIENT_TEXT = re.compile(
    rf"{WRAPPER_TAG}|\[Request interrupted|Implement the following plan:"
    r"|This session is being continued from|Caveat: The messages below|\w+ hook feedback:"
    r"|Operation stopped by hook:|\w+ operation blocked by hook:"
    r"|Base directory for this skill:|Unknown (?:skill|slash command|command):"
    r"|The user (?:wants to clarify these questions|has indicated they have provided enough)"
    r"|(?:Another Claude session|A peer session|The coordinator) sent a message"
)
# Cut to the last closing tag, since what is wrapped may itself hold one.
_INSERTED = re.compile(r"<(system-reminder|ide_\w+)>(?:.*</\1>|.*)", re.DOTALL)
_REFUSAL = re.compile(
    r"The user doesn't want to proceed with this tool use\.[^\n]*?"
    r"(?:the user said:\n|The user provided the following reason for the rejection: *)(.*?)"
    r"(?:\n\nNote: The user's next message may contain .*)?",
    re.DOTALL,
)
_BOOKKEEPING = ("summary", "file-history-snapshot", "system", "attachment", "progress")


class ClaudeCode(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._questions: deque[str] = deque(maxlen=20)
        """The ids of recent calls that asked the user something."""
        self._queue: deque[Json] = deque(maxlen=20)
        self._unqueued = ""

    def knows(self, line: Json) -> bool:
        bookkeeping = "type" in line and "sessionId" in line and "uuid" not in line
        return bookkeeping or line.get("type") in _BOOKKEEPING

    def parse(self, line: Json) -> Message | None:
        self.session = string(line.get("sessionId")) or self.session
        self.folder = string(line.get("cwd")) or self.folder
        if line.get("type") == "user" and not self.saw_prompt:
            self.saw_prompt = bool(texts(mapping(line.get("message")).get("content")))
        if line.get("isSidechain"):
            return None
        match line:
            case {"type": "user", "message": {"content": str() | list() as content}}:
                if not _from_user(line):
                    return None
                said = [self._in_result(block, line) for block in mappings(content)]
                said += map(_typed, texts(content))
                return self.message("user", "\n".join(filter(None, said)), line, line.get("uuid"))
            case {"type": "assistant", "message": {"content": content} as message}:
                asked = (x for x in mappings(content) if x.get("name") == "AskUserQuestion")
                self._questions.extend(string(each.get("id")) for each in asked)
                if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
                    return None
                return self.message("agent", "\n".join(texts(content)), line, line.get("uuid"))
            case {"type": "attachment", "attachment": {"type": "queued_command"} as queued}:
                text = "\n".join(map(_typed, texts(queued.get("prompt"))))
                is_prompt = queued.get("commandMode", "prompt") == "prompt"
                if is_prompt and _from_user(queued) and text != self._unqueued:
                    return self.message("user", text, line, line.get("uuid"))
            case {"type": "queue-operation"}:
                return self._from_queue(line)
        return None

    def _in_result(self, block: Json, line: Json) -> str:
        """Words given with a refusal, or in answer to a question."""
        if block.get("type") != "tool_result":
            return ""
        if block.get("tool_use_id") in self._questions:
            # Refusing a question gives text of the client's, which quotes the model.
            return _answers(mapping(line.get("toolUseResult")))
        # A tool's error could imitate a refusal. Older releases do not say who decided.
        decision = mapping(line.get("permissionDecision", {"source": "user_reject"}))
        if block.get("is_error") and decision.get("source") in ("user_reject", "user_abort"):
            refusal = _REFUSAL.fullmatch("\n".join(texts(block.get("content"))))
            return _typed(refusal[1]) if refusal else ""
        return ""

    def _from_queue(self, line: Json) -> Message | None:
        """In older releases, these lines are the only trace of words typed during a turn."""
        operation = line.get("operation")
        if operation == "enqueue":
            self._queue.append(line)
        elif operation == "popAll":  # The user took them back.
            self._queue.clear()
        elif self._queue:
            queued = self._queue.popleft()
            # After `dequeue` comes a `user` line, and after a `remove` with content an attachment.
            if operation == "remove" and not line.keys() & {"content", "reason"}:
                self._unqueued = "\n".join(map(_typed, texts(queued.get("content"))))
                return self.message("user", self._unqueued, queued)
        return None


def _from_user(line: Json) -> bool:
    return (
        not any(map(line.get, _NOT_TYPED))
        and line.get("promptSource") != "system"
        and mapping(line.get("origin")).get("kind", "human") == "human"
    )


def _typed(text: str) -> str:
    text = _INSERTED.sub("", text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        return text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return "" if _CLIENT_TEXT.match(text) else without_command(text)


def _answers(result: Json) -> str:
    notes = [mapping(each).get("notes") for each in mapping(result.get("annotations")).values()]
    return own_answers([*mapping(result.get("answers")).values(), *notes], result.get("questions"))
