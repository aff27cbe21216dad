"""Reading a project's transcripts, to find the sessions and edits that the log lacks.

This changes nothing, and holds no lock. The edits wait in a temporary file, as fingerprints.
"""

import os
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from journal.code.records import KEY, Code, FileChange
from journal.facts.past_sessions import EditImported, SessionImported
from journal.line import timestamp
from projections.shown import past_sessions, sessions
from projections.state import State
from server.callers.identity import Identity
from server.callers.workspace import Workspace
from server.checkout import changed_files, fingerprinting, patches
from server.clients.client import client_named
from server.clients.tool_calls import is_path
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.past_edits import PastEdit, Subagent, reader_of
from server.clients.transcripts.reading import find_all, open_parser
from server.hooks.input import digest
from server.importing.sessions.hooked import HookedEdits
from server.importing.sessions.paths import ProjectFiles
from server.importing.spool import Spool
from server.pipeline.call import Row
from server.pipeline.stale import screened
from server.placing import session_notes
from server.placing.placer import Placer
from server.secrets import secrets

_EDITS_AT_ONCE = 500
"""Git is asked once for so many, whether it ignores their files."""
_HEAD_LINES = 100


@dataclass
class Past:
    """What an import would add."""

    batch: str
    sessions: list[Row] = field(default_factory=list)
    edits: Spool[Row] = field(default_factory=Spool)
    new_sessions: int = 0
    """How many the log does not know at all."""
    known: Counter[str] = field(default_factory=Counter)
    """How many sessions and edits it has already."""
    folders: Counter[str] = field(default_factory=Counter)
    """Those in which the sessions began that it adds to, each with their count."""
    by_evidence: set[str] = field(default_factory=set)
    """The folders that only their own transcripts tie to the project."""
    unplaced: dict[str, int] = field(default_factory=dict)
    """The folders that could be any project's, each with its number of sessions."""
    lines_passed_over: int = 0
    unreadable: list[tuple[str, str]] = field(default_factory=list)
    """Each a file and the cause."""


@dataclass
class _Session:
    transcript: Transcript
    began: datetime | None = None
    ended: datetime | None = None
    subagents: dict[str, None] = field(default_factory=dict)
    has_new_edits: bool = False

    @property
    def id(self) -> str:
        return digest(self.transcript.session)

    def subagent(self, agent_id: str) -> str:
        """Count it as one of this session's. Returns the id that hooks would give it."""
        id_ = digest(f"{self.transcript.session}\0{agent_id}")
        self.subagents[id_] = None
        return id_


class _NewEdit(NamedTuple):
    session: _Session
    key: str
    at: float
    checkout: str
    subagent: str | None
    files: list[FileChange]


def read(
    state: State,
    caller: Identity,
    checkout: str,
    batch: str,
    *,
    named: Sequence[str] = (),
    by_evidence: bool = True,
    progress: Callable[[int], None] = lambda count: None,
) -> Past:
    """`named` are folders that the user says were the project's. `progress` is told of sessions."""
    notes = session_notes.by_session()
    transcripts = [
        transcript
        for transcript in find_all()
        if session_notes.OFF not in notes.get(digest(transcript.session), ())
    ]
    placer = Placer(state, caller, checkout, named=named, by_evidence=by_evidence)
    placement = placer.place(transcripts)
    ours = [found for found in placement.transcripts if found.session and found.folder]
    past = Past(batch, by_evidence=placer.by_evidence, unplaced=placement.unplaced)
    reader = _Reader(state, caller, checkout, ProjectFiles(checkout, placer, ours), past)
    subagents = _subagents_by_session(ours)
    # A fork repeats its parent's edits, which are the parent's as it comes first.
    for transcript in sorted(ours, key=_time_begun):
        reader.read(transcript, subagents.pop(transcript.session, []))
        progress(1)
    reader.finish()
    return past


def _subagents_by_session(transcripts: Sequence[Transcript]) -> dict[str, list[Subagent]]:
    subagents = defaultdict(list)
    for client in {transcript.client for transcript in transcripts}:
        parents = [transcript for transcript in transcripts if transcript.client == client]
        for subagent in reader_of(client).subagents(parents):
            subagents[subagent.session].append(subagent)
    return subagents


def _time_begun(transcript: Transcript) -> float:
    reader = reader_of(transcript.client)(transcript)
    try:
        times = map(reader.time_in, islice(open_parser(transcript).lines(), _HEAD_LINES))
        first = next(filter(None, times), None)
    except OSError:  # Reading it will say so.
        first = None
    return first.timestamp() if first else transcript.modified


