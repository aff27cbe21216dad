"""The edits in Gemini CLI's transcripts."""

from collections.abc import Iterator, Sequence

from server.clients import edits
from server.clients.known.gemini.hooks import in_display
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent


class GeminiEdits(EditReader):
    @classmethod
    def subagents(cls, transcripts: Sequence[Transcript]) -> Iterator[Subagent]:
        """Their transcripts lie in a folder that is named after their session."""
        parents = {parent.session: parent for parent in transcripts}
        for folder in {parent.path.parent for parent in transcripts}:
            for path in sorted(folder.glob("*/*.jsonl")):
                if parent := parents.get(path.parent.name):
                    yield Subagent(parent.session, path.stem, parent._replace(path=path))

    def knows(self, line: Json) -> bool:
        return bool(line.keys() & {"type", "projectHash", "$set", "$patch", "$rewindTo"})

    def edits(self, line: Json) -> Iterator[PastEdit]:
        for call in mappings(line.get("toolCalls")):
            display = mapping(call.get("resultDisplay"))
            # A call that was refused shows its diff too.
            if call.get("status") == "success" and "fileDiff" in display:
                name = display.get("filePath") or mapping(call.get("args")).get("file_path")
                files = in_display(edits.absolute(self.folder, string(name)), display)
                time = self.time_in(call) or self.time_in(line)
                yield PastEdit(string(call.get("id")), time, self.folder, files)


READER = GeminiEdits
