"""Which learnings are rules, whose they are, and each time that the user said one."""

from collections.abc import Sequence
from hashlib import sha256

import msgspec

from journal.facts import rules as facts
from projections import items
from projections.items import Item, Origin
from projections.learnings import succession
from projections.state import State, marks, text_in, texts_in
from projections.system import System

_SCHEMA = """
-- `accepted` is null while it is only proposed. `user` comes from the body, and only decides who
-- is shown the rule.
CREATE TABLE rules (n INTEGER PRIMARY KEY, accepted INTEGER, user TEXT);
-- Those whose quote has not been found.
CREATE TABLE rule_proposals (seq INTEGER PRIMARY KEY, n INTEGER, replaces TEXT);
CREATE TABLE quotes (
    n INTEGER, seq INTEGER, session TEXT, proposal INTEGER, PRIMARY KEY (n, seq, session)
) WITHOUT ROWID;
"""
SAID_AT = "said_at"
"""In a body, when its `quotes` were typed."""


class Proposal(msgspec.Struct, frozen=True, gc=False):
    learning: Item
    seq: int
    replaces: tuple[str, ...]


class Quote(msgspec.Struct, frozen=True, gc=False):
    text: str
    session: str
    at: str


def accepted_at(state: State, learning: Item) -> int | None:
    seq: int | None = state.value("SELECT accepted FROM rules WHERE n = ?", learning.n)
    return seq


def is_rule(state: State, learning: Item) -> bool:
    return bool(accepted_at(state, learning))


def is_proposed(state: State, learning: Item) -> bool:
    """An agent saved it as a rule, and nothing has shown yet that the user said it."""
    return bool(state.value("SELECT accepted IS NULL FROM rules WHERE n = ?", learning.n))


def is_readers(state: State, learning: Item) -> bool:
    """Whether it is a rule of the user who is asking."""
    sql = "SELECT 1 FROM rules WHERE n = ? AND accepted AND user = ?"
    return state.one(sql, learning.n, _digest(state.reader)) is not None


def of_reader(state: State, scopes: Sequence[str]) -> list[Item]:
    """The live ones, most often said first, and then most lately."""
    sql = f"""SELECT n, max(accepted, coalesce((SELECT max(seq) FROM quotes WHERE n = rules.n), 0))
              FROM rules CROSS JOIN items USING (n)
              WHERE accepted AND live AND user = ? AND scope IN ({marks(scopes)})"""
    last = {items.at(state, n): seq for n, seq in state.run(sql, _digest(state.reader), *scopes)}
    return sorted(last, key=lambda each: (times_said(state, each), last[each]), reverse=True)


def of_other_users(state: State) -> set[int]:
    """On a shared log, the `n` of each rule, proposed ones too, that its user has not shared."""
    if not state.reader:
        return set()
    sql = """SELECT n FROM rules LEFT JOIN learning_marks USING (n)
             WHERE user NOT IN ('', ?) AND shared IS NULL"""
    return set(state.column(sql, _digest(state.reader)))


def times_said(state: State, learning: Item) -> int:
    """In how many sessions the user said it, or what it corrects. At least 1."""
    return max(1, len({session for _, session, _ in _said(state, learning)}))


def quotes(state: State, learning: Item) -> list[Quote]:
    """The user's words behind it and behind what it corrects, oldest first."""
    found = []
    for seq, session, proposal in _said(state, learning):
        event = state.event(proposal or seq)
        texts = [state.text(proposal, "quote")] if proposal else texts_in(event.body, "quotes")
        at = text_in(event.body, SAID_AT) or event.head.ts
        found += [Quote(text, session, at) for text in texts]
    return sorted(found, key=lambda each: each.at)


def _said(state: State, learning: Item) -> list[tuple[int, str, int | None]]:
    older = (items.find(state, "learning", id_) for id_ in succession.all_below(state, learning.id))
    ns = [learning.n, *(each.n for each in older if each)]
    sql = f"SELECT seq, session, proposal FROM quotes WHERE n IN ({marks(ns)}) ORDER BY seq"
    return state.run(sql, *ns).fetchall()


def proposals(state: State, scopes: Sequence[str], limit: int = -1) -> list[Proposal]:
    """The reader's, for live learnings, newest first."""
    sql = f"""SELECT n, rule_proposals.seq, replaces
              FROM rule_proposals CROSS JOIN items USING (n) CROSS JOIN rules USING (n)
              WHERE live AND user = ? AND scope IN ({marks(scopes)}) ORDER BY 2 DESC LIMIT ?"""
    return [
        Proposal(items.at(state, n), seq, msgspec.json.decode(replaces, type=tuple[str, ...]))
        for n, seq, replaces in state.run(sql, _digest(state.reader), *scopes, limit).fetchall()
    ]


def _digest(user: str) -> str:
    return sha256(user.encode(errors="replace")).hexdigest()[:16] if user else ""


def _user_of(origin: Origin) -> str:
    return _digest(text_in(origin.event.body, "user"))


def _proposed(state: State, fact: facts.RuleProposed, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    state.run("INSERT OR IGNORE INTO rules VALUES (?, NULL, ?)", n, _user_of(origin))
    replaces = msgspec.json.encode(fact.replaces).decode()
    state.run("INSERT INTO rule_proposals VALUES (?, ?, ?)", origin.seq, n, replaces)


def _accepted(state: State, fact: facts.RuleAccepted, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    state.run("REPLACE INTO rules VALUES (?, ?, ?)", n, origin.seq, _user_of(origin))
    state.run("DELETE FROM rule_proposals WHERE n = ?", n)
    succession.supersede(state, fact.id, fact.replaces, origin.seq)


def _quoted(state: State, fact: facts.LearningQuoted, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    if fact.proposal and not state.has_event(fact.proposal):
        raise items.Orphan
    sql = "INSERT OR IGNORE INTO quotes VALUES (?, ?, ?, ?)"
    state.run(sql, n, origin.seq, fact.session, fact.proposal)
    state.run("DELETE FROM rule_proposals WHERE seq = ?", fact.proposal)


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.RuleProposed: _proposed,
        facts.RuleAccepted: _accepted,
        facts.LearningQuoted: _quoted,
    },
    digested_if_any=(
        "SELECT 'rule', n, accepted FROM rules ORDER BY n",
        "SELECT 'quote', n, seq, session, proposal FROM quotes ORDER BY n, seq, session",
    ),
)
