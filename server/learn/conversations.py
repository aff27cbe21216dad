"""What was typed in a project's sessions, which of it has been read, and where it may go."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from journal.line import timestamp
from projections.learnings.readings import Reading
from projections.state import State
from server.callers import folders
from server.callers.identity import Identity
from server.clients.asking.model import model_of
from server.clients.asking.routes import Route, Session, Stays
from server.clients.client import client_named
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Message, Transcript
from server.clients.transcripts.reading import Conversation, UnknownFormat
from server.hooks.input import digest
from server.learn import shortening
from server.placing import redacted_messages, session_notes
from server.placing.placer import Placer


@dataclass(frozen=True)
class Choices:
    """What the user has asked a run to read, and whom to ask."""

    command: str | None = None
    """A command, or the name of a client, that is asked about every conversation."""
    folders: Sequence[str] = ()
    """They count as the project's."""
    scripts: bool = False
    by_evidence: bool = True
    """Also read the folders that only their own transcripts tie to the project."""
    unasked: bool = False
    """It runs in the background, where nobody can object to a guess."""


class Exchange(NamedTuple):
    """A message of the user's, as it is sent."""

    transcript: Transcript
    id: str
    at: str
    typed: str
    answer: str
    """What the agent had said last."""
    whole: str
    """The message as it was typed, unmasked. It is never sent."""


class Opened(NamedTuple):
    """The project's part of one transcript."""

    conversation: Conversation
    prompts: list[tuple[Message, str]]
    """Each with what the agent had said last."""
    has_scripts: bool
    """Some prompts were left out, because a script gave them."""
    unplaced: set[str]
    """The folders whose prompts were left out, because they could be any project's."""


@dataclass
class AlreadyRead:
    messages: set[str] = field(default_factory=set)
    sizes: set[tuple[str, int]] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    readers: dict[str, str] = field(default_factory=dict)
    """By each message that has been read since the last redaction, the model that read it.

    We do not know a secret that was redacted, so any message from before may hold it.
    """
    withheld: set[str] = field(default_factory=set)

    def add(self, request: Reading, *, redacted_since: bool) -> None:
        self.messages.update(request.messages)
        self.sizes.update(request.transcripts.items())
        self.folders.update(request.folders)
        self.withheld.update(request.withheld)
        if not redacted_since:
            self.readers.update(dict.fromkeys(request.messages, request.reader))


class Conversations:
    """One project's, as they are now. Making it may raise JournalError."""

    def __init__(
        self, state: State, caller: Identity, checkout: str, read: AlreadyRead, choices: Choices
    ) -> None:
        self.read, self.choices = read, choices
        self._project = caller.locate(checkout, state).project
        found = folders.find(checkout)
        self._main_checkout = found.main if found else checkout
        self._notes = session_notes.by_session()
        self._redacted = redacted_messages.listed()
        self._every = reading.find_all()
        self.placer = Placer(
            state,
            caller,
            checkout,
            named=choices.folders,
            accepted=read.folders,
            by_evidence=choices.by_evidence and not choices.unasked,
        )
        switched_on = [transcript for transcript in self._every if not self._was_off(transcript)]
        self.placement = self.placer.place(switched_on)
        self._models: dict[tuple[str, str], str] = {}

    def key_of(self, transcript: Transcript) -> str:
        """What the log knows a transcript by, once this project has had all that was asked of it.

        It is not made of the path, which changes when Codex archives or compresses the file.
        """
        name = reading.open_parser(transcript).name()
        return digest(f"{name} {self._project} {self.choices.scripts}")

    def is_finished(self, transcript: Transcript) -> bool:
        if self.choices.folders:
            return False  # It may have moved to one of them, and left its words there unread.
        return (self.key_of(transcript), transcript.size) in self.read.sizes

    def open(self, transcript: Transcript) -> Opened:
        """Raises OSError or UnknownFormat."""
        conversation = reading.read(transcript)
        copied = self._typed_in(conversation.copy_of)
        prompts, has_scripts, unplaced, answer = [], False, set(), ""
        for message in conversation.messages:
            is_ours = self.placer.judge(transcript, message.folder or transcript.folder)
            is_redacted = redacted_messages.key_of(message) in self._redacted
            if message.who == "agent":
                answer = message.text if is_ours and not is_redacted else ""
                continue
            if copied[message.text]:
                copied[message.text] -= 1
            elif message.scripted and not self.choices.scripts:
                has_scripts |= bool(is_ours)
            elif is_ours is None and message.folder:
                unplaced.add(message.folder)
            elif is_ours and not is_redacted and message.id not in self._typed_while_off:
                prompts.append((message, answer))
            answer = ""
        return Opened(conversation, prompts, has_scripts, unplaced)

    def route(self, transcript: Transcript, conversation: Conversation) -> tuple[Route, bool]:
        """Where it may be sent, and whether only today's settings say so. Raises `Stays`.

        Ask about the newest transcripts first: an older one's model may have been retired.
        """
        if self.choices.command:
            named = model_of(self.choices.command)
            return named.usual_route() if named else Route(self.choices.command), False
        model = model_of(transcript.client)
        if model is None:
            raise Stays(f"{client_named(transcript.client).title} cannot be asked without tools")
        session = Session(
            folder=self.placer.own_folder(transcript),
            checkout=self._main_checkout,
            noted=frozenset(self._notes.get(digest(transcript.session), ())),
            providers=conversation.providers,
            model=conversation.model,
        )
        route, assumed, any_model = model.route(session)
        if assumed and self.choices.unasked:
            raise Stays(f"only today's settings say that they went to {route.provider}")
        if any_model:
            newest = self._models.setdefault((route.to, route.provider), route.model)
            route = replace(route, model=newest)
        return route, assumed

    def _was_off(self, transcript: Transcript) -> bool:
        return session_notes.OFF in self._notes.get(digest(transcript.session), ())

    @cached_property
    def _typed_while_off(self) -> set[str]:
        """The ids of the prompts of sessions that had hooks off, which a fork would repeat."""
        return {prompt.id for prompt in _prompts_in(filter(self._was_off, self._every))}

    def _typed_in(self, session: str) -> Counter[str]:
        its_own = [found for found in self._every if session and found.session == session]
        return Counter(prompt.text for prompt in _prompts_in(its_own[-1:]))


def exchange(transcript: Transcript, prompt: Message, answer: str) -> Exchange:
    # A date in the future would make a rule that nothing could replace.
    time = min(prompt.time or datetime.fromtimestamp(transcript.modified, UTC), datetime.now(UTC))
    typed, answer = shortening.typed(prompt.text), shortening.answer(answer)
    at = timestamp(time.astimezone(UTC))
    return Exchange(transcript, digest(prompt.id), at, typed, answer, prompt.text)


def _prompts_in(transcripts: Iterable[Transcript]) -> list[Message]:
    prompts = []
    for transcript in transcripts:
        with suppress(OSError, UnknownFormat):
            messages = reading.read(transcript).messages
            prompts += [message for message in messages if message.who == "user"]
    return prompts
