"""What the user has typed in a project's sessions, and which of it has been read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from cli.learn import shortening
from cli.transcripts.finding import Transcript, find_all
from cli.transcripts.reading import read
from journal.line import timestamp
from journal.store import Store
from projections.learnings import readings
from projections.state import State
from server.callers import identity, off_switch
from server.callers.workspace import Workspace
from server.hooks.input import digest
from server.refusal import Invalid


class Exchange(NamedTuple):
    """A message of the user's, as it is sent."""

    transcript: Transcript
    id: str
    at: str
    typed: str
    answer: str
    """What the agent had said last."""


@dataclass
class AlreadyRead:
    messages: set[str] = field(default_factory=set)
    sizes: set[tuple[str, int]] = field(default_factory=set)

    def has_all_of(self, transcript: Transcript) -> bool:
        return (key_of(transcript), transcript.size) in self.sizes


def already_read(state: State) -> AlreadyRead:
    done = AlreadyRead()
    for _, each in readings.newest(state):
        done.messages.update(each.messages)
        done.sizes.update(each.transcripts.items())
    return done


def key_of(transcript: Transcript) -> str:
    """Not of its path, which changes when Codex archives it."""
    return digest(transcript.path.name)


def of_project(state: State, store: Store, place: Workspace) -> list[Transcript]:
    """Oldest first. One that names no folder is in an unknown format, and may be the project's."""

    @cache
    def is_ours(folder: str) -> bool:
        try:
            found = identity.on(store).locate(folder, state) if os.path.isabs(folder) else None
        except Invalid:
            return False
        return bool(found and found.project in place.linked and not off_switch.is_off(folder))

    return [each for each in find_all() if not each.folder or is_ours(each.folder)]


def exchanges(transcript: Transcript) -> Iterator[Exchange]:
    """Raises as `read` does."""
    answer, is_off = "", cache(off_switch.is_off)
    for message in read(transcript.path).messages:
        if not transcript.folder or message.scripted or is_off(message.folder):
            continue
        if message.who == "agent":
            answer = message.text
            continue
        time = message.time or datetime.fromtimestamp(transcript.modified, UTC)
        said = shortening.typed(message.text), shortening.answer(answer)
        yield Exchange(transcript, digest(message.id), timestamp(time.astimezone(UTC)), *said)
        answer = ""
