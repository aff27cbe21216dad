"""The edits in OpenCode's sessions."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from server.clients import edits
from server.clients.edits import Edit
from server.clients.known.opencode.hooks import in_call
from server.clients.known.opencode.transcripts import subagents_in
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts.parser import Transcript, stamp_of, time_of
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent

_NUMBERED_LINE = re.compile(r"^\d+[:|] (.*?)\r?$", re.MULTILINE)
_CALLS_REMEMBERED, _LINES_REMEMBERED = 100, 5000


class OpenCodeEdits(EditReader):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._seen: deque[tuple[str, set[int]]] = deque(maxlen=_CALLS_REMEMBERED)
        """For its latest reads and edits, the path and the hashes of the lines."""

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
        elif tool == "write" and not files and (old := self._seen_in(path)):
            lines = string(arguments.get("content")).splitlines()
            hunk = "\n".join(f" {line}" if hash(line) in old else f"+{line}" for line in lines)
            files = (Edit(path, (hunk,)),)
        for file in files:
            self._note(file.path, [line[1:] for hunk in file.hunks for line in hunk.splitlines()])
        return files

    def _note(self, path: str, lines: Iterable[str]) -> None:
        self._seen.append((path, {hash(line) for line in islice(lines, _LINES_REMEMBERED)}))

    def _seen_in(self, path: str) -> set[int]:
        return set[int]().union(*(lines for seen_at, lines in self._seen if seen_at == path))


READER = OpenCodeEdits
