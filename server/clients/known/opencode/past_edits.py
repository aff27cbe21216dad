"""The edits in OpenCode's sessions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from server.clients.known.opencode.hooks import in_call
from server.clients.known.opencode.transcripts import subagents_in
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts.parser import Transcript, stamp_of, time_of
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent


class OpenCodeEdits(EditReader):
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

    def edits(self, line: Json) -> Iterator[PastEdit]:
        folder = string(mapping(line.get("path")).get("cwd")) or self.folder
        for part in mappings(line.get("parts")):
            state = mapping(part.get("state"))
            if state.get("status") != "completed":
                continue
            arguments, metadata = mapping(state.get("input")), mapping(state.get("metadata"))
            if files := in_call(string(part.get("tool")), arguments, metadata, folder):
                time = time_of(stamp_of(mapping(state.get("time")).get("end")))
                yield PastEdit(string(part.get("callID")), time, folder, files)


READER = OpenCodeEdits