class _Reader:
    def __init__(
        self, state: State, caller: Identity, checkout: str, files: ProjectFiles, past: Past
    ) -> None:
        self._state, self._caller, self._files, self._past = state, caller, files, past
        self._place = caller.locate(checkout, state)
        self._started = time.time()
        self._sessions: dict[str, _Session] = {}
        self._seen: set[str] = set()
        self._waiting: list[_NewEdit] = []
        self._lane_of = cache(self._lane)
        self._time_of_event = cache(self._event_time)
        self._masked = cache(screened)

    def read(self, transcript: Transcript, subagents: Sequence[Subagent]) -> None:
        """A session that was resumed may have several transcripts."""
        session = self._sessions.setdefault(transcript.session, _Session(transcript))
        hooked = HookedEdits(self._state, session.id)
        parts = [("", transcript), *((subagent.id, subagent.transcript) for subagent in subagents)]
        for agent_id, part in parts:
            if agent_id:
                session.subagent(agent_id)
            try:
                for edit, at in self._edits_in(session, part):
                    author = edit.agent_id or agent_id
                    self._take(session, hooked, edit._replace(agent_id=author), at)
            except OSError as error:
                self._past.unreadable.append((str(part.path), error.strerror or str(error)))

    def _edits_in(
        self, session: _Session, transcript: Transcript
    ) -> Iterator[tuple[PastEdit, float]]:
        """Each with its time, or else that of the last line before it that has one."""
        reader, latest = reader_of(transcript.client)(transcript), None
        for line in open_parser(transcript).lines():
            if not (line and reader.knows(line)):
                self._past.lines_passed_over += 1
                continue
            if stamp := reader.time_in(line):
                latest = stamp
                session.began = session.began or stamp
                if session.ended is None or stamp > session.ended:
                    session.ended = stamp
            for edit in reader.edits(line):
                made = edit.time or latest
                yield edit, made.timestamp() if made else session.transcript.modified

    def _take(self, session: _Session, hooked: HookedEdits, edit: PastEdit, at: float) -> None:
        """Keep the edit if it is new, and wrote files of the project."""
        # Some providers number their calls afresh in each session, so the id is not enough.
        key = digest(f"{edit.id} {edit.time or session.id}")
        # What comes while this runs may be recorded by a hook meanwhile.
        if key in self._seen or at > self._started:
            return
        self._seen.add(key)
        subagent = session.subagent(edit.agent_id) if edit.agent_id else None
        if past_sessions.has_edit(self._state, key, self._place.linked):
            self._past.known["edits"] += 1
            return
        checkout, changed = self._changes_of(session.transcript, edit)
        missed = [
            file
            for file in changed
            if not hooked.take(self._stored(file), at, whole_lines=edit.whole_lines)
        ]
        if missed:
            self._waiting.append(_NewEdit(session, key, at, checkout, subagent, missed))
        elif changed:
            self._past.known["edits"] += 1
        if len(self._waiting) == _EDITS_AT_ONCE:
            self._spool()

    def _changes_of(
        self, transcript: Transcript, edit: PastEdit
    ) -> tuple[str, Sequence[FileChange]]:
        """The checkout that it wrote to, and its files there with their fingerprints."""
        checkout, reported = "", []
        for file in edit.files[: changed_files.FILES]:
            if not (file.changes_anything() and is_path(file.path)):
                continue
            if ours := self._files.find(transcript, edit.folder, file.path):
                was = self._files.find(transcript, edit.folder, file.was) if file.was else None
                hunks = [patches.reported(hunk) for hunk in file.hunks]
                reported.append(patches.Patch(ours.path, was and was.path, file.deleted, hunks))
                checkout = ours.checkout
        by_file = fingerprinting.by_file(reported)
        return checkout, fingerprinting.recorded(by_file, {}, secrets.looks_secret, None)

    def _stored(self, file: FileChange) -> FileChange:
        """With its names as a body has them."""
        return replace(file, path=self._masked(file.path), was=self._masked(file.was))

    def _spool(self) -> None:
        """Turn the waiting edits into rows, without the files that git ignores."""
        ignored = self._files.ignored({file.path for edit in self._waiting for file in edit.files})
        for edit in self._waiting:
            files = tuple(self._stored(file) for file in edit.files if file.path not in ignored)
            if not files:
                continue
            edit.session.has_new_edits = True
            fact = EditImported(
                edit.session.id,
                self._place.project,
                self._lane_of(edit.checkout),
                self._past.batch,
                edit.key,
                self._last_seq_before(edit.at),
                edit.subagent,
                uncertain=not reader_of(edit.session.transcript.client).has_results,
            )
            body = self._body(edit.session) | {KEY: Code(at=edit.at, changed=files)}
            self._past.edits.append(Row([fact], body))
        self._waiting = []

    def finish(self) -> None:
        self._spool()
        for session in self._sessions.values():
            self._add(session)

    def _add(self, session: _Session) -> None:
        """Record when it ran, unless hooks have done that or an earlier import has it all."""
        past, known = self._past, sessions.find(self._state, session.id)
        began, ended = (self._stamp(session, time) for time in (session.began, session.ended))
        is_hooked = bool(known and known.is_hooked)
        went_on = known is None or (known.last_active < ended and not is_hooked)
        if known:
            past.known["sessions"] += 1
        else:
            past.new_sessions += 1
        if went_on or session.has_new_edits:
            past.folders[session.transcript.folder] += 1
        if (went_on or session.has_new_edits) and not is_hooked:
            project, subagents = self._place.project, tuple(session.subagents)
            fact = SessionImported(session.id, project, past.batch, began, ended, subagents)
            past.sessions.append(Row([fact], self._body(session)))

    def _stamp(self, session: _Session, time: datetime | None) -> str:
        """A time that is missing or lies in the future is the file's."""
        seconds = time.timestamp() if time else self._started + 1
        if seconds > self._started:
            seconds = min(session.transcript.modified, self._started)
        return timestamp(datetime.fromtimestamp(seconds, UTC))

    def _body(self, session: _Session) -> dict[str, object]:
        return {**self._place.in_body, "client": client_named(session.transcript.client).title}

    def _lane(self, checkout: str) -> str:
        """What the log knows a checkout by. One that has gone is taken for the present one."""
        place: Workspace = self._place
        if os.path.isdir(checkout):
            place = self._caller.locate(checkout, self._state)
        return place.checkout

    def _last_seq_before(self, at: float) -> int:
        return bisect_right(range(1, self._state.tip().seq + 1), at, key=self._time_of_event)

    def _event_time(self, seq: int) -> float:
        """For a seq that a repair has lost, that of the next event."""
        kept = self._state.value("SELECT min(seq) FROM events WHERE seq >= ?", seq)
        return datetime.fromisoformat(self._state.event(kept).head.ts).timestamp()
