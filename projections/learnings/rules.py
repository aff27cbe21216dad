"""Which learnings are rules or wait for their owner, and each time that the user said one."""

from collections.abc import Collection, Iterable
from typing import Literal

import msgspec

from journal.facts import rules as facts
from journal.facts.evidence import LearningConfirmed
from journal.facts.learnings import GLOBAL, LearningProposed
from projections import items
from projections.items import Item, Origin
from projections.learnings import evidence, privacy, set_aside, succession
from projections.state import State, args_of, json_list, text_in, texts_in
from projections.system import System

_SCHEMA = """
-- `accepted` is null while it is only proposed. `user` comes from the body, and only decides who
-- is shown the rule.
CREATE TABLE rules (n INTEGER PRIMARY KEY, accepted INTEGER, user TEXT);
-- The learnings that no agent is shown until their owner has kept them.
CREATE TABLE waiting (n INTEGER PRIMARY KEY, replaces TEXT);
-- The proposals whose quote has not been found.
CREATE TABLE rule_proposals (seq INTEGER PRIMARY KEY, n INTEGER, user TEXT);
CREATE TABLE heard_rules (n INTEGER PRIMARY KEY, proposal INTEGER, after TEXT);
CREATE INDEX heard_rules_by_proposal ON heard_rules (proposal);
CREATE TABLE quotes (
    n INTEGER, seq INTEGER, session TEXT, proposal INTEGER, PRIMARY KEY (n, seq, session)
) WITHOUT ROWID;
"""
_OF_USERS = "user IN (SELECT value FROM json_each(:users))"
Saying = tuple[int, str, int | None]
"""The seq, session and proposal of one time that the user said something."""
SAID_AT = "said_at"
"""In a body, when its `quotes` were typed."""
Reach = Literal["here", "everywhere", "team"]


class Proposal(msgspec.Struct, frozen=True, gc=False):
    """One call in which an agent said that the user had stated a rule."""

    learning: Item
    seq: int


class Heard(msgspec.Struct, frozen=True, gc=False):
    """What the owner has yet to settle about a rule that a hook took from their words."""

    wording: Item
    """The agent's."""
    after: list[str]
    """The ids of the rules that the agent says it replaces."""


class Quote(msgspec.Struct, frozen=True, gc=False):
    text: str
    session: str
    at: str


def accepted_at(state: State, learning: Item) -> int | None:
    seq: int | None = state.value("SELECT accepted FROM rules WHERE n = ?", learning.n)
    return seq


def is_rule(state: State, learning: Item) -> bool:
    """Whether it is anyone's rule."""
    return bool(accepted_at(state, learning))


def every_rule(state: State) -> set[int]:
    """The `n` of each learning that is anyone's rule."""
    return set(state.column("SELECT n FROM rules WHERE accepted"))


def is_rule_of(state: State, learning: Item, users: Collection[str]) -> bool:
    sql = f"SELECT 1 FROM rules WHERE n = :n AND accepted AND {_OF_USERS}"
    return state.one(sql, n=learning.n, users=_digests(users)) is not None


def reach(state: State, learning: Item) -> Reach | None:
    """Where a pin or a rule is told. None for any other learning."""
    is_pinned = state.value("SELECT pinned FROM learning_marks WHERE n = ?", learning.n)
    if not (is_pinned or is_rule(state, learning)):
        return None
    if learning.scope == GLOBAL:
        return "everywhere"
    return "team" if is_pinned else "here"


def is_proposed_as_a_rule(state: State, learning: Item) -> bool:
    return bool(state.value("SELECT accepted IS NULL FROM rules WHERE n = ?", learning.n))


def waiting(state: State) -> list[int]:
    """The `n` of each learning that waits for its owner."""
    return state.column("SELECT n FROM waiting")


def is_waiting(state: State, learning: Item) -> bool:
    return state.one("SELECT 1 FROM waiting WHERE n = ?", learning.n) is not None


def would_replace(state: State, learning: Item) -> list[str]:
    """The ids of the learnings that it replaces once its owner keeps it."""
    if heard := unsettled(state, learning):
        return heard.after
    replaces = state.value("SELECT replaces FROM waiting WHERE n = ?", learning.n)
    return msgspec.json.decode(replaces, type=list[str]) if replaces else []


