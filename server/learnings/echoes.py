"""A learning that nearly repeats one that its author had been shown is an echo of it."""

import re
from functools import lru_cache

from projections import items
from projections.items import Item
from projections.learnings import evidence, learnings
from projections.learnings.visible import Visible
from projections.shown import seen, sessions
from projections.shown.seen import Viewer
from server.learnings import likeness
from server.pipeline.call import Look

_SHOWINGS, _CONSIDERED, _ORIGINALS = 300, 100, 10
_SHARE_OF_THE_SHORTER, _SHARE_OF_BOTH = 0.8, 0.4
_WORD_START = re.compile(r"(?<![a-z])[a-z]{4}")
_ENOUGH_WORDS = 8
_EXACT = re.compile(r"[0-9]|\w[./_]\w")
_WORD = re.compile(r"[\w./-]{1,200}")
_NEGATION = re.compile(r"\b(?:not|never|no longer|cannot)\b|n['’]t\b", re.IGNORECASE)


def originals(look: Look, text: str, ticket: str | None) -> list[str]:
    """The ids of the learnings that a new text echoes. Do not ask this of a correction."""
    state = look.state
    near = [shown for shown in _shown(look, ticket) if repeats(text, learnings.text(state, shown))]
    # An echo of an echo is an echo of the first of them too.
    found = [first for echoed in near for first in (*evidence.originals(state, echoed), echoed)]
    return list(dict.fromkeys(original.id for original in found))[:_ORIGINALS]


def _shown(look: Look, ticket: str | None) -> list[Item]:
    """The learnings that the writer was lately shown, newest first, less its own ticket's."""
    state = look.state
    # Only a ticket ties a connection to a session, so without one the session is inferred.
    likely = None if ticket else sessions.last_addressed(state, look.place.checkout)
    viewer = Viewer(
        tickets=[ticket] if ticket else [],
        sessions=sessions.tied_to(state, ticket) if ticket else [likely] if likely else [],
        # A ticket may be another agent's on this connection. Outside one, the client is the author.
        connection=look.client.connection(None if ticket else ()),
    )
    ns = dict.fromkeys(showing.n for showing in reversed(seen.by(state, viewer, newest=_SHOWINGS)))
    found = [items.at(state, n) for n in list(ns)[:_CONSIDERED]]
    hidden = look.visible.private_to_others
    seen_learnings = [item for item in found if item.kind == "learning" and item.n not in hidden]
    return [learning for learning in seen_learnings if not (ticket and learning.ticket == ticket)]


def repeats(new: str, old: str) -> bool:
    """Whether the new text makes nearly the same claim as the old one."""
    new, old = new[: likeness.CHARACTERS], old[: likeness.CHARACTERS]
    if _are_plainly_apart(new, old):
        return False
    if not (_share_their_words(new, old) or likeness.are_similar(new, old)):
        return False
    # Another number, path or name in the same sentence is a different claim. So is its denial.
    mine, theirs = _exact(new), _exact(old)
    denied = bool(_NEGATION.search(new)) != bool(_NEGATION.search(old))
    return not (denied or (mine - theirs and theirs - mine))


@lru_cache(maxsize=2)
def _word_starts(text: str) -> frozenset[str]:
    return frozenset(_WORD_START.findall(text.lower()))


def _are_plainly_apart(new: str, old: str) -> bool:
    """A quick test that spares most pairs the analysis of their words."""
    if not (new.isascii() and old.isascii()):
        return False
    one, other = _word_starts(new), _word_starts(old)
    fewer = min(len(one), len(other))
    return fewer >= _ENOUGH_WORDS and len(one & other) < fewer / 4


def _exact(text: str) -> set[str]:
    """Its numbers, paths and identifiers."""
    words = (word.strip("./-") for word in _WORD.findall(text))
    return {word.lower() for word in words if _EXACT.search(word)}


@lru_cache(maxsize=_CONSIDERED)
def _terms(text: str) -> frozenset[str]:
    from projections.search.text import terms

    return frozenset(word.term for word in terms.words(text) if not word.stop)


def _share_their_words(new: str, old: str) -> bool:
    one, other = _terms(new), _terms(old)
    shared = len(one & other)
    return shared > 1 and shared >= max(
        _SHARE_OF_THE_SHORTER * min(len(one), len(other)), _SHARE_OF_BOTH * len(one | other)
    )


def independent(visible: Visible, learning: Item, times: int) -> int:
    """The `times` that its text was written, less echoes and a ticket's repeats of itself."""
    if times == 1:
        return 1
    twins = visible.twins(learning)
    own_work = [twin for twin in twins if not evidence.originals(visible.state, twin)]
    return max(1, times - len(twins) + len({twin.ticket or twin.id for twin in own_work}))
