"""The edits in Claude Code's transcripts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from server.clients import edits
from server.clients.edits import Edit
from server.clients.known.claude_code import NAME
from server.clients.known.claude_code.hooks import in_result
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts import lines
from server.clients.transcripts.content import texts
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent, replaced

_EDIT_TOOLS = ("Edit", "MultiEdit", "Write")
_ACCEPTED_PLAN = "Implement the following plan:"
_COMMAND = re.compile(r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)")
"""One that the client runs by itself, such as `/model`, has its name first."""


class ClaudeCodeEdits(EditReader):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._calls: dict[str, Json] = {}
        """By id, the arguments of the edits whose results have not come yet."""

    @classmethod
    def subagents(cls, transcripts: Sequence[Transcript]) -> Iterator[Subagent]:
        """Their transcripts lie below their session's, or in older releases beside it."""
        for parent in transcripts:
            for path in sorted(parent.path.with_suffix("").glob("subagents/**/agent-*.jsonl")):
                yield _subagent(parent.session, path)
        for folder in {parent.path.parent for parent in transcripts}:
            for path in sorted(folder.glob("agent-*.jsonl")):
                with suppress(OSError):
                    yield _subagent(string(next(lines.objects(path), {}).get("sessionId")), path)

    def knows(self, line: Json) -> bool:
        return "type" in line

    def untyped_prompt(self, line: Json) -> str:
        if line.get("type") != "user" or line.get("isSidechain") or line.get("isMeta"):
            return ""
        text = "\n".join(texts(mapping(line.get("message")).get("content")))
        if command := _COMMAND.match(text):
            return command[1]
        return text if text.startswith(_ACCEPTED_PLAN) else ""

    def edits(self, line: Json) -> Iterator[PastEdit]:
        self.folder = string(line.get("cwd")) or self.folder
        agent_id = string(line.get("agentId")) if line.get("isSidechain") else ""
        if line.get("type") == "progress":  # Some releases repeat a subagent's lines in these.
            progress = mapping(line.get("data"))
            line, agent_id = mapping(progress.get("message")), string(progress.get("agentId"))
        for block in mappings(mapping(line.get("message")).get("content")):
            if block.get("type") == "tool_use" and block.get("name") in _EDIT_TOOLS:
                self._calls[string(block.get("id"))] = mapping(block.get("input"))
            elif block.get("type") == "tool_result":
                call = string(block.get("tool_use_id"))
                arguments = self._calls.pop(call, None)
                if arguments is not None and not block.get("is_error"):
                    yield self._edit(call, arguments, line, agent_id)

    def _edit(self, call: str, arguments: Json, line: Json, agent_id: str) -> PastEdit:
        """A subagent's transcript has no patch, so there the arguments stand in for one."""
        path = edits.absolute(self.folder, string(arguments.get("file_path")))
        result = mapping(line.get("toolUseResult"))
        has_a_patch = "structuredPatch" in result
        files = in_result(path, result) if has_a_patch else _in_arguments(path, arguments)
        return PastEdit(call, self.time_in(line), self.folder, files, agent_id, has_a_patch)


def _subagent(session: str, path: Path) -> Subagent:
    return Subagent(session, path.stem.removeprefix("agent-"), Transcript(NAME, path))


def _in_arguments(path: str, arguments: Json) -> tuple[Edit, ...]:
    if "content" in arguments:
        return edits.created(path, string(arguments["content"]))
    changes = mappings(arguments.get("edits")) or [arguments]
    pairs = [(string(one.get("old_string")), string(one.get("new_string"))) for one in changes]
    return replaced(path, pairs)


READER = ClaudeCodeEdits
