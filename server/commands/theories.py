"""What only a person may do with theories: ingest, approve, reject and promote."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import msgspec

from journal.facts import Fact
from journal.facts.theories import ProposalDecided, TheoryPromoted, TheoryStored, Tier
from projections import items
from projections.items import Item
from projections.state import State
from projections.systems import theories
from server.arguments.coercion import Coercion
from server.arguments.screening import Screening, StoredNames
from server.arguments.shapes import Arguments, Id, Name, Text
from server.pipeline.call import Call, Command, Decision, Row
from server.refusal import Invalid, Refusal, excerpt
from server.secrets import secrets
from server.tools.theories import GivenLink, as_links, changeable


class TheoryRow(Arguments, kw_only=True, frozen=True):
    id: Name
    title: Text
    body: Text
    tier: Tier
    step: int | None = None
    created_at: Id | None = None
    updated_at: Id | None = None
    source: str | None = None
    immutable: bool = False
    body_sha256: Id | None = None
    links: tuple[GivenLink, ...] = ()


class Ingest(Arguments, kw_only=True, frozen=True):
    file: str


class Verdict(Arguments, kw_only=True, frozen=True):
    proposal_id: Id
    reason: str | None = None


class Promote(Arguments, kw_only=True, frozen=True):
    theory_id: Id
    tier: Tier
    reason: str | None = None


def read_row(given: Any, screening: Screening) -> tuple[TheoryRow, list[str]]:
    """A row held to the limits of a call, with the notes on it. Raises `Invalid`."""
    coercion = Coercion(screening)
    row = coercion.read(screening.admit(given), TheoryRow)
    stated = (row.body_sha256 or "").lower()
    if stated and not screening.masked and stated != sha256(row.body.encode()).hexdigest():
        raise Invalid("`body_sha256` is not the SHA-256 of `body`. Correct it, or leave it out.")
    # A digest of the body would confirm a guess at whatever is masked in it, now or later.
    return msgspec.structs.replace(row, body_sha256=None), [*screening.notes(), *coercion.notes()]


def change_for(state: State, row: TheoryRow) -> TheoryStored | None:
    """The fact that stores the row, or None if it is unchanged. An immutable one is refused."""
    stored = TheoryStored(row.id, row.tier, row.step, row.immutable, as_links(row.links))
    old = items.find_live(state, "theory", row.id)
    if old is None:
        return stored
    last = _last_row(state, row.id)
    row = _as_stored(row, last)
    # A file that still says what it last said must not undo a promotion or an amendment.
    if _comparable(last) == _comparable(msgspec.to_builtins(row)):
        return None
    now = theories.theory(state, old)
    same = (now.title, now.body, now.tier, now.step, now.immutable, now.source) == (
        row.title, row.body, row.tier, row.step, row.immutable, row.source or now.source,
    )  # fmt: skip
    dated = row.created_at in (None, now.created_at) and row.updated_at in (None, now.updated_at)
    if same and dated and tuple(theories.links(state, old)) == stored.links:
        return None
    changeable(state, row.id)
    return stored


def _as_stored(row: TheoryRow, last: dict[str, Any]) -> TheoryRow:
    """The row with the texts of its last ingest, where only screening has changed since."""
    same = {
        field: last[field]
        for field in ("title", "body", "source")
        if field in last and secrets.is_stored_form(last[field] or "", getattr(row, field) or "")
    }
    return msgspec.structs.replace(row, **same)


def _comparable(args: dict[str, Any]) -> bytes:
    return msgspec.json.encode(args, order="sorted")


def _last_row(state: State, id_: str) -> dict[str, Any]:
    rows = (theories.given(state, version) for version in theories.versions(state, id_))
    return next((row for row in rows if "id" in row), {})


@dataclass(frozen=True)
class TheoryFile:
    """The input of an ingest. Each row and problem has the number of its line."""

    rows: list[tuple[int, TheoryRow]]
    problems: list[tuple[int, str]]
    notes: list[str]


def read_file(
    lines: Iterable[tuple[int, Any]], *, screen: bool, stored_names: StoredNames = frozenset
) -> TheoryFile:
    """A line that could not be read comes as its error."""
    rows: dict[str, tuple[int, TheoryRow]] = {}
    problems: list[tuple[int, str]] = []
    notes: dict[str, int] = {}
    for number, given in lines:
        try:
            if isinstance(given, ValueError):
                raise Invalid(f"{given} Put one whole JSON object on each line.")
            if not isinstance(given, dict):
                raise Invalid("Not a JSON object. Put one on each line, with no [ ] around them.")
            row, remarks = read_row(given, Screening(screen=screen, stored_names=stored_names))
            first, earlier = rows.setdefault(row.id, (number, row))
            if earlier != row:
                raise Invalid(f"The id {row.id} is also on line {first}. Keep one of them.")
            for remark in remarks:
                notes.setdefault(remark, number)
        except Refusal as refusal:
            problems.append((number, str(refusal)))
    said = [f"From line {number}: {note}" for note, number in notes.items()]
    return TheoryFile(list(rows.values()), problems, said)


def _ingest(call: Call[TheoryFile], args: Ingest) -> Decision[dict[str, int]]:
    given, problems = call.observed.rows, list(call.observed.problems)
    rows, updated = [], 0
    for number, row in given:
        try:
            if stored := change_for(call.state, row):
                rows.append(Row([stored], {"args": msgspec.to_builtins(row)}))
                updated += items.find(call.state, "theory", row.id) is not None
        except Refusal as refusal:
            problems.append((number, str(refusal)))
    if problems:
        raise BadRows(sorted(problems))
    if not given:
        raise Invalid("The file holds no theories. Give it one JSON object on each line.")
    counts = {"added": len(rows) - updated, "updated": updated, "unchanged": len(given) - len(rows)}
    return Decision(rows=rows, notes=call.observed.notes, result=counts)


class BadRows(Invalid):
    def __init__(self, problems: list[tuple[int, str]]) -> None:
        listed = "\n".join(f"line {number}: {problem}" for number, problem in problems)
        super().__init__(f"Nothing was ingested. Fix these lines and run it again.\n{listed}")


def _pending(call: Call, id_: str) -> Item:
    item = items.find_live(call.state, "proposal", id_)
    if item is None:
        message = f"There is no proposal {excerpt(id_)}. `journal theories proposals` lists them."
        raise Refusal("not_found", message)
    if item.tag != "pending":
        raise Refusal("proposal_closed", f"Proposal {id_} is already {item.tag}.")
    return item


def _approve(call: Call, args: Verdict) -> Decision[dict[str, str | None]]:
    proposal = theories.proposal(call.state, _pending(call, args.proposal_id))
    old = changeable(call.state, proposal.theory_id) if proposal.theory_id else None
    id_ = old.id if old else proposal.id.replace("proposal", "theory", 1)
    links = dict.fromkeys([*(theories.links(call.state, old) if old else ()), *proposal.links])
    facts: list[Fact] = [
        ProposalDecided(proposal.id, "approved"),
        TheoryStored(
            id_, proposal.tier, old.number if old else None, False, tuple(links), proposal.id
        ),
    ]
    return Decision(
        facts, result={"proposal_id": proposal.id, "status": "approved", "theory_id": id_}
    )


def _reject(call: Call, args: Verdict) -> Decision[dict[str, str | None]]:
    id_ = _pending(call, args.proposal_id).id
    return Decision(
        [ProposalDecided(id_, "rejected")], result={"proposal_id": id_, "status": "rejected"}
    )


def _promote(call: Call, args: Promote) -> Decision[dict[str, str | None]]:
    item = changeable(call.state, args.theory_id)
    facts = [] if item.tag == args.tier else [TheoryPromoted(item.id, args.tier)]
    return Decision(facts, result={"theory_id": item.id, "from": item.tag, "tier": args.tier})


INGEST = Command("theories ingest", Ingest, _ingest)
APPROVE = Command("theories approve", Verdict, _approve)
REJECT = Command("theories reject", Verdict, _reject)
PROMOTE = Command("theories promote", Promote, _promote)
