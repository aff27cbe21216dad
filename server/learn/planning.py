"""Which unread messages a run sends, to whom, and in which batches."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from server.clients.asking.routes import Route, Stays
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.reading import UnknownFormat
from server.hooks.input import digest
from server.hooks.wording import tokens
from server.learn import conversations, models, request
from server.learn.conversations import Conversations, Exchange, Opened

RUN_TOKENS = 150_000
BATCH_TOKENS = 14_000
"""Of the conversations in one request."""
_EARLIER_SESSIONS = 30
_KEPT_BY_A_CUT = 0.9


@dataclass
class Batch:
    route: Route
    exchanges: list[Exchange] = field(default_factory=list)
    tokens: int = 0
    """Of its conversations."""
    earlier: list[Exchange] = field(default_factory=list)
    """What the same model has been sent before, newest first."""
    finished: dict[str, int] = field(default_factory=dict)
    """By its key, the size of each transcript of which nothing is left unread after this."""
    folders: list[str] = field(default_factory=list)
    """The marks of the folders that the user accepts as the project's by sending it."""

    @property
    def most_tokens(self) -> int:
        """An upper bound on the estimated size of its request."""
        added = tokens(models.added_text(self.route))
        return self.tokens + request.MOST_BESIDE_CONVERSATIONS + added


@dataclass
class Plan:
    batches: list[Batch] = field(default_factory=list)
    left: int = 0
    """How many sessions did not fit, wholly or in part."""
    problems: list[str] = field(default_factory=list)
    assumed: Counter[str] = field(default_factory=Counter)
    """By provider, how many of the sessions only today's settings say went there."""
    staying: Counter[str] = field(default_factory=Counter)
    """By the reason, how many sessions have no known provider to be sent to."""
    scripts: int = 0
    """How many sessions had a script's prompts, which were left out."""
    by_evidence: Counter[str] = field(default_factory=Counter)
    """By folder, how many of the sessions only their own evidence ties to the project."""
    unplaced: Counter[str] = field(default_factory=Counter)
    """By folder, how many sessions could be any project's."""

    @property
    def sessions(self) -> int:
        return len({sent.transcript for batch in self.batches for sent in batch.exchanges})


class _Unread(NamedTuple):
    """One session's new messages. There is at least one."""

    exchanges: list[Exchange]
    route: Route


def plan(found: Conversations, cap: int) -> Plan:
    """The newest sessions that fit `cap`, in the order that they began."""
    planner = _Planner(found, cap)
    for transcript in reversed(found.placement.transcripts):
        if not found.is_finished(transcript):
            planner.consider(transcript)
    return planner.finish()