def unsettled(state: State, rule: Item) -> Heard | None:
    """None unless a hook made the rule, and the owner has not confirmed it since."""
    row = state.one("SELECT proposal, after FROM heard_rules WHERE n = ?", rule.n)
    if row is None or evidence.confirmed(state, rule):
        return None
    return Heard(items.at(state, row[0]), msgspec.json.decode(row[1], type=list[str]))


def agents_wording(state: State, rule: Item) -> Item | None:
    """The proposal that a hook made this rule for."""
    n = state.value("SELECT proposal FROM heard_rules WHERE n = ?", rule.n)
    return items.at(state, n) if n else None


def made_of(state: State, proposal: Item) -> Item | None:
    """The rule that a hook made for this proposal."""
    n = state.value("SELECT max(n) FROM heard_rules WHERE proposal = ?", proposal.n)
    return items.at(state, n) if n else None


def of_users(state: State, users: Collection[str], projects: Collection[str] | None) -> list[Item]:
    """Their live rules in these projects or in all: most often said first, and then most lately."""
    seqs = last_said_by(state, users, projects)
    return sorted(seqs, key=lambda rule: (times_said(state, rule), seqs[rule]), reverse=True)


def last_said_by(
    state: State, users: Collection[str], projects: Collection[str] | None
) -> dict[Item, int]:
    """The same rules, each with the seq at which it was last said."""
    sql = f"""SELECT n, max(accepted, coalesce((SELECT max(seq) FROM quotes WHERE n = rules.n), 0))
              FROM rules CROSS JOIN items USING (n) WHERE accepted AND live AND {_OF_USERS}
              AND (:projects IS NULL OR scope IN (SELECT value FROM json_each(:projects)))"""
    within = None if projects is None else json_list(projects)
    rows = state.run(sql, users=_digests(users), projects=within).fetchall()
    return {items.at(state, n): seq for n, seq in rows}


def ever_accepted(state: State, users: Collection[str]) -> list[Item]:
    """Their rules in all projects, withdrawn ones too."""
    sql = f"SELECT n FROM rules WHERE accepted AND {_OF_USERS} ORDER BY n"
    return [items.at(state, n) for n in state.column(sql, users=_digests(users))]


def times_said(state: State, learning: Item) -> int:
    """In how many sessions the user said it, or what it corrects. At least 1."""
    return times_in(_sayings(state, learning))


def times_in(sayings: Iterable[Saying]) -> int:
    return max(1, len({session for _, session, _ in sayings}))


def sessions_said_in(state: State, learning: Item) -> dict[str, int]:
    """Each session in which the user said it, or what it corrects, with its last seq."""
    return {session: seq for seq, session, _ in _sayings(state, learning)}


def said_at(state: State, seq: int) -> str:
    """When the user typed what this event quotes."""
    event = state.event(seq)
    return text_in(event.body, SAID_AT) or event.head.ts


def last_said(state: State, learning: Item) -> str:
    """When the user last said it, or else when it was written."""
    times = (said_at(state, seq) for seq, _, _ in _sayings(state, learning))
    return max(times, default=learning.ts)


def quotes(state: State, learning: Item, users: Collection[str] | None) -> list[Quote]:
    """The words of these users, or of all, behind it and behind what it corrects. Oldest first."""
    return quotes_in(state, _sayings(state, learning), users)


def quotes_in(
    state: State, sayings: Iterable[Saying], users: Collection[str] | None
) -> list[Quote]:
    found = []
    for seq, session, proposal in sayings:
        event = state.event(seq)
        if users is not None and privacy.user_of(event) not in users:
            continue
        texts = texts_in(event.body, "quotes")
        if proposal:
            event = state.event(proposal)
            texts = texts or [text_in(args_of(event), "quote")]
        at = text_in(event.body, SAID_AT) or event.head.ts
        found += [Quote(text, session, at) for text in texts]
    return sorted(found, key=lambda quote: quote.at)


