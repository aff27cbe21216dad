"""What the user typed in the turns that did some work, from the transcripts on this machine.

It is read when a command asks, and masked. Nothing here reaches the log, an export or a page.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

import msgspec

from journal.line import timestamp
from projections.audit.blame import Author, Line
from projections.shown import sessions
from projections.state import State
from projections.systems import work
from projections.systems.cycle import Ticket
from projections.systems.work import WorkRecord
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Message, Transcript
from server.hooks.input import digest
from server.secrets import secrets

_CHARACTERS = 10_000
_BRIEF_CHARACTERS = 20
_HOOK_SECONDS = 3.0
"""A client may stamp a prompt only once its hooks have answered."""


class Prompt(msgspec.Struct, frozen=True):
    at: str | None
    text: str
    by_a_script: bool


class Turn(msgspec.Struct, frozen=True):
    """The last thing that was typed before some work, and that work."""

    prompt: Prompt
    before: Prompt | None
    """What was typed before that, if it has only a few words, such as "yes"."""
    lines: dict[str, list[int]]
    """By file. A file has no lines unless the question was about lines."""


class Asked(msgspec.Struct, frozen=True):
    turns: list[Turn]
    """Oldest first."""
    without_transcript: list[str]
    """The sessions whose transcripts are not on this machine, or cannot be read."""


_Written = Mapping[WorkRecord, Mapping[str, list[int]]]


class Transcripts:
    """Those on this machine, by the log's ids for their sessions."""

    def path_of(self, session: str) -> str | None:
        files = self._by_session.get(session)
        return str(files[-1].path) if files else None

    def first_words(self, session: str) -> Prompt | None:
        with suppress(OSError):
            return next(map(_masked, self._prompts(session)), None)
        return None

    def for_lines(self, state: State, author: Author, lines: Iterable[Line]) -> Asked:
        """What led to those of these lines that a session wrote, or a ticket's sessions."""
        own = {author.run.id, *author.sessions}
        written: dict[WorkRecord, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for line in lines:
            for record in line.records if author.run in line.writers else ():
                if record.run.kind == "session" and record.run.id in own:
                    written[record][line.path].append(line.number)
        return self._asked(state, written)

    def for_session(self, state: State, session: str) -> Asked:
        return self._for_files(state, work.records_of(state, session))

    def for_ticket(self, state: State, ticket: Ticket) -> Asked:
        ended = ticket.closed or ticket.reverted
        records = [
            record
            for session in sessions.of_ticket(state, ticket.id)
            for record in work.records_of(state, session, ticket.opened)
            if ended is None or record.since < ended
        ]
        return self._for_files(state, records)

    def _for_files(self, state: State, records: list[WorkRecord]) -> Asked:
        changed = {record: work.code_of(state, record).changed for record in records}
        return self._asked(
            state, {record: {file.path: [] for file in files} for record, files in changed.items()}
        )

    def _asked(self, state: State, written: _Written) -> Asked:
        by_session: dict[str, list[tuple[float, WorkRecord]]] = defaultdict(list)
        for record in written:
            by_session[record.run.id].append((_typed_by(state, record), record))
        turns, without_transcript = [], []
        for session, records in by_session.items():
            try:
                turns += self._turns(session, sorted(records, key=lambda pair: pair[0]), written)
            except OSError:
                without_transcript.append(session)
        return Asked(sorted(turns, key=lambda turn: turn.prompt.at or ""), without_transcript)

    def _turns(
        self, session: str, records: list[tuple[float, WorkRecord]], written: _Written
    ) -> list[Turn]:
        """Go through the prompts and the work together, and read no further than the last work."""
        prompts = (prompt for prompt in self._prompts(session) if prompt.time)
        before, last, upcoming = None, None, next(prompts, None)
        turns: dict[Message, Turn] = {}
        for typed_by, record in records:
            while upcoming and upcoming.time and upcoming.time.timestamp() <= typed_by:
                before, last, upcoming = last, upcoming, next(prompts, None)
            if last is None or not written[record]:
                continue
            if last not in turns:
                is_brief = len(last.text) <= _BRIEF_CHARACTERS
                turns[last] = Turn(
                    _masked(last), _masked(before) if before and is_brief else None, {}
                )
            for path, numbers in written[record].items():
                turns[last].lines[path] = sorted({*turns[last].lines.get(path, ()), *numbers})
        return list(turns.values())

    def _prompts(self, session: str) -> Iterator[Message]:
        """Raises OSError, also if it has no transcript here."""
        if session not in self._by_session:
            raise FileNotFoundError
        for transcript in self._by_session[session]:
            yield from reading.prompts(transcript)

    @cached_property
    def _by_session(self) -> dict[str, list[Transcript]]:
        transcripts = defaultdict(list)
        for transcript in reading.find_all():
            transcripts[digest(transcript.session)].append(transcript)
        return dict(transcripts)


def _typed_by(state: State, record: WorkRecord) -> float:
    """The latest time at which the prompt for some work can have been typed."""
    recorded = datetime.fromisoformat(state.event(record.seq).head.ts).timestamp()
    began = work.code_of(state, record).at or recorded
    return began if record.is_certain else min(began + _HOOK_SECONDS, recorded)


def _masked(prompt: Message) -> Prompt:
    text = secrets.mask(prompt.text)[0]
    if len(text) > _CHARACTERS:
        text = f"{text[:_CHARACTERS]}…"
    at = timestamp(prompt.time.astimezone(UTC)) if prompt.time else None
    return Prompt(at, text, prompt.scripted)
