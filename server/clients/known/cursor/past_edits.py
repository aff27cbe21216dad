"""The edits in Cursor's transcripts, which hold no results."""

import json
from collections.abc import Iterator, Sequence
from zlib import crc32

from server.clients import edits
from server.clients.edits import Edit
from server.clients.known.cursor.transcripts import calls_in
from server.clients.loose_json import Json
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent, replaced


class CursorEdits(EditReader):
    has_exact_times = False  # A prompt has its minute, or in older releases no time at all.
    has_results = False

    @classmethod
    def subagents(cls, transcripts: Sequence[Transcript]) -> Iterator[Subagent]:
        for parent in transcripts:
            if parent.path.parent.name == parent.session:
                for path in sorted(parent.path.parent.glob("subagents/*.jsonl")):
                    yield Subagent(parent.session, path.stem, parent._replace(path=path))

    def knows(self, line: Json) -> bool:
        return "role" in line or "type" in line

    def edits(self, line: Json) -> Iterator[PastEdit]:
        for call in calls_in(line):
            if files := self._asked_by(call):
                id_ = f"{crc32(json.dumps(call).encode()):08x}"  # A call has no id of its own.
                yield PastEdit(id_, None, self.folder, files, whole_lines=False)

    def _asked_by(self, call: Json) -> tuple[Edit, ...]:
        match call.get("name"), call.get("input"):
            case "Write", {"path": str(name), "contents": str(content)}:
                return edits.created(edits.absolute(self.folder, name), content)
            case "StrReplace", {"path": str(name), "old_string": str(old), "new_string": str(new)}:
                return replaced(edits.absolute(self.folder, name), [(old, new)])
            case "Delete", {"path": str(name)}:
                return (Edit(edits.absolute(self.folder, name), (), deleted=True),)
            case "ApplyPatch", str(patch):
                return edits.in_patch(patch, self.folder)
        return ()


READER = CursorEdits
