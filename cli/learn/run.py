"""One run of `journal learn`: ask about each batch, and record what is kept of each answer."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import msgspec
from filelock import FileLock, Timeout

from cli import learn_settings
from cli.common import terminal
from cli.learn import answer, conversations, models, planning, request
from cli.learn.planning import Batch, Plan
from cli.learn.running import ModelError
from journal import JournalError, disk
from journal.store import Store
from projections.learnings.readings import Reading
from projections.snapshot import Snapshot, answer_with_search
from projections.state import State
from server.callers import identity
from server.callers.workspace import Workspace
from server.hooks.wording import tokens
from server.learnings import paths, proposals
from server.learnings.learning import LEARN, Answered, Outcome, Saved
from server.learnings.proposals import Dropped, Proposal
from server.pipeline.call import Client, actor_for
from server.pipeline.pipeline import Pipeline, Settings
from server.policy.changing import Actor


class Quit(Exception):
    """The user has stopped the review."""


Review = Callable[[Proposal], Proposal | None]
"""Gives what to keep, or None to skip it. May raise `Quit`."""


@contextmanager
def alone() -> Iterator[None]:
    """Two runs at once would send the same messages, and pay twice."""
    disk.make_folder(learn_settings.folder())
    lock = FileLock(learn_settings.folder() / "learn.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        message = "Another `journal learn` is running, perhaps in the background. Try again later."
        raise terminal.Failure(message) from None
    try:
        yield
    finally:
        lock.release()


def name_of(asked: str) -> str:
    """Never a command's arguments, which may hold a key."""
    first = re.match(r"""\s*(?:"([^"]+)"|'([^']+)'|(\S+))""", asked)
    return Path(first[first.lastindex or 0]).name if first else "nobody"


class Run:
    def __init__(self, store: Store, folder: str, command: str | None, *, unasked: bool = False):
        self.id = str(uuid4())
        self.store, self.folder, self.command, self.unasked = store, folder, command, unasked
        self.saved: list[Saved] = []
        self.failures: list[str] = []
        self.skipped = self.tokens = self.requests = 0
        self.dropped: Counter[str] = Counter()

    def _place(self, state: State) -> Workspace:
        return identity.on(self.store).locate(self.folder, state)

    def _actor(self, state: State) -> Actor:
        return actor_for("learn", identity.on(self.store), state, self._place(state))

    def plan(self, cap: int) -> Plan:
        def look(view: Snapshot) -> Plan:
            found = conversations.of_project(view.state, self.store, self._place(view.state))
            return planning.plan(found, conversations.already_read(view.state), self.command, cap)

        return answer_with_search(self.store, look)

    def request(self, batch: Batch) -> str:
        def written(view: Snapshot) -> str:
            return request.text(
                view, self._actor(view.state).visible, batch.exchanges, batch.earlier
            )

        return answer_with_search(self.store, written)

    def read_all(
        self,
        plan: Plan,
        review: Review = lambda proposal: proposal,
        progress: Callable[[int, Batch], None] = lambda number, batch: None,
    ) -> None:
        """A model that fails is not asked again, and the others go on. May raise `Quit`."""
        failed = set()
        for number, batch in enumerate(plan.batches, 1):
            if batch.asked not in failed:
                progress(number, batch)
                try:
                    self._read(batch, review)
                except ModelError as error:
                    failed.add(batch.asked)
                    self.failures.append(f"{error} What it had not answered stays unread.")

    def record_problem(self, problem: str) -> None:
        self._record("nobody", Answered(Reading(unasked=self.unasked, failure=problem)))

    def _read(self, batch: Batch, review: Review) -> None:
        """Raises `ModelError` or `Quit`, and the batch then stays unread."""
        text = self.request(batch)
        cost = Reading(tokens(text), unasked=self.unasked)
        try:
            ask = models.ask_command if self.command else models.ask
            entries = answer.entries(ask(batch.asked, text).text, name_of(batch.asked))
        except ModelError as error:
            spent = 0 if error.cause in ("missing", "logged_out") else cost.tokens
            failed = Reading(spent, unasked=self.unasked, failure=str(error))
            self._record(batch.asked, Answered(failed))
            raise
        kept, skipped = list[Proposal](), list[Proposal]()
        try:
            for each in self._checked(batch, entries):
                if chosen := each if each.again else review(each):
                    kept.append(chosen)
                else:
                    skipped.append(each)
        except Quit:
            self._record(batch.asked, Answered(cost, kept, skipped))
            raise
        sizes = {conversations.key_of(each): each.size for each in batch.finished}
        ids = [each.id for each in batch.exchanges]
        read = msgspec.structs.replace(cost, messages=ids, transcripts=sizes)
        self._record(batch.asked, Answered(read, kept, skipped))

    def _checked(self, batch: Batch, entries: list[msgspec.Raw]) -> list[Proposal]:
        def check(view: Snapshot) -> tuple[list[Proposal], list[str]]:
            actor, good, dropped = self._actor(view.state), dict[str, Proposal](), list[str]()
            place = actor.place
            for raw in entries:
                try:
                    given = answer.proposal(raw, batch.exchanges, batch.earlier)
                    new = proposals.checked(actor, given)
                except Dropped as why:
                    dropped.append(str(why))
                    continue
                files = filter(None, (paths.relative(place, place.root, e) for e in new.files))
                twin = good.get(key := new.text.casefold())
                quotes = list(dict.fromkeys([*(twin.quotes if twin else ()), *new.quotes]))
                good[key] = replace(new, files=list(files), quotes=quotes)
            return list(good.values()), dropped

        good, dropped = answer_with_search(self.store, check)
        self.dropped.update(dropped)
        return good

    def _record(self, asked: str, answered: Answered) -> None:
        given = {"workspace_path": self.folder, "run": self.id, "asked": name_of(asked)}
        with closing(Pipeline(self.store, Settings())) as pipeline:
            reply = pipeline.call(Client("journal learn"), LEARN, given, answered)
        outcome = msgspec.convert(reply.or_raise(JournalError), Outcome)
        self.saved += outcome.saved
        self.dropped.update(outcome.dropped)
        self.skipped += len(answered.skipped)
        self.tokens += answered.reading.tokens
        self.requests += 1
