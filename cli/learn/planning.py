"""Which unread messages a run sends, to whom, and in which batches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cli.learn import conversations, request
from cli.learn.conversations import AlreadyRead, Exchange
from cli.transcripts.finding import Transcript
from cli.transcripts.reading import UnknownFormat

RUN_TOKENS = 150_000
BATCH_TOKENS = 14_000
"""Of the conversations in one request."""
_EARLIER_SESSIONS = 30


@dataclass
class Batch:
    asked: str
    """A client, or the command that was named."""
    exchanges: list[Exchange] = field(default_factory=list)
    tokens: int = 0
    earlier: list[Exchange] = field(default_factory=list)
    """What the same model has been sent before, newest first."""
    finished: list[Transcript] = field(default_factory=list)
    """Those of which nothing is left unread after it."""


@dataclass
class Plan:
    batches: list[Batch] = field(default_factory=list)
    left: int = 0
    """How many sessions did not fit, wholly or in part."""
    problems: list[str] = field(default_factory=list)

    @property
    def sessions(self) -> int:
        return len({each.transcript for batch in self.batches for each in batch.exchanges})


def plan(found: Sequence[Transcript], read: AlreadyRead, command: str | None, cap: int) -> Plan:
    """The newest sessions that fit `cap`, in the order that they began."""
    made, taken, whole = Plan(), list[list[Exchange]](), set[Transcript]()
    for transcript in (each for each in reversed(found) if not read.has_all_of(each)):
        if made.left:
            made.left += bool(transcript.folder)
            continue
        try:
            new, is_whole = _unread(transcript, read, cap)
        except UnknownFormat as error:
            made.problems.append(str(error))
            continue
        except OSError as error:
            made.problems.append(f"{transcript.path} cannot be read: {error.strerror or error}.")
            continue
        while new and _most_tokens(_batches([*taken, new], command)) > cap:
            # Only a session that is too long by itself is cut. Its rest waits for the next run.
            new, is_whole = [] if taken else new[: len(new) * 9 // 10], False
        taken += [new] if new else []
        whole |= {transcript} if is_whole else set()
        made.left += not is_whole
    made.batches = _batches(taken, command)
    last = {each.transcript: batch for batch in made.batches for each in batch.exchanges}
    for transcript in whole if made.batches else ():
        last.get(transcript, made.batches[-1]).finished.append(transcript)
    _add_earlier(made.batches, found, read, command)
    return made


def _unread(transcript: Transcript, read: AlreadyRead, cap: int) -> tuple[list[Exchange], bool]:
    new, size = list[Exchange](), 0
    for each in conversations.exchanges(transcript):
        if each.id not in read.messages:
            new.append(each)
            if (size := size + request.tokens_of(each)) > cap:
                return new, False
    return new, True


def _batches(sessions: Iterable[list[Exchange]], command: str | None) -> list[Batch]:
    batches, filling, seen = list[Batch](), dict[str, Batch](), set[str]()
    # A fork begins with its parent's lines, which stay with the file that was changed first.
    for session in sorted(sessions, key=lambda each: (each[0].at, each[0].transcript.modified)):
        for each in (e for e in session if e.id not in seen):
            seen.add(each.id)
            asked, size = command or each.transcript.client, request.tokens_of(each)
            if asked not in filling or filling[asked].tokens + size > BATCH_TOKENS:
                filling[asked] = Batch(asked)
                batches.append(filling[asked])
            filling[asked].exchanges.append(each)
            filling[asked].tokens += size
    return batches


def _most_tokens(batches: list[Batch]) -> int:
    return sum(each.tokens + request.MOST_BESIDE_CONVERSATIONS for each in batches)


def _add_earlier(
    batches: list[Batch], found: Sequence[Transcript], read: AlreadyRead, command: str | None
) -> None:
    sent: dict[str, list[Exchange]] = defaultdict(list)
    known = {key for key, _ in read.sizes}
    before = [each for each in found if conversations.key_of(each) in known]
    for transcript in before[-_EARLIER_SESSIONS:] if batches else ():
        with suppress(OSError, UnknownFormat):
            old = (e for e in conversations.exchanges(transcript) if e.id in read.messages)
            sent[command or transcript.client] += filter(request.is_short, old)
    for batch in batches:
        batch.earlier = request.fitting_earlier(reversed(sent[batch.asked]))
        sent[batch.asked] += filter(request.is_short, batch.exchanges)
