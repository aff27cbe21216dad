"""What only a person may do to history: mask a leaked secret.

    purge quarantine -> announce -> swap in the masked lines -> rebuild and purge the caches

The secret is needed for the first two steps only. After them any writer can finish the rest, from
the announcement alone: see `server.pipeline.recorder`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from journal import disk, limits, reader
from journal.errors import JournalError, TornTail, WriteFailed
from journal.facts.log import BodyRedacted
from journal.files import segments
from journal.line import START, Event, Position
from journal.redaction.find import Occurrence, Secret, announcement, context
from journal.redaction.mask import announced_by
from journal.store import Store
from projections.learnings import privacy
from server.arguments.shapes import Arguments
from server.callers import identity
from server.pipeline.call import Call, Client, Command, Decision, Look
from server.pipeline.pipeline import Pipeline

_ANNOUNCEMENT_BYTES = limits.LINE_BYTES // 4
_BLOCK = 8 * 1024 * 1024
_OVERLAP = 16 * limits.TEXT_BYTES


class Redact(Arguments, kw_only=True, frozen=True):
    reason: str | None = None


class Place(msgspec.Struct, frozen=True):
    """An event that holds the secret."""

    seq: int
    ts: str
    tool: str
    ticket: str | None
    times: int
    fields: list[str]
    context: str
    stuck: list[str]


@dataclass
class Locations:
    places: list[Place] = field(default_factory=list)
    quarantined: list[Path] = field(default_factory=list)
    """The files of quarantine that hold it, whole or cut off."""
    torn: bool = False
    """An unfinished write at the end of the log holds it."""
    unsettled: bool = False
    """The newest event is a redaction, which may have been interrupted."""
    tip: Position = START

    @property
    def maskable(self) -> bool:
        return bool(self.quarantined or self.torn or any(place.times for place in self.places))


def search(
    store: Store, secret: Secret, progress: Callable[[int], None] | None = None
) -> Locations:
    """Where the secret is. Takes no lock and changes nothing."""
    log, user = store.existing_log(), identity.on(store).user
    found = Locations(quarantined=_quarantined(store, secret))
    last: Event | None = None
    try:
        for count, last in enumerate(reader.events(log), 1):
            if occurrence := secret.find(last):
                place = _place(last, occurrence, secret)
                # On a shared log, what stands around it may be private to another user.
                is_anothers = store.shared and privacy.user_of(last) != user
                found.places.append(replace(place, context="") if is_anothers else place)
            if progress and not count % 1000:
                progress(1000)
    except TornTail:
        rest = log.lines(last.position if last else START)
        found.torn = any(secret.is_in_damaged(line) for _, line in rest)
    if last:
        found.tip, found.unsettled = last.position, bool(announced_by(last))
    return found


def _place(event: Event, found: Occurrence, secret: Secret) -> Place:
    head = event.head
    return Place(
        head.seq, head.ts, secret.hide(head.tool), head.ticket and secret.hide(head.ticket),
        len(found.ranges), found.fields, context(event, found), found.stuck,
    )  # fmt: skip


def _quarantined(store: Store, secret: Secret) -> list[Path]:
    found = []
    try:
        for path in _files(store.folder / "quarantine"):
            with suppress(FileNotFoundError):  # Another run may be deleting it.
                if secret.is_in_damaged(path.read_bytes()):
                    found.append(path)
    except OSError as error:
        raise JournalError(
            f"{error.filename} cannot be read: {error.strerror}. Check its permissions."
        ) from error
    return found


def _files(folder: Path) -> Iterator[Path]:
    """And each folder that cannot be listed, so that reading it fails and is not passed over."""
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(set(folders) - {".git"})
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if not _is_special(path))
    yield from (Path(each.filename) for each in closed if isinstance(each, PermissionError))


def _is_special(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


@dataclass(frozen=True)
class _Targets:
    secret: Secret
    locations: Locations


class _Announced(msgspec.Struct, frozen=True):
    masked: list[int]
    more: bool


def _check_log(look: Look, args: Redact) -> _Targets:
    look.store.log.check_rewrite()
    targets: _Targets = look.input
    if not look.store.log.holds(targets.locations.tip):
        raise WriteFailed("The log was repaired or swapped meanwhile. Run the command again.")
    return targets


def _announce(call: Call[_Targets], args: Redact) -> Decision[_Announced]:
    state, secret, locations = call.state, call.observed.secret, call.observed.locations
    known = [place.seq for place in locations.places if place.times]
    # Servers have gone on writing while the person made up their mind.
    later = filter(state.has_event, range(locations.tip.seq + 1, state.tip().seq + 1))
    facts: list[BodyRedacted] = []
    size, more = 0, False
    for event in map(state.event, chain(known, later)):
        found = secret.find(event)
        if found and found.ranges:
            if more := size > _ANNOUNCEMENT_BYTES:
                break
            facts.append(announcement(event, found, call.new_uuid().hex))
            size += len(msgspec.json.encode(facts[-1]))
    return Decision(facts, result=_Announced([fact.target for fact in facts], more))


REDACT = Command("redact", Redact, _announce, observe=_check_log)


@dataclass
class RedactionRun:
    """One run of `journal redact`, past its confirmation."""

    store: Store
    secret: Secret
    locations: Locations
    masked: list[int] = field(default_factory=list)
    deleted: list[Path] = field(default_factory=list)

    def run(self, client: Client, reason: str | None) -> None:
        given = {"reason": reason and self.secret.hide(reason)}
        with closing(Pipeline(self.store)) as pipeline:
            more = self.locations.maskable
            while more:
                pipeline.recover()  # It may move a torn write to quarantine.
                self._purge_quarantine()
                reply = pipeline.call(client, REDACT, given, _Targets(self.secret, self.locations))
                answer = reply.or_raise(JournalError)
                self.masked += answer["masked"]
                more = answer["more"]
            try:
                # Not a rebuild that another process began earlier, which may have read the secret.
                pipeline.recover(rebuild=True)
            except JournalError as error:
                raise JournalError(
                    "The redaction is announced but unfinished; the next write finishes it. "
                    f"{error}"
                ) from error
        self._purge_quarantine()

    def _purge_quarantine(self) -> None:
        for path in _quarantined(self.store, self.secret):
            try:
                path.unlink(missing_ok=True)
                disk.sync_folder(path.parent)
            except OSError as error:
                raise WriteFailed(
                    f"{path} cannot be deleted: {error.strerror}. Fix that and retry."
                ) from error
            self.deleted.append(path)


def remnants(store: Store, secret: Secret) -> list[Path]:
    """What holds the secret or cannot be read, but for the segments, which `search` reads."""
    folder = store.folder
    log = {each / name for each in (folder, folder / "log") for name in segments.names_in(each)}
    return [path for path in _files(folder) if path not in log and _holds(path, secret)]


def _holds(path: Path, secret: Secret) -> bool:
    try:
        with path.open("rb") as file:
            seen = b""
            for block in iter(partial(file.read, _BLOCK), b""):
                seen = seen[-_OVERLAP:] + block
                if secret.is_in(seen):
                    return True
    except OSError:
        # A server may delete a cache file meanwhile. Windows lets nobody read a held lock.
        return not os.access(path, os.R_OK) and os.path.lexists(path)
    return False
