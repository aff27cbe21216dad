"""All that was read from one source, held to a call's limits row by row, before any lock."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import msgspec

from journal.line import timestamp
from server.arguments.coercion import Coercion
from server.arguments.screening import Screening, StoredNames, well_formed
from server.arguments.shapes import Arguments, shape_of
from server.callers.workspace import Workspace
from server.commands import theories
from server.importing.entries import ImportedLibrary
from server.importing.spool import Spool
from server.refusal import Refusal, TooLarge

A = TypeVar("A", bound=Arguments)
_NAMING = ("id", "name", "reasoning_ticket_id")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# As milliseconds this is in 1973, and as seconds in 5138.
_LEAST_MILLISECONDS = 10**11


class StagedEntry(msgspec.Struct, frozen=True):
    noun: str
    """What it is counted among, in the plural."""
    where: str
    """Its place in the source. It is stored, so it quotes none of the source's text."""
    at: str | None
    value: Any


@dataclass
class Staging:
    locate: Callable[[str], Workspace]
    source: str = ""
    """The program that wrote it."""
    screen: bool = True
    stored_names: StoredNames = frozenset
    entries: Spool[StagedEntry] = field(default_factory=Spool)
    names: set[str] = field(default_factory=set)
    """The ids and names that the entries have."""
    libraries: set[str] = field(default_factory=set)
    projects: dict[str, Workspace] = field(default_factory=dict)
    """Where each `workspace_path` leads on this machine."""
    files: list[str] = field(default_factory=list)
    """The files of notes that were read."""
    folder: str = ""
    """A digest of the folder that their names start from. Empty for the project's checkout."""
    private_files: set[str] = field(default_factory=set)
    """Those of them that the project's repository does not track."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Where, and why."""
    remarks: dict[str, list[str]] = field(default_factory=dict)
    """Each remark, with the places that it is about."""
    progress: Callable[[int], None] = lambda count: None

    def skip(self, where: str, why: str) -> None:
        self.skipped.append((well_formed(where), well_formed(why)))

    def remark(self, where: str, text: str) -> None:
        self.remarks.setdefault(well_formed(text), []).append(well_formed(where))

    def place_of(self, path: str) -> Workspace | None:
        """Where a workspace path leads. None for the empty one, which means every project."""
        if path and path not in self.projects:
            self.projects[path] = self.locate(path)
        return self.projects.get(path)

    def take(
        self, shape: type[A], noun: str, where: str, given: dict[str, Any], when: Any = None
    ) -> A | None:
        """Add a row, or note why it cannot be added. `when` is its time, as the source gave it."""
        try:
            value = self._read(shape, given, where)
            self.place_of(getattr(value, "workspace_path", ""))
        except Refusal as refusal:
            self.skip(where, str(refusal))
            return None
        self._add(noun, where, value, when)
        return value

    def take_theory(self, where: str, given: dict[str, Any]) -> None:
        try:
            row, notes = theories.read_row(given, self._screening())
        except Refusal as refusal:
            self.skip(where, str(refusal))
            return
        for note in notes:
            self.remark(where, note)
        self._add("theories", where, row, row.created_at)

    def _add(self, noun: str, where: str, value: Any, when: Any) -> None:
        moment = moment_of(when)
        if moment is None and when not in (None, ""):
            self.remark(where, "Its time is not ISO 8601 or a Unix time, so it is dated today.")
        at = timestamp(moment) if moment else None
        self.entries.append(StagedEntry(noun, well_formed(where), at, value))
        for field_name in _NAMING:
            if name := getattr(value, field_name, None):
                self.names.add(name)
        if type(value) is ImportedLibrary:
            self.libraries.add(value.library_name)
        self.progress(1)

    def _screening(self) -> Screening:
        return Screening(screen=self.screen, stored_names=self.stored_names)

    def _read(self, shape: type[A], given: dict[str, Any], where: str) -> A:
        """The row as a struct, screened. Fields that do not fit go into its `extra`, if any."""
        screening = self._screening()
        clean = screening.admit(given)
        coercion = Coercion(screening)
        try:
            value = coercion.read(clean, shape)
            left_over = coercion.ignored
        except TooLarge:
            raise
        except Refusal:
            value, left_over = _without_misfits(shape, clean, screening)
        for note in screening.notes():
            self.remark(where, note)
        if left_over and hasattr(value, "extra"):
            return msgspec.structs.replace(value, extra=value.extra | left_over)
        if left_over:
            names = ", ".join(f"`{name[:30]}`" for name in list(left_over)[:8])
            self.remark(where, f"Left out, as unknown or unreadable: {names}.")
        return value


def _without_misfits(
    shape: type[A], given: dict[str, Any], screening: Screening
) -> tuple[A, dict[str, Any]]:
    """Read a row without its optional fields that do not fit, and return those too.

    A thought is worth keeping even if its confidence is "high".
    """
    declared = shape_of(shape).fields
    required = {key: given.get(key) for key in declared if declared[key].required}
    Coercion(screening).read(required, shape)
    misfits = {}
    for key, value in given.items():
        try:
            Coercion(screening).read(required | {key: value}, shape)
        except Refusal:
            misfits[key] = value
    coercion = Coercion(screening)
    fitting = {key: value for key, value in given.items() if key not in misfits}
    kept = coercion.read(fitting, shape)
    return kept, coercion.ignored | misfits


def moment_of(given: Any) -> datetime | None:
    """From ISO 8601, taken as UTC unless it says otherwise, or from a Unix time."""
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        return None
    try:
        if isinstance(given, str) and not _spells_a_unix_time(given):
            moment = datetime.fromisoformat(given.strip().upper())
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
        number = float(given)
        scale = 1 if number >= _LEAST_MILLISECONDS else 1000
        return _EPOCH + timedelta(milliseconds=number * scale)
    except (ValueError, OverflowError):
        return None


def _spells_a_unix_time(text: str) -> bool:
    """Eight digits are a date, such as 20250131."""
    return len(text) > 8 and text.replace(".", "").isdecimal()
