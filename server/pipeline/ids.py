"""From the id that a caller gives, or the start of it, to the item that it means."""

from projections import items
from projections.items import Item
from projections.state import State
from server.refusal import Refusal
from server.text import quoting


def find_all(
    state: State, given: str, *kinds: str, shortest: int = items.PREFIX_CHARACTERS
) -> list[Item]:
    """The items with one id, which several kinds may share, the live ones first.

    Letter case does not count. The start of an id needs `shortest` characters.
    """
    for id_ in dict.fromkeys([given, given.lower()]):
        found = items.matching(state, id_, kinds)
        if len(id_) < shortest:
            found = [item for item in found if item.id == id_]
        if len(ids := sorted({item.id for item in found})) > 1:
            listed = ", ".join(map(quoting.named, ids))
            raise Refusal("ambiguous", f"Several ids start so: {listed}. Give more of it.")
        if found:
            return found
    return []


def find(
    state: State, given: str, *kinds: str, shortest: int = items.PREFIX_CHARACTERS
) -> Item | None:
    """The first of `find_all`."""
    return next(iter(find_all(state, given, *kinds, shortest=shortest)), None)


def find_live(state: State, given: str, kind: str) -> Item | None:
    """The live item that an id means. None also if it is hidden, or the id starts several."""
    try:
        found = items.find_live(state, kind, given) or find(state, given, kind)
    except Refusal:
        return None
    return found if found and found.live else None
