"""Copilot CLI's transcripts, in which a stop hook's reason and a script's prompt look typed."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from server.clients.known.copilot import NAME
from server.clients.known.copilot.client import CUSTOM, GITHUB, home
from server.clients.loose_json import Json, mapping, string
from server.clients.transcripts import tags
from server.clients.transcripts.content import OUR_REMINDER, unless_bare_command
from server.clients.transcripts.parser import Message, Parser, Trace, Transcript

_WITHOUT_A_PERSON = "running in non-interactive mode"
_OPENING_CHARACTERS = 500
"""How much of the system prompt is the client's own, before any instruction file."""
_BOOKKEEPING = ("session.", "hook.", "system.")


class CopilotParser(Parser):
    client = NAME

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self.session = transcript.path.parent.name
        self._stop_reason = ""
        """What a hook has just told it to go on with."""
        self._commands: dict[str, str] = {}
        """By the call's id, the commands whose results have not come yet."""

    @classmethod
    def files(cls) -> Iterable[Path]:
        return home().glob("session-state/*/events.jsonl")

    def name(self) -> str:
        return self.session

    def lines(self, start: int = 0) -> Iterator[Json]:
        """The system prompt, which tells a script's turn, is moved in front of the user's."""
        prompt: Json | None = None
        for line in super().lines(start):
            if prompt and line.get("type") == "system.message":
                yield line
                continue
            if prompt:
                yield prompt
            prompt = line if line.get("type") == "user.message" else None
            if prompt is None:
                yield line
        if prompt:
            yield prompt

    def knows(self, line: Json) -> bool:
        return string(line.get("type")).startswith(_BOOKKEEPING)

    def parse(self, line: Json) -> Message | None:
        kind, data = line.get("type"), mapping(line.get("data"))
        self.saw_prompt |= kind == "user.message" and "content" in data
        if line.get("agentId") or data.get("parentToolCallId"):
            return None  # A subagent's.
        match kind:
            case "session.start" | "session.resume":
                self._begin(data)
            case "session.context_changed":
                self.move_to(data.get("cwd"))
            case "session.model_change" | "session.usage_record":
                self._note_provider(data)
            case "system.message" if data.get("role", "system") == "system":
                opening = string(data.get("content"))[:_OPENING_CHARACTERS]
                self.scripted = _WITHOUT_A_PERSON in opening
            case "hook.end" if data.get("hookType") == "agentStop":
                self._stop_reason = string(mapping(data.get("output")).get("reason")).strip()
            case "user.message":
                return self.message("user", self._typed(data), line, line.get("id"))
            case "permission.completed" if data.get("decisionSource") in (None, "human_response"):
                feedback = string(mapping(data.get("result")).get("feedback"))
                return self.message("user", feedback, line, line.get("id"))
            case "human_response.recorded" if data.get("actor") == "human_response":
                words = _own_words(mapping(data.get("response")))
                return self.message("user", words, line, line.get("id"))
            case "assistant.message":
                self.model = string(data.get("model")) or self.model
                return self.message("agent", string(data.get("content")), line, line.get("id"))
        return None

    def traces(self, line: Json) -> Iterator[Trace]:
        match line.get("data"):
            case {"context": {"headCommit": str(commit)}}:
                yield Trace("command", "git rev-parse HEAD", commit)
            case {"arguments": {"path": str(path)}}:
                yield Trace("file", path)
            case {"toolCallId": str(call), "arguments": {"command": str(command)}}:
                self._commands[call] = command
            case {"toolCallId": str(call), "result": {"content": str(output)}}:
                if call in self._commands:
                    yield Trace("command", self._commands.pop(call), output)

    def _begin(self, data: Json) -> None:
        context = mapping(data.get("context"))
        self.move_to(context.get("cwd"))
        self.subagent |= bool(data.get("detachedFromSpawningParentSessionId"))
        self._note_provider(data)
        if context.get("hostType") == "github" and string(context.get("repository")):
            host = string(context.get("repositoryHost")) or "github.com"
            self.remote = self.remote or f"https://{host}/{context['repository']}"

    def _note_provider(self, data: Json) -> None:
        """Only newer releases say whether a key of the user's own was used."""
        if data.get("providerId") not in (None, "", "copilot"):
            self.providers.add(CUSTOM)
        usage = mapping(data.get("usage"))
        if usage.get("initiator") in ("user", "agent"):
            self.providers.add(CUSTOM if usage.get("isByok") else GITHUB)

    def _typed(self, data: Json) -> str:
        text = string(data.get("content")).strip()
        is_added = data.get("source") not in (None, "user") or data.get("isAutopilotContinuation")
        is_a_reason = text == self._stop_reason or text.startswith(OUR_REMINDER)
        if is_added or is_a_reason or tags.is_notice(text):
            return ""
        return unless_bare_command(tags.without_blocks(text))


def _own_words(response: Json) -> str:
    """What the user wrote into a form or about a plan, without the choices that the model gave."""
    form = json.dumps(response.get("requestedSchema"))
    answers = [string(answer) for answer in mapping(response.get("content")).values()]
    written = [answer for answer in answers if json.dumps(answer) not in form]
    return "\n".join(filter(None, [*written, string(response.get("feedback"))]))


PARSER = CopilotParser
