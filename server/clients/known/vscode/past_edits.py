"""The edits in VS Code's chats.

A response lists the files that it changed, but with the new text of whole regions and none of the
old. So what changed comes from the tools' arguments, for those files alone.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from server.clients import edits
from server.clients.edits import Edit
from server.clients.known.vscode.transcripts import edited_in
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts.past_edits import EditReader, PastEdit, replaced

_LEFT_OUT = re.compile(r"^.*\.\.\. ?existing code ?\.\.\..*$", re.MULTILINE)
"""What `insert_edit_into_file` has in place of the lines that stay."""


class VSCodeEdits(EditReader):
    def edits(self, line: Json) -> Iterator[PastEdit]:
        request = mapping(line.get("response"))
        applied = set(map(os.path.normcase, edited_in(request)))
        metadata = mapping(mapping(request.get("result")).get("metadata"))
        for turn in mappings(metadata.get("toolCallRounds")):
            for call in mappings(turn.get("toolCalls")):
                asked = self._asked_by(_arguments_of(call))
                files = tuple(edit for edit in asked if os.path.normcase(edit.path) in applied)
                if files:
                    time = self.time_in(line)
                    yield PastEdit(string(call.get("id")), time, self.folder, files, "", False)

    def _asked_by(self, arguments: object) -> tuple[Edit, ...]:
        match arguments:
            case {"filePath": str(name), "oldString": str(old), "newString": str(new)}:
                return replaced(edits.absolute(self.folder, name), [(old, new)])
            case {"filePath": str(name), "content": str(content)}:
                return edits.created(edits.absolute(self.folder, name), content)
            case {"filePath": str(name), "code": str(code)}:
                pieces = [("", piece) for piece in _LEFT_OUT.split(code)]
                return replaced(edits.absolute(self.folder, name), pieces)
            case {"replacements": list(replacements)}:
                return tuple(edit for one in replacements for edit in self._asked_by(one))
            case {"input": str(patch)}:
                return edits.in_patch(patch, self.folder)
        return ()


def _arguments_of(call: Json) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(string(call.get("arguments")))
    return None


READER = VSCodeEdits
