"""Importing tickets and their learnings. Each rule returns whether its entry is new."""

from functools import cached_property

from journal.facts import Fact
from journal.facts.cycle import TicketClosed, TicketOpened
from projections import items
from projections.learnings import learnings
from projections.systems import cycle
from server.importing import entries
from server.importing.batch import Batch, fields_of
from server.importing.staging import StagedEntry
from server.learnings import writing
from server.learnings.writing import New
from server.refusal import Refusal


class Tickets:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._opened: set[str] = set()
        self._checkouts_seen: set[str] = set()
        self._learned: dict[str, str] = {}
        """By ticket, the text of the learning that this import gave it."""
        self._first_with_text: dict[str, str] = {}

    @cached_property
    def _reflected(self) -> set[str]:
        """The tickets for which the source has a learning."""
        return {
            entry.value.reasoning_ticket_id
            for entry in self._batch.staging.entries
            if isinstance(entry.value, entries.ImportedLearning)
        }

    def ticket(self, entry: StagedEntry) -> bool:
        given: entries.ImportedTicket = entry.value
        if given.id in self._opened:
            return False
        self._opened.add(given.id)
        # A learning closes its ticket itself, with the outcome.
        ends = given.status == "completed" and given.id not in self._reflected
        closing: list[Fact] = [TicketClosed()] if ends else []
        place = self._batch.staging.projects[given.workspace_path]
        if old := cycle.ticket(self._batch.state, given.id):
            if old.project not in place.linked:
                was = cycle.workspace(self._batch.state, old)
                self._batch.remark(entry.where, f"It is already in {was}, and stays there.")
            was_imported_open = old.is_open and old.checkout is None
            if not (ends and was_imported_open):
                return False
            self._batch.add(entry, closing, {}, given.id)
            return True
        about_the_project = () if place.checkout in self._checkouts_seen else place.facts
        self._checkouts_seen.add(place.checkout)
        facts = [*about_the_project, TicketOpened(place.project), *closing]
        args = fields_of(entry, "id", "status")
        self._batch.add(entry, facts, args, given.id, **place.in_body)
        return True

    def learning(self, entry: StagedEntry) -> bool:
        given: entries.ImportedLearning = entry.value
        state, id_ = self._batch.state, given.reasoning_ticket_id
        text = learnings.plain(given.learning)
        if self._learned.get(id_, text) != text:
            raise Refusal("ticket_closed", f"Ticket {id_} has another learning, which was taken.")
        known = items.find(state, "learning", id_)
        if known and given.private:
            self._batch.make_private(entry.where, known)
        if id_ in self._learned or known:
            return False
        old = cycle.ticket(state, id_)
        if old and old.reverted:
            raise Refusal("reverted", f"Ticket {id_} is reverted. Restore it, and import again.")
        written = writing.facts_as_given(state, New(id_, text, None), self._first_with_text)
        facts = [TicketClosed(given.outcome), *written]
        facts += self._batch.privacy(id_, given.private)
        self._batch.add(entry, facts, fields_of(entry, "private"), id_)
        self._learned[id_] = text
        return True
