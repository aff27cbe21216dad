"""What the user typed in the turns that did some work, from the transcripts on this machine.

It is read when a command asks, and masked. Nothing here reaches the log, an export or a page.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import UTC
from functools import cached_property

import msgspec

from journal.line import timestamp
from projections.audit.blame import Author, Line
from projections.shown import sessions
from projections.shown.sessions import AgentSession
from projections.state import State
from projections.systems import work
from projections.systems.cycle import Ticket
from projections.systems.work import WorkRecord
from server.audit.turns import prompts_in, turns_of
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Message, Transcript
from server.hooks.input import digest
from server.placing import redacted_messages
from server.secrets import secrets

_CHARACTERS = 10_000
_BRIEF_CHARACTERS = 20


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

    def __init__(self, only_of: Collection[str] | None = None) -> None:
        """With `only_of`, what was typed for any other project is masked whole."""
        self._only_of = only_of

    def path_of(self, session: str) -> str | None:
        files = self._by_session.get(session)
        return str(files[-1].path) if files else None

    def first_words(self, session: AgentSession) -> Prompt | None:
        with suppress(OSError):
            if first := next(prompts_in(self._transcripts_of(session.id)), None):
                return self._masked(first, session.project)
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
        by_session: dict[str, list[WorkRecord]] = defaultdict(list)
        for record in written:
            by_session[record.run.id].append(record)
        turns, without_transcript = [], []
        for session, records in by_session.items():
            try:
                turns += self._turns(state, session, records, written)
            except OSError:
                without_transcript.append(session)
        return Asked(sorted(turns, key=lambda turn: turn.prompt.at or ""), without_transcript)

    def _turns(
        self, state: State, session: str, records: list[WorkRecord], written: _Written
    ) -> list[Turn]:
        turns: dict[tuple[Message, bool], Turn] = {}
        for record, before, last in turns_of(state, self._transcripts_of(session), records):
            if not written[record]:
                continue
            key = (last, self._is_foreign(record.project))
            if key not in turns:
                is_brief = len(last.text) <= _BRIEF_CHARACTERS
                earlier = self._masked(before, record.project) if before and is_brief else None
                turns[key] = Turn(self._masked(last, record.project), earlier, {})
            for path, numbers in written[record].items():
                turns[key].lines[path] = sorted({*turns[key].lines.get(path, ()), *numbers})
        return list(turns.values())

    def _masked(self, prompt: Message, project: str | None) -> Prompt:
        if self._is_foreign(project):
            text = "[masked:another_project]"
        elif redacted_messages.key_of(prompt) in self._redacted:
            text = "[masked:redacted]"
        else:
            text = secrets.mask(prompt.text)[0]
        if len(text) > _CHARACTERS:
            text = f"{text[:_CHARACTERS]}…"
        at = timestamp(prompt.time.astimezone(UTC)) if prompt.time else None
        return Prompt(at, text, prompt.scripted)

    def _is_foreign(self, project: str | None) -> bool:
        return self._only_of is not None and project not in self._only_of

    def _transcripts_of(self, session: str) -> list[Transcript]:
        """Raises OSError if it has none here."""
        if session not in self._by_session:
            raise FileNotFoundError
        return self._by_session[session]

    @cached_property
    def _redacted(self) -> set[str]:
        return redacted_messages.listed()

    @cached_property
    def _by_session(self) -> dict[str, list[Transcript]]:
        transcripts = defaultdict(list)
        for transcript in reading.find_all():
            transcripts[digest(transcript.session)].append(transcript)
        return dict(transcripts)
