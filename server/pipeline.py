"""The one path that every call takes, from MCP, a command, a hook or an importer.

arguments -> limits, secrets, coercion -> search
          -> lock -> catch up -> decide -> append and sync -> apply -> unlock -> reply
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

import msgspec

from journal import limits
from journal.errors import JournalError
from journal.facts import Fact
from journal.facts.items import ItemsShown
from journal.line import CallOutcome, Draft, encode_body
from journal.store import Store, find_store
from projections.search.background import Background
from projections.search.lazy import LazyIndex
from projections.search.results import Results
from projections.state import CACHE_FAULTS, StaleCache, State
from server import replies, ticketing
from server.call import Call, Client, Decision, Policy, Tool
from server.callers import identity
from server.recorder import Recorder
from server.refusal import Refusal
from server.replies import Reply
from server.request import Request, admit, identify

if TYPE_CHECKING:
    from projections.search.semantic.fusion import Meaning

_log = logging.getLogger("journal")
_REBUILDS = 3


@dataclass(frozen=True)
class Settings:
    policy: Policy = "enforce"
    screen_secrets: bool = True
    lock_seconds: float = limits.LOCK_SECONDS
    commit_index: bool = False
    """For a process that lives long enough to see a commit through."""
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    new_uuid: Callable[[], UUID] = uuid4
    semantic_model: str | None = None
    """Search by meaning too, with this model."""


class _Fault(Refusal):
    outcome: CallOutcome = "error"

    def __init__(self, error: Exception) -> None:
        _log.error("A call failed", exc_info=error)
        super().__init__(
            "internal_error",
            f"The server failed ({type(error).__name__}) and changed nothing. Retry; if it fails "
            "again, run `journal replay`. The server's error output has the details.",
        )


@dataclass
class _Verdict:
    call: Call
    decision: Decision | Refusal
    notes: list[str] = field(default_factory=list)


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

    def call(self, client: Client, tool: Tool[Any], given: Any) -> Reply:
        return self.run(client, admit(client, tool, given, screen=self.settings.screen_secrets))

    def run(self, client: Client, request: Request) -> Reply:
        try:
            identify(request, client.identity or self.identity)
            verdict = self._persist(client, request)
        except Exception as error:
            refusal = error if isinstance(error, JournalError) else _Fault(error)
            return replies.failure(refusal.code, str(refusal), request.notes)
        if self.settings.commit_index:
            with suppress(JournalError, *CACHE_FAULTS):
                self._background.consider()
        if self._meaning and request.tool.writes:
            self._meaning.wake()
        warnings, self.recorder.warnings = self.recorder.warnings, []
        return _reply(request, verdict, warnings)

    def health_problem(self) -> str | None:
        """Why a call could not be recorded now, if it could not. No event comes of asking."""
        for _ in range(_REBUILDS):
            try:
                with self.recorder.writing():
                    return None
            except CACHE_FAULTS:
                self.recorder.cache.discard()
            except JournalError as error:
                return str(error)
        return "The cache cannot be rebuilt. Run `journal replay`."

    def close(self) -> None:
        if self._meaning:
            self._meaning.close()
        self._background.close()
        self.recorder.close()
        self.store.log.close()

    def _persist(self, client: Client, request: Request) -> _Verdict:
        """A cache's fault comes before the append, so the call can be made again on a rebuild."""
        for _ in range(_REBUILDS):
            try:
                return self._attempt(client, request)
            except CACHE_FAULTS:
                self.recorder.cache.discard()
        return self._attempt(client, request)

    def _attempt(self, client: Client, request: Request) -> _Verdict:
        try:
            searches = request.tool.look and request.refusal is None
            found = self._look(self.recorder.current(), client, request) if searches else Results()
            with self.recorder.writing() as state:
                verdict = self._decide(state, client, request, found)
                kept = ticketing.still_held(verdict.call) if _opens(verdict) else client.tickets
                self.recorder.append(state, _drafts(request, verdict), verdict.call.now)
                client.tickets = kept
                if isinstance(verdict.decision, Decision):
                    client.library = verdict.decision.library or client.library
                return verdict
        except StaleCache:
            raise
        except JournalError as blocked:
            if request.tool.writes and request.refusal is None:
                raise
            return self._unrecorded(client, request, blocked)

    def _unrecorded(self, client: Client, request: Request, blocked: JournalError) -> _Verdict:
        state = self.recorder.readable()
        found = self._look(state, client, request)
        with state.transaction():
            verdict = self._decide(state, client, request, found)
            verdict.notes.append(
                f"Unrecorded: this call is not in the journal, and is answered from the events "
                f"up to seq {state.tip().seq}. {blocked}"
            )
        return verdict

    def _new_call(self, state: State, client: Client, request: Request) -> Call:
        of = self.settings
        return Call(
            state, client, of.clock(), of.new_uuid, of.policy, self.store.label, request.place
        )

    def _look(self, state: State, client: Client, request: Request) -> Results | Refusal:
        if request.tool.look is None or request.refusal:
            return Results()
        with state.transaction():
            call = self._new_call(state, client, request)
            try:
                searcher = self.index.searcher(state)
                return request.tool.look(call, searcher, request.args)
            except Exception as error:
                return _as_refusal(error)

    def _decide(
        self, state: State, client: Client, request: Request, found: Results | Refusal
    ) -> _Verdict:
        call = self._new_call(state, client, request)
        tool, args = request.tool, request.args
        if request.refusal:
            # So that the ticket's story shows the failed attempt.
            held = ticketing.held(call)
            call.ticket = held[0].id if len(held) == 1 else None
            return _Verdict(call, request.refusal)
        try:
            if tool.attaches:
                continued = tool.began_under(state, args) if tool.began_under else None
                named = getattr(args, "reasoning_ticket_id", None)
                ticketing.attach(call, named, continued, writes=tool.writes)
            if isinstance(found, Refusal):
                raise found
            call.found = found
            call.notes += found.notes
            return _Verdict(call, tool.decide(call, args))
        except Exception as error:
            return _Verdict(call, _as_refusal(error))


