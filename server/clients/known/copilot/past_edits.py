"""The edits in Copilot CLI's transcripts, which hold its subagents' too."""

from collections.abc import Iterator

from server.clients import edits
from server.clients.edits import Edit
from server.clients.loose_json import Json, mapping, string
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.past_edits import EditReader, PastEdit, replaced

_EDIT_TOOLS = ("edit", "create", "str_replace_editor", "apply_patch")


class CopilotEdits(EditReader):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._arguments: dict[str, object] = {}
        """By the call's id, those of the edits whose results have not come yet."""

    def knows(self, line: Json) -> bool:
        return "type" in line and "data" in line

    def edits(self, line: Json) -> Iterator[PastEdit]:
        data = mapping(line.get("data"))
        call = string(data.get("toolCallId"))
        match line.get("type"):
            case "session.resume" | "session.context_changed":
                self.folder = string(mapping(data.get("context", data)).get("cwd")) or self.folder
            case "tool.execution_start" if data.get("toolName") in _EDIT_TOOLS:
                self._arguments[call] = data.get("arguments")
            case "tool.execution_complete" if call in self._arguments:
                diff = string(mapping(data.get("result")).get("detailedContent"))
                files, whole_lines = self._changed_by(self._arguments.pop(call), diff)
                if data.get("success") and files:
                    time, agent = self.time_in(line), string(line.get("agentId"))
                    yield PastEdit(call, time, self.folder, files, agent, whole_lines)

    def _changed_by(self, arguments: object, diff: str) -> tuple[tuple[Edit, ...], bool]:
        """A call's edits, and whether their lines are whole."""
        match arguments:
            case str(patch) | {"input": str(patch)}:
                return edits.in_patch(patch, self.folder), True
            case {"path": str(name), "file_text": str(content)}:
                return edits.created(edits.absolute(self.folder, name), content), True
            case {"path": str(name), "old_str": str(old), "new_str": str(new)}:
                path = edits.absolute(self.folder, name)
                if "\n@@ " in diff:
                    return edits.in_diff(path, diff), True
                return replaced(path, [(old, new)]), False
        return (), True


READER = CopilotEdits
