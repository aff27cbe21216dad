"""Finding, in a session's transcripts, the prompt that each piece of its work followed."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from journal.code import fingerprints
from projections.state import State
from projections.systems import work
from projections.systems.work import WorkRecord
from server.checkout import patches
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Message, Transcript
from server.clients.transcripts.past_edits import PastEdit, every_message, reader_of

_HOOK_SECONDS = 3.0
"""A client may stamp a prompt only once its hooks have answered."""


class Prompted(NamedTuple):
    record: WorkRecord
    before: Message | None
    """The prompt before `prompt`."""
    prompt: Message


class _PromptAndLines(NamedTuple):
    before: Message | None
    prompt: Message
    lines: set[int]
    """The digests of those that its edits added."""


def prompts_in(transcripts: Iterable[Transcript]) -> Iterator[Message]:
    """Each as it is read, also those that a rewind took back. Raises OSError."""
    for transcript in transcripts:
        messages = every_message(transcript)
        yield from (message for message in messages if message.who == "user")


def turns_of(
    state: State, transcripts: Sequence[Transcript], records: Iterable[WorkRecord]
) -> Iterator[Prompted]:
    """For those records whose prompt is found, oldest first. Raises OSError."""
    timed = [(_typed_by(state, record), record) for record in records]
    timed.sort(key=lambda pair: (pair[0], pair[1].seq))
    if reader_of(transcripts[0].client).has_exact_times:
        return _by_time(transcripts, timed)
    return _by_lines(state, transcripts, timed)


def _typed_by(state: State, record: WorkRecord) -> float:
    """The latest time at which the prompt for some work can have been typed."""
    recorded = datetime.fromisoformat(state.event(record.seq).head.ts).timestamp()
    began = work.code_of(state, record).at or recorded
    return began if record.is_certain else min(began + _HOOK_SECONDS, recorded)


def _by_time(
    transcripts: Sequence[Transcript], timed: list[tuple[float, WorkRecord]]
) -> Iterator[Prompted]:
    """Go through the prompts and the work together, and read no further than the last work."""
    prompts = (prompt for prompt in prompts_in(transcripts) if prompt.time)
    before, last, upcoming = None, None, next(prompts, None)
    for typed_by, record in timed:
        while upcoming and upcoming.time and upcoming.time.timestamp() <= typed_by:
            before, last, upcoming = last, upcoming, next(prompts, None)
        if last:
            yield Prompted(record, before, last)


def _by_lines(
    state: State, transcripts: Sequence[Transcript], timed: list[tuple[float, WorkRecord]]
) -> Iterator[Prompted]:
    """The last turn that wrote most of a record's lines. Failing that, the times decide."""
    turns = _with_their_lines(transcripts)
    for typed_by, record in timed:
        changed = work.code_of(state, record).changed
        lines = {line.text for file in changed for line in fingerprints.unpack(file.lines)}
        newest_first = [
            turn
            for turn in reversed(turns)
            if turn.prompt.time is None or turn.prompt.time.timestamp() <= typed_by
        ]
        fitting = [turn for turn in newest_first if 2 * len(turn.lines & lines) > len(lines)]
        latest = next((turn for turn in newest_first if turn.prompt.time), None)
        if found := max(fitting, key=lambda turn: len(turn.lines & lines), default=latest):
            yield Prompted(record, found.before, found.prompt)


def _with_their_lines(transcripts: Sequence[Transcript]) -> list[_PromptAndLines]:
    turns: list[_PromptAndLines] = []
    for transcript in transcripts:
        parser, reader = reading.open_parser(transcript), reader_of(transcript.client)(transcript)
        for line in parser.lines():
            message = parser.parse(line)
            if message and message.who == "user":
                turns.append(_PromptAndLines(turns[-1].prompt if turns else None, message, set()))
            for edit in reader.edits(line):
                if turns:
                    turns[-1].lines.update(_added_by(edit))
    return turns


def _added_by(edit: PastEdit) -> Iterator[int]:
    for file in edit.files:
        for hunk in map(patches.reported, file.hunks):
            yield from (fingerprints.digest(hunk.lines[index]) for index in hunk.added)