def _meaning(store: Store, model: str | None) -> "Meaning | None":
    if not model:
        return None
    from projections.search.semantic.fusion import Meaning  # Loads numpy.

    # It reads in a thread of its own, and a log is for one thread at a time.
    return Meaning(find_store(store.location), model)


def _as_refusal(error: Exception) -> Refusal:
    """What a rule raised, unless the fault is the store's."""
    if isinstance(error, (JournalError, *CACHE_FAULTS)):
        raise error
    return error if isinstance(error, Refusal) else _Fault(error)


def _drafts(request: Request, verdict: _Verdict) -> list[Draft]:
    call, decision = verdict.call, verdict.decision
    own = Draft(call.client.actor, request.tool.name, "ok", b"", ticket=call.ticket)
    if isinstance(decision, Refusal):
        body = encode_body(request.body | {"code": decision.code, "error": str(decision)})
        return [msgspec.structs.replace(own, outcome=decision.outcome, body=body)]
    facts: list[Fact] = list(decision.facts)
    if call.shown or call.found.as_of is not None:
        refs = list(dict.fromkeys(item.ref for item in call.shown))
        facts.append(ItemsShown(refs, call.found.as_of, decision.credit))
    rows = [
        Draft(own.actor, own.tool, "ok", encode_body(row.body), row.facts, row.ticket)
        for row in decision.rows
    ]
    return [*rows, msgspec.structs.replace(own, body=encode_body(request.body), facts=facts)]


def _opens(verdict: _Verdict) -> bool:
    return isinstance(verdict.decision, Decision) and verdict.decision.holds


def _reply(request: Request, verdict: _Verdict, warnings: list[str]) -> Reply:
    call, decision, tool = verdict.call, verdict.decision, request.tool
    notes = [*request.notes, *warnings, *verdict.notes]
    if isinstance(decision, Refusal):
        return replies.failure(decision.code, str(decision), notes)
    payload = decision.reply
    if tool.attaches and call.ticket:
        if isinstance(payload, dict) and "reasoning_ticket_id" not in payload:
            payload = payload | {"reasoning_ticket_id": call.ticket}
        else:
            call.notes.insert(0, f"Recorded under ticket {call.ticket}.")
    return replies.success(payload, [*call.notes, *notes], apart=tool.notes_apart)
