"""systematic-reasoning-ai-mcp: a folder for each project, with its tickets and last learnings."""

import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from server.callers import workspace
from server.importing import entries
from server.importing.sources import records
from server.importing.sources.old_store import LEARNINGS, TICKETS
from server.importing.sources.records import Record
from server.importing.staging import Staging, moment_of
from server.importing.tracked import is_tracked
from server.refusal import Invalid

SOURCE = "systematic-reasoning-ai-mcp"
UNKNOWN_PROJECT = "/unknown-project"
_UNDATED = datetime.min.replace(tzinfo=UTC)
_SHOWN_OF_A_HASH = 12
_TIME = itemgetter(0)


def read(staging: Staging, projects: list[Path], remap: Callable[[str], str]) -> None:
    staging.source = SOURCE
    for folder in projects:
        _Project(staging, folder, remap).read()


class _Project:
    def __init__(self, staging: Staging, folder: Path, remap: Callable[[str], str]) -> None:
        self._staging = staging
        self._folder = folder
        self._remap = remap
        self._name = folder.name[:_SHOWN_OF_A_HASH]
        self._tickets: dict[str, entries.ImportedTicket] = {}
        self._opened: list[tuple[datetime, str]] = []
        """When each ticket was opened, with its id."""
        self._path: Any = None
        """The first workspace path that a ticket gives. It stands in where one gives none."""
        self._is_private = cache(
            lambda path: not is_tracked(folder / LEARNINGS, staging.place_of(path))
        )

    def read(self) -> None:
        tickets = self._records(TICKETS, "ticket")
        paths = (record.get("workspace_path") for _, record in tickets)
        self._path = next(filter(None, paths), None)
        for where, record in tickets:
            self._ticket(where, records.without(record, "createdAt"), record.get("createdAt"))
        self._opened.sort(key=_TIME)
        # The file has the newest first.
        reflections = self._records(LEARNINGS, "reflection")[::-1]
        claimed = {records.as_id(record.get("reasoning_ticket_id")) for _, record in reflections}
        for where, record in reflections:
            self._reflection(where, record, claimed)

    def _records(self, file: str, noun: str) -> list[tuple[str, Record]]:
        where = f"{self._name}/{file}"
        value = records.load(self._staging, self._folder / file, where)
        if isinstance(value, dict) and file == LEARNINGS:
            value = value.get("reflections", value or None)
        return list(
            records.objects(self._staging, records.numbered(self._staging, value, where, noun))
        )

    def _ticket(self, where: str, record: Record, when: Any) -> None:
        given = record | {"workspace_path": self._workspace(record.get("workspace_path"), where)}
        if ticket := self._staging.take(entries.ImportedTicket, "tickets", where, given, when):
            self._tickets[ticket.id] = ticket
            self._opened.append((moment_of(when) or _UNDATED, ticket.id))

    def _workspace(self, given: Any, where: str) -> str:
        """A ticket's project on this machine, or a made-up path if it names no absolute one.

        The old server took any text for a path, and a folder's name is only its hash.
        """
        try:
            path = str(given or self._path or "").strip()
            workspace.as_text(path)
            return self._remap(path)
        except Invalid:
            unknown = f"{UNKNOWN_PROJECT}/{self._name}"
        if (path := self._remap(unknown)) == unknown:
            self._staging.remark(
                where,
                f"It names no absolute path, so its project is {unknown}, unless you give "
                f"--remap {unknown}=PATH when you first import it.",
            )
        return path

    def _reflection(self, where: str, record: Record, claimed: set[str]) -> None:
        when = record.get("timestamp")
        id_ = records.as_id(record.get("reasoning_ticket_id")) or self._infer(record, claimed)
        claimed.add(id_)
        if id_ not in self._tickets:
            self._ticket(where, {"id": id_, "task_description": record.get("task")}, when)
            self._opened = [(time, other) for time, other in self._opened if other != id_]
        if id_ in self._tickets:
            given = records.without(record, "timestamp") | {"reasoning_ticket_id": id_}
            given["private"] = self._is_private(self._tickets[id_].workspace_path)
            self._staging.take(entries.ImportedLearning, "learnings", where, given, when)

    def _infer(self, record: Record, claimed: set[str]) -> str:
        """The ticket of a reflection that names none, as those of early releases do not.

        Only one ticket could be open at a time. So it is the last one opened before the reflection,
        or one opened in the same millisecond.
        """
        moment = moment_of(record.get("timestamp"))
        near = self._opened
        if moment:
            start = bisect_left(near, moment, key=_TIME)
            near = near[max(0, start - 1) : bisect_right(near, moment, key=_TIME)]
        tickets = (self._tickets[id_] for _, id_ in near if id_ not in claimed)
        closed = [ticket for ticket in tickets if ticket.status == "completed"]
        same_task = [ticket for ticket in closed if ticket.task_description == record.get("task")]
        if found := same_task or (closed if moment else []):
            return found[0].id
        # The same id at every import, yet not a digest of text that might have to be masked.
        id_ = uuid.uuid5(uuid.NAMESPACE_OID, f"{self._folder.name!a} {moment}")
        while str(id_) in claimed:
            id_ = uuid.uuid5(id_, "next")
        return str(id_)
