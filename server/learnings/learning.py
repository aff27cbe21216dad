"""Recording one request of `journal learn`: what was read and what came of it, all or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import msgspec

from journal.facts import Fact
from journal.facts.learnings import LearningProposed
from journal.facts.rules import ConversationsRead, LearningQuoted, RuleProposed
from projections.learnings import rules
from projections.learnings.readings import Reading
from server.arguments.shapes import Arguments, Id
from server.learnings import proposals, writing
from server.learnings.proposals import Dropped, Proposal
from server.learnings.rules import showing
from server.pipeline.call import Call, Command, Decision, Look, Row


class Learn(Arguments, kw_only=True, frozen=True):
    workspace_path: Id
    run: Id
    asked: Id
    """The client or the program."""


@dataclass(frozen=True)
class Answered:
    reading: Reading
    kept: Sequence[Proposal] = ()
    skipped: Sequence[Proposal] = ()
    """Only their fingerprints are stored, so that they are not proposed again."""


class Saved(msgspec.Struct, frozen=True):
    learning_id: str
    learning: str
    rule: bool
    quotes: list[str]
    supersedes: Sequence[str]
    again: bool
    waiting: bool = False
    """No agent is shown it until its owner keeps it."""
    demoted: bool = False
    """It was proposed as a rule, and is a plain learning."""
    may_hold_everywhere: bool = False


class Outcome(msgspec.Struct, frozen=True):
    saved: list[Saved]
    dropped: list[str]
    """Why, for each that a change since its review has ruled out."""


@dataclass(frozen=True)
class _Observed:
    answered: Answered
    bodies: list[dict[str, Any]]


def _observe(look: Look, args: Learn) -> _Observed:
    def body(new: Proposal) -> dict[str, Any]:
        return writing.observe(look, args.workspace_path, new.text, new.files).body

    return _Observed(look.input, [{} if each.again else body(each) for each in look.input.kept])


def _decide(call: Call[_Observed], args: Learn) -> Decision[Outcome]:
    answered, rows, outcome = call.observed.answered, list[Row](), Outcome([], [])
    actor, unapplied = call.actor, dict[str, str]()

    def written(new: Proposal) -> tuple[str, list[Fact]]:
        id_, older = str(call.new_uuid()), tuple(new.supersedes)
        # A conversation is private, and so is what comes of it until the user shares it.
        learning = writing.New(id_, new.text, call.place.project, batch=args.run, private=True)
        if new.waits:
            # It takes the place of an earlier one that waits too, and of nothing else yet.
            shown = tuple(each.id for each in showing(actor.visible, older))
            learning = replace(learning, supersedes=[each for each in older if each not in shown])
            proposed = RuleProposed(id_, shown) if new.rule else LearningProposed(id_, shown)
            return id_, [*writing.facts(actor, learning, unapplied), proposed]
        learning = replace(learning, supersedes=older, rule=new.rule, person=new.edited)
        return id_, writing.facts(actor, learning, unapplied)

    for given, body in zip(answered.kept, call.observed.bodies, strict=True):
        try:
            each = proposals.checked(actor, given)
        except Dropped as why:
            outcome.dropped.append(str(why))
            continue
        id_, facts = (each.again, []) if each.again else written(each)
        rows += _rows(call, id_, each, facts, body)
        said = [quote.text for quote in each.quotes]
        outcome.saved.append(
            Saved(
                id_,
                each.text,
                each.rule,
                said,
                [*each.supersedes],
                not facts,
                each.waits,
                each.demoted,
                each.may_hold_everywhere,
            )
        )
    skipped = [proposals.as_skipped(call.place.project, given) for given in answered.skipped]
    body = msgspec.to_builtins(msgspec.structs.replace(answered.reading, skipped=skipped))
    return Decision([ConversationsRead(args.run)], body=body, rows=rows, result=outcome)


def _rows(
    call: Call, id_: str, proposal: Proposal, facts: list[Fact], body: dict[str, Any]
) -> Iterator[Row]:
    """An event for each session that said it. The first also holds the learning, if it is new."""
    common = call.place.in_body | {"client": call.client.name}
    body = body | {"args": {"learning": proposal.text}} if facts else {}
    by_session = sorted(proposal.quotes, key=lambda each: (each.session, each.at))
    for session, group in groupby(by_session, lambda each: each.session):
        said = list(group)
        quotes = {"quotes": [each.text for each in said], rules.SAID_AT: said[0].at}
        yield Row([*facts, LearningQuoted(id_, session)], common | body | quotes)
        facts, body = [], {}


LEARN = Command("learn", Learn, _decide, observe=_observe, role="learn")