class _Planner:
    def __init__(self, found: Conversations, cap: int) -> None:
        self._found, self._cap = found, cap
        self._plan = Plan(unplaced=Counter(found.placement.unplaced))
        self._taken: list[_Unread] = []
        self._whole: list[Transcript] = []
        """Those of which the plan leaves nothing unread."""

    def consider(self, transcript: Transcript) -> None:
        if self._plan.left:
            self._plan.left += bool(transcript.folder)
            return
        try:
            self._take(transcript, self._found.open(transcript))
        except Stays as reason:
            self._plan.staying[str(reason)] += 1
        except UnknownFormat as error:
            self._plan.problems.append(str(error))
        except OSError as error:
            cause = error.strerror or error
            self._plan.problems.append(f"{transcript.path} cannot be read: {cause}.")

    def finish(self) -> Plan:
        plan, found = self._plan, self._found
        plan.batches = _batches(self._taken)
        if not plan.batches:
            return plan
        last_batch = {sent.transcript: batch for batch in plan.batches for sent in batch.exchanges}
        for transcript in self._whole:
            batch = last_batch.get(transcript, plan.batches[-1])
            batch.finished[found.key_of(transcript)] = transcript.size
        plan.batches[0].folders = found.placer.marks(plan.by_evidence)
        _add_earlier(plan.batches, found)
        return plan

    def _take(self, transcript: Transcript, opened: Opened) -> None:
        """Add as much of its unread part as fits. Raises `Stays`."""
        plan = self._plan
        plan.scripts += opened.has_scripts
        plan.unplaced.update(opened.unplaced - {transcript.folder})
        read = self._found.read.messages
        unread = [said for said in opened.prompts if digest(said[0].id) not in read]
        if unread:
            route, assumed = self._found.route(transcript, opened.conversation)
            exchanges = (conversations.exchange(transcript, *said) for said in unread)
            fitting = self._fitting(exchanges, route)
            if fitting:
                self._taken.append(_Unread(fitting, route))
                plan.assumed.update([route.provider] if assumed else [])
                folders = {transcript.folder, *(prompt.folder for prompt, _ in unread)}
                plan.by_evidence.update(folders & self._found.placer.by_evidence)
            if len(fitting) < len(unread):
                plan.left += 1
                return
        if not opened.unplaced:
            self._whole.append(transcript)

    def _fitting(self, exchanges: Iterable[Exchange], route: Route) -> list[Exchange]:
        """All of them or none. Only a session that is too long by itself is cut."""
        fitting, size = [], 0
        for exchange in exchanges:
            fitting.append(exchange)
            size += request.tokens_of(exchange)
            if size > self._cap:
                break
        while fitting and not self._fits(_Unread(fitting, route)):
            if self._taken:
                return []
            fitting = fitting[: int(len(fitting) * _KEPT_BY_A_CUT)]
        return fitting

    def _fits(self, session: _Unread) -> bool:
        return sum(batch.most_tokens for batch in _batches([*self._taken, session])) <= self._cap


def _batches(sessions: Iterable[_Unread]) -> list[Batch]:
    batches: list[Batch] = []
    filling: dict[Route, Batch] = {}
    seen: set[str] = set()
    for exchanges, route in sorted(sessions, key=_beginning):
        for exchange in exchanges:
            if exchange.id in seen:
                continue
            seen.add(exchange.id)
            size = request.tokens_of(exchange)
            if route not in filling or filling[route].tokens + size > BATCH_TOKENS:
                filling[route] = Batch(route)
                batches.append(filling[route])
            filling[route].exchanges.append(exchange)
            filling[route].tokens += size
    return batches


def _beginning(session: _Unread) -> tuple[str, float]:
    """A fork begins with its parent's lines, which stay with the file that was changed first."""
    first = session.exchanges[0]
    return first.at, first.transcript.modified


def _add_earlier(batches: list[Batch], found: Conversations) -> None:
    """Give each batch the short messages that its own model has read before."""
    sent = _read_before(found)
    for batch in batches:
        reader = models.reader(batch.route)
        batch.earlier = request.fitting_earlier(reversed(sent[reader]))
        sent[reader] += filter(request.is_short, batch.exchanges)


def _read_before(found: Conversations) -> dict[str, list[Exchange]]:
    """By the model that read them, the short messages of the latest sessions, oldest first."""
    sent: dict[str, list[Exchange]] = defaultdict(list)
    usable = found.read.readers.keys() - found.read.withheld
    finished = list(filter(found.is_finished, found.placement.transcripts))
    unfinished = [one for one in found.placement.transcripts if not found.is_finished(one)]
    latest = [*finished[-_EARLIER_SESSIONS:], *unfinished[-_EARLIER_SESSIONS:]]
    for transcript in latest if usable else ():
        with suppress(OSError, UnknownFormat):
            read = [said for said, _ in found.open(transcript).prompts if digest(said.id) in usable]
            exchanges = (conversations.exchange(transcript, prompt, "") for prompt in read)
            for exchange in filter(request.is_short, exchanges):
                sent[found.read.readers[exchange.id]].append(exchange)
    return sent
