"""Which learnings are private, and to whom.

A learning is private if it has the mark, or corrects or echoes one that was private by then.
Sharing a learning ends that, for it and for what comes of it.
"""

from collections.abc import Collection, Iterable
from hashlib import sha256

from journal.facts.learnings import LearningMadePrivate
from journal.line import Event
from projections import items
from projections.items import Item, Origin
from projections.state import State, json_list, text_in
from projections.system import System

_SCHEMA = """
-- Who set the private mark. `user` comes from a body, so it is not part of the digest.
CREATE TABLE private_to (n INTEGER PRIMARY KEY, user TEXT, actor TEXT);
CREATE INDEX private_by_user ON private_to (user, actor);
"""
# Of a row of `items` and its `learning_marks`. What came by a feed is a teammate's, and public.
_CAN_INHERIT_IT = """shared IS NULL AND NOT EXISTS (
    SELECT 1 FROM sync_holders WHERE sync_holders.id = {0}.id AND sync_holders.seq = {0}.seq)"""
_SOURCE_CAN, _ITEM_CAN = _CAN_INHERIT_IT.format("sources"), _CAN_INHERIT_IT.format("items")
# `written` is the seq of the learning that corrects or echoes this source.
_SOURCES = f"""
    WITH RECURSIVE sources(n, id, seq, written) AS (
        VALUES (?, ?, ?, NULL)
        UNION SELECT older.n, older.id, older.seq, sources.seq
            FROM sources LEFT JOIN learning_marks USING (n)
            CROSS JOIN supersedes ON newer = sources.id
            CROSS JOIN items AS older ON older.id = supersedes.older
            WHERE {_SOURCE_CAN} AND +older.kind = 'learning'
        UNION SELECT items.n, items.id, items.seq, sources.seq
            FROM sources LEFT JOIN learning_marks USING (n)
            CROSS JOIN set_aside ON correction = sources.id
            CROSS JOIN items ON items.n = set_aside.n WHERE {_SOURCE_CAN}
        UNION SELECT items.n, items.id, items.seq, sources.seq
            FROM sources LEFT JOIN learning_marks USING (n)
            CROSS JOIN echoes ON echoes.n = sources.n CROSS JOIN items ON items.n = original
            WHERE {_SOURCE_CAN})
    SELECT 1 FROM sources CROSS JOIN learning_marks USING (n)
    WHERE private <= coalesce(written, private)"""
# What is private to all but the users in the first list, or comes of a learning in the second.
# `since` is the seq of a learning's own mark.
_PRIVATE_TO_OTHERS = f"""
    WITH RECURSIVE derived(n, id, since) AS (
        SELECT n, id, private
            FROM private_to CROSS JOIN learning_marks USING (n) CROSS JOIN items USING (n)
            WHERE private AND user NOT IN (SELECT value FROM json_each(?))
        UNION SELECT n, items.id, 0 FROM json_each(?) CROSS JOIN items ON n = value
            LEFT JOIN learning_marks USING (n) WHERE shared IS NULL
        UNION SELECT items.n, items.id, 0 FROM derived
            CROSS JOIN supersedes ON older = derived.id CROSS JOIN items ON items.id = newer
            LEFT JOIN learning_marks AS marks ON marks.n = items.n
            WHERE {_ITEM_CAN} AND +items.kind = 'learning' AND +items.seq >= since
        UNION SELECT items.n, items.id, 0 FROM derived
            CROSS JOIN set_aside ON set_aside.id = derived.id
            CROSS JOIN items ON items.id = correction
            LEFT JOIN learning_marks AS marks ON marks.n = items.n
            WHERE {_ITEM_CAN} AND +items.kind = 'learning' AND +items.seq >= since
        UNION SELECT items.n, items.id, 0 FROM derived
            CROSS JOIN echoes ON original = derived.n CROSS JOIN items ON items.n = echoes.n
            LEFT JOIN learning_marks AS marks ON marks.n = items.n
            WHERE {_ITEM_CAN} AND +items.seq >= since)
    SELECT n FROM derived"""


def user_digest(user: str) -> str:
    """How the cache, which holds no text, knows a user. A personal store's owner is empty."""
    return sha256(user.encode(errors="replace")).hexdigest()[:16] if user else ""


def user_of(event: Event) -> str:
    return text_in(event.body, "user")


def is_private(state: State, learning: Item) -> bool:
    """This walks all that it corrects. To ask of many learnings, use `every_private`."""
    return state.one(_SOURCES, learning.n, learning.id, learning.seq) is not None


def every_private(state: State, also: Iterable[int] = ()) -> set[int]:
    """The `n` of each private learning. Those in `also` count as having the mark."""
    return set(state.column(_PRIVATE_TO_OTHERS, json_list([]), json_list(also)))


def imported_sources(state: State) -> list[Item]:
    """The imported learnings that another one corrects or echoes."""
    clauses = """WHERE kind = 'learning' AND source IS NOT NULL AND n IN (
                     SELECT n FROM supersedes CROSS JOIN items ON id = older
                     UNION SELECT n FROM set_aside UNION SELECT original FROM echoes)"""
    return list(items.select(state, clauses))


def has_marked_any(state: State, user: str) -> bool:
    """Whether this user has ever made a learning private."""
    return state.one("SELECT 1 FROM private_to WHERE user = ?", user_digest(user)) is not None


def has_users_besides(state: State, user: str) -> bool:
    """Whether anyone else has ever made a learning private."""
    sql = "SELECT 1 FROM private_to WHERE user < :user OR user > :user LIMIT 1"
    return state.one(sql, user=user_digest(user)) is not None


def private_to_others(state: State, users: Collection[str]) -> set[int]:
    """The `n` of each learning that is private to anyone but these users."""
    if len(users) == 1 and not has_users_besides(state, *users):
        return set()
    return set(state.column(_PRIVATE_TO_OTHERS, json_list(map(user_digest, users)), json_list([])))


def _made_private(state: State, fact: LearningMadePrivate, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    user, actor = user_digest(user_of(origin.event)), origin.event.head.actor
    state.run("REPLACE INTO private_to VALUES (?, ?, ?)", n, user, actor)


def end_import(state: State, event: Event) -> None:
    """Give an import's private learnings to its user, whom 0.3.0 named in its last event alone."""
    if user := user_digest(user_of(event)):
        sql = "UPDATE private_to SET user = ? WHERE user = '' AND actor = ?"
        state.run(sql, user, event.head.actor)


SYSTEM = System(schema=_SCHEMA, appliers={LearningMadePrivate: _made_private})
