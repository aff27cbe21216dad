"""One run of `journal learn`: ask about each batch, and record what is kept of each answer."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from uuid import uuid4

import msgspec
from filelock import FileLock, Timeout

from journal import JournalError, disk, known_logs
from journal.location import state_folder
from journal.store import Store
from projections.learnings import readings
from projections.learnings.readings import Reading
from projections.snapshot import Snapshot, answer_even_if_new, answer_with_search
from projections.state import State
from projections.systems import incidents
from server.callers import identity
from server.clients.asking.failures import NOTHING_WAS_SPENT, ModelError
from server.clients.asking.routes import Route
from server.hooks.wording import tokens
from server.learn import answer, models, planning, request
from server.learn.conversations import AlreadyRead, Choices, Conversations
from server.learn.planning import Batch, Plan
from server.learnings import paths, proposals, skipping
from server.learnings.learning import LEARN, Answered, Outcome, Saved
from server.learnings.proposals import Dropped, Proposal
from server.learnings.sentences import holds
from server.pipeline.call import Client, actor_for
from server.pipeline.pipeline import Pipeline, Settings
from server.policy.changing import Actor


class Quit(Exception):
    """The user has stopped the review."""


class AnotherRun(JournalError):
    def __init__(self) -> None:
        problem = "Another `journal learn` is running, perhaps in the background."
        super().__init__(problem, "Try again later.")


Review = Callable[[Proposal, int, int], Proposal | None]
"""Takes a proposal, its number and how many the answer has. Gives what to keep, or None to skip it.
May raise `Quit`."""


@contextmanager
def alone() -> Iterator[None]:
    """Two runs at once would send the same messages, and pay twice. Raises `AnotherRun`."""
    disk.make_folder(state_folder())
    lock = FileLock(state_folder() / "learn.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise AnotherRun from None
    try:
        yield
    finally:
        lock.release()


class Run:
    def __init__(
        self, store: Store, folder: str, choices: Choices, cap: int = planning.RUN_TOKENS
    ) -> None:
        self.id = str(uuid4())
        self.store, self.folder, self.choices, self.cap = store, folder, choices, cap
        self.saved: list[Saved] = []
        self.failures: list[str] = []
        self.skipped = self.requests = 0
        self.tokens = 0
        """Sent and received, as the client reports them. Failing that, our estimate."""
        self.dropped: Counter[str] = Counter()
        self._taken_out: set[str] = set()
        """The words that the user has edited out of this run's proposals."""
        self._withheld: set[str] = set()
        """The messages behind all that they have ever skipped or edited."""

    def plan(self) -> Plan:
        """Raises JournalError."""

        def look(state: State) -> Plan:
            caller, read = identity.on(self.store), AlreadyRead()
            redacted_at = incidents.last_redaction(state)
            for made in readings.newest(state, caller.names(state)):
                read.add(made.reading, redacted_since=made.seq < redacted_at)
            self._withheld |= read.withheld
            found = Conversations(state, caller, self.folder, read, self.choices)
            return planning.plan(found, self.cap)

        self._check_the_store()
        return answer_even_if_new(self.store, look)

    def request(self, batch: Batch) -> str:
        def written(view: Snapshot) -> str:
            visible = self._actor(view.state).visible
            return request.text(view, visible, batch.exchanges, batch.earlier)

        return answer_with_search(self.store, written)

    def read_all(
        self,
        plan: Plan,
        review: Review = lambda proposal, number, total: proposal,
        before_each: Callable[[int, Batch], None] = lambda number, batch: None,
    ) -> None:
        """A model that fails is not asked again, and the others go on. May raise `Quit`.

        If the requests turn out dearer than planned, those that no longer fit are left in `plan`.
        """
        failed: set[Route] = set()
        spent_before = self.tokens
        for number, batch in enumerate(plan.batches, 1):
            if batch.route in failed:
                continue
            if self.tokens - spent_before + batch.most_tokens > self.cap:
                unsent = plan.batches[number - 1 :]
                plan.left += Plan(unsent).sessions
                del plan.batches[number - 1 :]
                return
            self._check_the_store()
            before_each(number, batch)
            try:
                self._read(batch, review)
            except ModelError as error:
                failed.add(batch.route)
                self.failures.append(f"{error} What it had not answered stays unread.")

    def record_problem(self, problem: str) -> None:
        self._record("nobody", Answered(Reading(unasked=self.choices.unasked, failure=problem)))

    def _actor(self, state: State) -> Actor:
        caller = identity.on(self.store)
        return actor_for("learn", caller, state, caller.locate(self.folder, state))

    def _check_the_store(self) -> None:
        """In place of a lost log it would start a new one, and send everything again."""
        if lost := known_logs.loss(self.store):
            raise lost

    def _read(self, batch: Batch, review: Review) -> None:
        """Raises `ModelError` or `Quit`, and the batch then stays unread."""
        batch.earlier = [said for said in batch.earlier if said.id not in self._withheld]
        entries, cost = self._ask(batch)
        repeats: list[Proposal] = []
        kept: list[Proposal] = []
        skipped: list[Proposal] = []
        withheld: set[str] = set()
        try:
            checked = self._checked(batch, entries)
            repeats += [proposal for proposal in checked if proposal.again]
            new = [proposal for proposal in checked if not proposal.again]
            for number, proposal in enumerate(new, 1):
                chosen = review(proposal, number, len(new))
                if chosen:
                    kept.append(chosen)
                    self._taken_out |= skipping.words_taken_out(proposal.text, chosen.text)
                else:
                    skipped.append(proposal)
                if not chosen or chosen.text != proposal.text:
                    withheld |= _messages_behind(proposal, batch)
            ids = [exchange.id for exchange in batch.exchanges]
            cost = msgspec.structs.replace(cost, messages=ids, transcripts=batch.finished)
        finally:
            self._withheld |= withheld
            # Nobody reviews a repeat, so its quotes could bring back what was skipped or edited.
            repeats = [one for one in repeats if not _messages_behind(one, batch) & self._withheld]
            kept = [proposals.without_words(one, self._taken_out) for one in (*repeats, *kept)]
            cost = msgspec.structs.replace(cost, withheld=sorted(withheld))
            self._record(batch.route.name, Answered(cost, kept, skipped))
            self.skipped += len(skipped)

    def _ask(self, batch: Batch) -> tuple[list[msgspec.Raw], Reading]:
        """The answer's entries, and what they cost. Records a failure, and raises `ModelError`."""
        text, route = self.request(batch), batch.route
        spent = size_of(route, text)
        reader = models.reader(route)
        cost = Reading(unasked=self.choices.unasked, folders=batch.folders, reader=reader)
        try:
            answered = models.ask(route, text)
            spent = answered.tokens or spent
            entries = answer.entries(answered.text, route.name)
        except ModelError as error:
            spent = 0 if error.cause in NOTHING_WAS_SPENT else spent
            failed = msgspec.structs.replace(cost, tokens=spent, failure=error.summary)
            self._record(route.name, Answered(failed))
            raise
        return entries, msgspec.structs.replace(cost, tokens=spent)

    def _checked(self, batch: Batch, entries: list[msgspec.Raw]) -> list[Proposal]:
        """The proposals that may be saved. Those with the same text become one."""

        def check(state: State) -> tuple[list[Proposal], list[str]]:
            actor = self._actor(state)
            good: dict[str, Proposal] = {}
            dropped: list[str] = []
            for raw in entries:
                try:
                    given = answer.proposal(raw, batch.exchanges, batch.earlier)
                    new = proposals.checked(actor, given)
                except Dropped as why:
                    dropped.append(str(why))
                    continue
                files = [paths.relative(actor.place, actor.place.root, file) for file in new.files]
                twin = good.get(new.text.casefold())
                quotes = list(dict.fromkeys([*(twin.quotes if twin else ()), *new.quotes]))
                new = replace(new, files=list(filter(None, files)), quotes=quotes)
                good[new.text.casefold()] = new
            return list(good.values()), dropped

        good, dropped = answer_even_if_new(self.store, check)
        self.dropped.update(dropped)
        return good

    def _record(self, asked: str, answered: Answered) -> None:
        self._check_the_store()
        given = {"workspace_path": self.folder, "run": self.id, "asked": asked}
        with closing(Pipeline(self.store, Settings())) as pipeline:
            reply = pipeline.call(Client("journal learn"), LEARN, given, answered)
        outcome = msgspec.convert(reply.or_raise(JournalError), Outcome)
        self.saved += outcome.saved
        self.dropped.update(outcome.dropped)
        self.tokens += answered.reading.tokens
        self.requests += 1


def _messages_behind(proposal: Proposal, batch: Batch) -> set[str]:
    """The ids of the messages in a request that have one of the proposal's quotes."""
    return {
        exchange.id
        for exchange in (*batch.exchanges, *batch.earlier)
        if any(holds(exchange.typed, quote.text) for quote in proposal.quotes)
    }


def size_of(route: Route, request_text: str) -> int:
    """Our estimate of a request's tokens, with what its client adds."""
    return tokens(request_text + models.added_text(route))
