"""The one path that every call takes, from MCP, a command, a hook or an importer.

    admit -> observe -> lock -> decide -> apply -> present -> append and sync -> unlock -> reply

The reply is built before the append because the event records what it showed.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID, uuid4

from journal import limits
from journal.errors import JournalError
from journal.store import Store, find_store
from projections import items
from projections.search.background import Background
from projections.search.lazy import LazyIndex
from projections.state import CACHE_FAULTS, StaleCache, State
from server.arguments.screening import Screening
from server.callers import identity
from server.callers.identity import Identity
from server.pipeline import replies, steps, ticketing
from server.pipeline.call import (
    Call,
    Client,
    Command,
    Decision,
    Look,
    NothingToRecord,
    Policy,
    Rehearsed,
    Tool,
    View,
    take_input,
)
from server.pipeline.recorder import Recorder
from server.pipeline.replies import Reply
from server.pipeline.request import Request, admit, locate
from server.policy.changing import Role
from server.refusal import Refusal

if TYPE_CHECKING:
    from projections.search.semantic.fusion import Meaning

_REBUILDS = 3
T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    policy: Policy = "enforce"
    screen_secrets: bool = True
    lock_seconds: float = limits.LOCK_SECONDS
    commit_index: bool = False
    """Have the search index committed in the background. For a process that lives long enough."""
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    new_uuid: Callable[[], UUID] = uuid4
    semantic_model: str | None = None
    """Search by meaning too, with this model."""
    on_locked: Callable[[], None] = lambda: None
    """Called once a call has the lock. From then on it may be in the log."""


class Pipeline:
    """For one thread at a time. No exception leaves `call`."""

    def __init__(self, store: Store, settings: Settings | None = None) -> None:
        self.store = store
        self.settings = settings or Settings()
        self.identity = identity.on(store)
        self.recorder = Recorder(store, self.settings.lock_seconds)
        self._meaning = _meaning(store, self.settings.semantic_model)
        self.index = LazyIndex(self.recorder.cache, self._meaning)
        self._background = Background(self.index)

    def call(self, client: Client, command: Command[Any], given: Any, input_: Any = None) -> Reply:
        """Check the arguments, and run the command. `input_` is handed to it and not journalled."""
        request = admit(client, command, given, self.screening())
        return self.run(client, replace(request, input=input_))

    def screening(self) -> Screening:
        """A new screening, which is good for one call."""
        return Screening(screen=self.settings.screen_secrets, stored_names=self._stored_names)

    def _stored_names(self) -> frozenset[str]:
        with suppress(JournalError, *CACHE_FAULTS):  # The call itself will meet that, and say so.
            return self.ask(items.every_name)
        return frozenset()

    def run(self, client: Client, request: Request) -> Reply:
        """Run an admitted request. A refusal or a fault comes back as a failed reply."""
        try:
            if user := self._identity_of(client).user:
                request.body["user"] = user
            answer = self._on_a_valid_cache(lambda: self._attempt(client, request))
        except NothingToRecord:
            answer = View("")
        except Exception as error:
            refusal = error if isinstance(error, JournalError) else steps.Fault(error)
            return replies.failure(refusal.code, str(refusal), request.notes)
        if self.settings.commit_index:
            with suppress(JournalError, *CACHE_FAULTS):
                self._background.consider()
        if self._meaning and request.command.writes:
            self._meaning.wake()
        warnings, self.recorder.warnings = self.recorder.warnings, []
        notes = [*request.notes, *warnings]
        if isinstance(answer, Refusal):
            return replies.failure(answer.code, str(answer), [*notes, *answer.notes])
        apart = isinstance(request.command, Tool) and request.command.notes_apart
        return replies.success(answer.payload, [*answer.notes, *notes], apart)

    def recover(self, *, rebuild: bool = False) -> None:
        """Do what a call does first: catch up, and finish what an interrupted writer left.

        With `rebuild`, the cache is then built anew. Raises `JournalError`.
        """

        def catch_up() -> None:
            with self.recorder.writing():
                pass

        self._on_a_valid_cache(catch_up)
        if rebuild:
            self.recorder.cache.rebuild()
            self._on_a_valid_cache(catch_up)

    def ask(self, question: Callable[[State], T]) -> T:
        """Put a question to the present state, with no event. It may be put more than once."""

        def answer() -> T:
            with self.recorder.current().transaction() as state:
                return question(state)

        return self._on_a_valid_cache(answer)

    def health_problem(self) -> str | None:
        """Why a call could not be recorded now, if it could not. No event comes of asking."""
        try:
            self.recover()
        except CACHE_FAULTS:
            return "The cache cannot be rebuilt. Run `journal replay`."
        except JournalError as error:
            return str(error)
        return None

    def close(self) -> None:
        if self._meaning:
            self._meaning.close()
        self._background.close()
        self.recorder.close()
        self.store.log.close()

    def _on_a_valid_cache(self, work: Callable[[], T]) -> T:
        """Do the work, and again on a rebuilt cache if this one proves faulty.

        That is safe, because a cache's fault comes before the append.
        """
        for _ in range(_REBUILDS):
            try:
                return work()
            except CACHE_FAULTS:
                self.recorder.cache.discard()
        return work()

    def _attempt(self, client: Client, request: Request) -> View | Refusal:
        """Observe, and then decide and record under the lock."""
        command, observed = request.command, request.input
        request = replace(request)  # A refusal found here must not outlast this attempt.
        try:
            has_a_look = command.observe is not take_input or request.workspace_path
            if has_a_look and not request.refusal:
                state = self.recorder.current()
                observed = self._observe(state, client, request)
                if request.quick and request.workspace_path:
                    locate(request, self._identity_of(client), state)
            with self.recorder.writing() as state:
                self.settings.on_locked()
                return self._record(self._call(state, client, request, observed), request)
        except StaleCache:
            raise
        except JournalError as blocked:
            if command.writes and request.args is not None:
                raise
            return self._unrecorded(client, request, blocked)

    def _observe(self, state: State, client: Client, request: Request) -> Any:
        """Find the project and run `observe`. A refusal is kept in the request, to be recorded."""
        if request.workspace_path:
            locate(request, self._identity_of(client), state, quick=request.quick)
        if request.place.project:
            client.place = request.place
        if request.refusal:
            return None
        searcher = cache(partial(self.index.searcher, state))
        role, users = self._role_and_users(state, client, request)
        look = Look(state, client, request.place, self.store, searcher, request.input, role, users)
        request.stale = look.stale.found
        with state.transaction():
            try:
                return request.command.observe(look, request.args)
            except Exception as error:
                request.refusal = steps.as_refusal(error)
                return None

    def _call(self, state: State, client: Client, request: Request, observed: Any) -> Call[Any]:
        settings = self.settings
        role, users = self._role_and_users(state, client, request)
        return Call(
            state,
            client,
            settings.clock(),
            settings.new_uuid,
            settings.policy,
            request.place,
            observed,
            stale=request.stale,
            role=role,
            users=users,
        )

    def _role_and_users(
        self, state: State, client: Client, request: Request
    ) -> tuple[Role, tuple[str, ...]]:
        return client.role_in(request.command.role), self._identity_of(client).names(state)

    def _identity_of(self, client: Client) -> Identity:
        return client.identity or self.identity

    def _record(self, call: Call[Any], request: Request) -> View | Refusal:
        """Under the lock: decide, apply, present and append. If a step fails, that is the event."""
        state, client, recorder = call.state, call.client, self.recorder
        try:
            call, notes = steps.attached(call, request)
            decided, decision = steps.decide(call, request)
            if isinstance(decision.rows, Rehearsed):
                view = steps.present(decided, request, decision, notes)
                recorder.commit_rehearsed(state, steps.drafts(decided, request, decision), call.now)
                return view
            due = steps.notices_due(decided, request)
            drafts = steps.drafts(decided, request, decision + Decision(due.facts))
            recorder.stage(state, list(drafts), call.now)
            view = steps.present(decided, request, decision, [*due.texts, *notes])
            if due.texts:
                view = replace(view, shown=[*view.shown, *due.corrections])
            if facts := steps.showing(view):
                recorder.amend(state, facts, steps.body_with_warnings(request, decision, view))
            takes_up_a_ticket = ticketing.takes_up_its_ticket(decision)
            tickets = ticketing.still_held(decided) if takes_up_a_ticket else client.tickets
        except Exception as error:
            refusal = steps.as_refusal(error)
            recorder.unstage(state)
            recorder.stage(state, [steps.refused(call, request, refusal)], call.now)
            recorder.commit(state)
            return refusal
        recorder.commit(state)
        client.tickets = tickets
        client.library = decision.library or client.library
        seq = max(state.staged)
        client.first_seq = min(client.first_seq or seq, seq)  # A log can be rolled back.
        if takes_up_a_ticket:
            client.projects.add(call.place.project)
        return view

    def _unrecorded(self, client: Client, request: Request, why: JournalError) -> View | Refusal:
        """Answer a read with no event, when the log cannot be written."""
        state = self.recorder.readable()
        call = self._call(state, client, request, self._observe(state, client, request))
        with state.transaction():
            note = (
                f"Unrecorded: this call is not in the journal, and is answered from the events "
                f"up to seq {state.tip().seq}. {why}"
            )
            try:
                call, notes = steps.attached(call, request)
                call, decision = steps.decide(call, request)
                view = steps.present(call, request, decision, notes)
            except Exception as error:
                refusal = steps.as_refusal(error)
                refusal.notes = [note]
                return refusal
        return replace(view, notes=[*view.notes, note])


def _meaning(store: Store, model: str | None) -> "Meaning | None":
    if not model:
        return None
    from projections.search.semantic.fusion import Meaning  # Loads numpy.

    # It reads in a thread of its own, and a log is for one thread at a time.
    return Meaning(find_store(store.location), model)