def every_saying(state: State) -> dict[str, list[Saying]]:
    """`_sayings` for all learnings, by id. Asking for each would walk a chain many times."""
    sql = """WITH RECURSIVE above(n, id) AS (
                 SELECT n, id FROM quotes CROSS JOIN items USING (n)
                 UNION SELECT above.n, newer FROM above CROSS JOIN supersedes ON older = above.id
                 UNION SELECT above.n, correction FROM above CROSS JOIN set_aside USING (id))
             SELECT id, seq, session, proposal FROM above CROSS JOIN quotes USING (n) ORDER BY 2"""
    found: dict[str, list[Saying]] = {}
    for id_, seq, session, proposal in state.run(sql):
        found.setdefault(id_, []).append((seq, session, proposal))
    return found


def _sayings(state: State, learning: Item) -> list[Saying]:
    """Each time that it, or what it corrects, was said."""
    sql = """SELECT quotes.seq, session, proposal FROM json_each(?)
             CROSS JOIN items ON items.id = value CROSS JOIN quotes USING (n) ORDER BY 1"""
    ids = [learning.id, *set_aside.all_replaced(state, learning.id)]
    return state.run(sql, json_list(ids)).fetchall()


def proposals(state: State, users: Collection[str]) -> list[Proposal]:
    """Those of these users' agents whose quote has not been found, newest first."""
    sql = f"""SELECT n, rule_proposals.seq FROM rule_proposals CROSS JOIN items USING (n)
              WHERE live AND {_OF_USERS} ORDER BY 2 DESC"""
    rows = state.run(sql, users=_digests(users)).fetchall()
    return [Proposal(items.at(state, n), seq) for n, seq in rows]


def _digests(users: Collection[str]) -> str:
    return json_list(map(privacy.user_digest, users))


def _user_of(origin: Origin) -> str:
    return privacy.user_digest(privacy.user_of(origin.event))


def _wait(state: State, fact: LearningProposed | facts.RuleProposed, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    state.run("INSERT OR IGNORE INTO waiting VALUES (?, ?)", n, json_list(fact.replaces))


def _proposed(state: State, fact: facts.RuleProposed, origin: Origin) -> None:
    learning = items.need(state, "learning", fact.id)
    state.run("INSERT OR IGNORE INTO rules VALUES (?, NULL, ?)", learning.n, _user_of(origin))
    sql = "INSERT INTO rule_proposals VALUES (?, ?, ?)"
    state.run(sql, origin.seq, learning.n, _user_of(origin))
    if not is_rule(state, learning):  # Otherwise the user has said it again.
        _wait(state, fact, origin)


def _kept(state: State, fact: LearningConfirmed | facts.RuleAccepted, origin: Origin) -> None:
    state.run("DELETE FROM waiting WHERE n = ?", items.need(state, "learning", fact.id).n)


def _accepted(state: State, fact: facts.RuleAccepted, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    state.run("REPLACE INTO rules VALUES (?, ?, ?)", n, origin.seq, _user_of(origin))
    state.run("DELETE FROM rule_proposals WHERE n = ?", n)
    _kept(state, fact, origin)
    succession.supersede(state, fact.id, fact.replaces, origin.seq)


def _ended(state: State, fact: facts.RuleEnded, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    for table in ("rules", "rule_proposals"):
        state.run(f"DELETE FROM {table} WHERE n = ?", n)


def _heard(state: State, fact: facts.RuleHeard, origin: Origin) -> None:
    rule, proposal = (items.need(state, "learning", id_) for id_ in (fact.id, fact.proposal))
    state.run(
        "REPLACE INTO heard_rules VALUES (?, ?, ?)", rule.n, proposal.n, json_list(fact.after)
    )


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
        LearningProposed: _wait,
        LearningConfirmed: _kept,
        facts.RuleProposed: _proposed,
        facts.RuleAccepted: _accepted,
        facts.RuleEnded: _ended,
        facts.RuleHeard: _heard,
        facts.LearningQuoted: _quoted,
    },
    digested_if_any=(
        "SELECT 'rule', n, accepted FROM rules ORDER BY n",
        "SELECT 'quote', n, seq, session, proposal FROM quotes ORDER BY n, seq, session",
        "SELECT 'waiting', n FROM waiting WHERE n NOT IN (SELECT n FROM rules) ORDER BY n",
        "SELECT 'heard', * FROM heard_rules ORDER BY n",
    ),
)
