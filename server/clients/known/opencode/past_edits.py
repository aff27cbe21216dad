"""The edits in OpenCode's sessions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from server.clients import edits
from server.clients.edits import Edit
from server.clients.known.opencode.hooks import in_call
from server.clients.known.opencode.transcripts import subagents_in
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts.parser import Transcript, stamp_of, time_of
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent

_NUMBERED_LINE = re.compile(r"^\d+[:|] (.*?)\r?$", re.MULTILINE)
_FILES_REMEMBERED = 50


class OpenCodeEdits(EditReader):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._lines_seen: dict[str, set[str]] = {}
        """By path, the lines that the session has read or written there. The latest comes last."""

    @classmethod
    def subagents(cls, transcripts: Sequence[Transcript]) -> Iterator[Subagent]:
        """Each has a session of its own, and may have started others."""
        with suppress(OSError):  # Reading their parents will say so.
            parents = subagents_in(transcripts[0].path)
            waiting = [(transcript.session, transcript) for transcript in transcripts]
            while waiting:
                session, top = waiting.pop()
                for child in [child for child in parents if parents[child] == session]:
                    yield Subagent(top.session, child, top._replace(session=child))
                    waiting.append((child, top))

    def time_in(self, line: Json) -> datetime | None:
        """A fork's messages keep their old times. Only its own row says when it began."""
        created = mapping(line.get("session")).get("time_created")
        return time_of(stamp_of(created)) or super().time_in(line)

    def edits(self, line: Json) -> Iterator[PastEdit]:
        folder = string(mapping(line.get("path")).get("cwd")) or self.folder
        for part in mappings(line.get("parts")):
            state = mapping(part.get("state"))
            if state.get("status") != "completed":
                continue
            if files := self._changed_by(string(part.get("tool")), state, folder):
                time = time_of(stamp_of(mapping(state.get("time")).get("end")))
                yield PastEdit(string(part.get("callID")), time, folder, files)

    def _changed_by(self, tool: str, state: Json, folder: str) -> tuple[Edit, ...]:
        """A write over a file comes with no diff. Its new lines are those not seen there before."""
        arguments, metadata = mapping(state.get("input")), mapping(state.get("metadata"))
        path = edits.absolute(folder, string(arguments.get("filePath")))
        files = in_call(tool, arguments, metadata, folder)
        if tool == "read":
            self._note(path, _NUMBERED_LINE.findall(string(state.get("output"))))
        elif tool == "write" and not files and (old := self._lines_seen.get(path)):
            lines = string(arguments.get("content")).splitlines()
            hunk = "\n".join(f" {line}" if line in old else f"+{line}" for line in lines)
            files = (Edit(path, (hunk,)),)
        for file in files:
            self._note(file.path, [line[1:] for hunk in file.hunks for line in hunk.splitlines()])
        return files

    def _note(self, path: str, lines: Iterable[str]) -> None:
        seen = self._lines_seen.pop(path, set())
        seen.update(lines)
        self._lines_seen[path] = seen
        if len(self._lines_seen) > _FILES_REMEMBERED:
            del self._lines_seen[next(iter(self._lines_seen))]


READER = OpenCodeEdits
