"""A sync's way to its store, and whom it trusts. In a dry run, nothing here writes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar
from uuid import uuid4

from journal.feeds import keys
from journal.feeds.feed import Feed, Line
from journal.line import Position
from journal.redaction.find import Secret
from journal.store import Store
from projections.snapshot import answer_even_if_new
from projections.state import State
from projections.systems import incidents, sync
from server.commands import redact
from server.pipeline.call import Client, Command
from server.pipeline.pipeline import Pipeline
from server.sync import installation, masking, merging
from server.sync.installation import SyncError
from server.sync.merging import Intake
from server.sync.shares import Share

P = ParamSpec("P")
T = TypeVar("T")
_OWN_NAME = "this installation"


class SyncSession:
    def __init__(self, store: Store, *, dry_run: bool = False, prompts: bool = False) -> None:
        self.store, self.dry_run, self.prompts = store, dry_run, prompts
        self.key, self.secret = installation.pair(create=not dry_run)
        trust = installation.trust()
        self.names = {self.key: _OWN_NAME} if self.key else {}
        """Of the trusted keys."""
        self.names |= {key: name for name, key in trust.trusted.items()}
        self._own_keys = {self.key, *trust.me}
        self.former = set(trust.former.values())
        self._pipeline = Pipeline(store)
        self._client = Client("journal sync")
        if not dry_run:
            self._pipeline.recover()

    def names_for(self, share: Share) -> dict[str, str]:
        """By key, the names of the writers whose feeds are read at that share's target."""
        if not share.is_mine:
            return self.names
        return {key: name for key, name in self.names.items() if key in self._own_keys}

    def close(self) -> None:
        self._pipeline.close()

    def ask(self, question: Callable[Concatenate[State, P], T], *a: P.args, **k: P.kwargs) -> T:
        """Of the state as it is now. The question may be put twice."""
        if not self.dry_run:
            return self._pipeline.ask(lambda state: question(state, *a, **k))
        return answer_even_if_new(self.store, lambda state: question(state, *a, **k))

    def tip(self) -> tuple[int, str]:
        tip = self.ask(State.tip)
        return tip.seq, tip.hash

    def holds(self, seq: int, hash_: str) -> bool:
        return not self.ask(incidents.lacks, Position(seq, hash_))

    def taken(self, feed: Feed) -> set[str]:
        return self.ask(sync.taken, [each.name for each in feed.lines])

    def merge(self, intake: Intake, **args: str) -> Counter[str]:
        """Returns what changed here. With nothing to record there is no call, and so no event."""
        own_writers = frozenset(keys.writer_of(key) for key in self._own_keys if key)
        intake = replace(intake, own_writers=own_writers)
        plan = self.ask(merging.plan, intake, uuid4)
        if self.dry_run or not (plan.rows or plan.facts):
            return plan.moved
        return Counter(self.call(merging.MERGE, args, intake))

    def admit_the_trusted(self) -> Counter[str]:
        """Let writers that were withdrawn, and are trusted again, count again."""
        again = self.ask(sync.withdrawn) & set(map(keys.writer_of, self.names))
        return sum((self.merge(Intake(admit=each)) for each in sorted(again)), Counter())

    def mask(self, lines: Sequence[Line], reason: str) -> None:
        if not self.dry_run:
            self.call(masking.MASK, {"reason": reason}, lines)
            self._pipeline.recover(rebuild=True)

    def redact_again(self, share: Share, feed: Feed) -> int:
        """Mask what this installation redacted in a feed. Returns how many secrets that was."""
        lost = self.ask(masking.lost_secrets, share, feed)
        for secret in map(Secret, () if self.dry_run else sorted(lost, key=len, reverse=True)):
            run = redact.RedactionRun(self.store, secret, redact.search(self.store, secret))
            run.run(self._client, "Redacted before this log was restored.")
            self._pipeline.recover()
        return len(lost)

    def call(self, tool: Command[Any], args: dict[str, Any], input_: Any = None) -> dict[str, Any]:
        return self._pipeline.call(self._client, tool, args, input_).or_raise(SyncError)
