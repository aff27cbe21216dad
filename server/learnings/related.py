"""The learnings on the same files or identifiers as a new one, which it may contradict."""

import re
from collections.abc import Collection
from dataclasses import replace

from projections.items import Item
from projections.learnings import learnings
from projections.search.results import Results
from projections.state import State
from server.checkout import names
from server.learnings.writing import Draft
from server.pipeline.call import Look

_SHOWN = 3
_NAMES = 20
_FILE = r"\w\w\.[A-Za-z]\w{0,4}$|^[A-Z]\w+file$"


def find(look: Look, text: str, draft: Draft) -> Results:
    """The learnings that name the new text's files or identifiers, with pins first."""
    files, cites = draft.body.get("files", ()), draft.code.cites if draft.code else ()
    cited = [citation.path for citation in cites if citation.kind == "path"]
    # Outside a checkout nothing is cited, and the shape of a word has to do.
    paths = [*files, *cited, *(path for path in names.paths_in(text) if re.search(_FILE, path))]
    shaped = [name for name, is_sure in names.identifiers_in(text).items() if is_sure]
    identifiers = [*(citation.name for citation in cites if citation.name), *shaped]
    if not (paths or identifiers):
        return Results()
    found = look.searcher().naming_any(_first(paths), _first(identifiers), look.visible)
    hits = sorted(found.hits, key=lambda hit: not learnings.marks_of(look.state, hit.item).pinned)
    best = [hit for hit in hits if hit.item not in (twin.item for twin in draft.similar.hits)]
    look.stale.check(hit.item for hit in best[:_SHOWN])
    return replace(found, hits=best)


def to_show(state: State, draft: Draft, superseded: Collection[str]) -> list[Item]:
    return [hit.item for hit in draft.related.live(state) if hit.item.id not in superseded][:_SHOWN]


def _first(named: list[str]) -> list[str]:
    return list(dict.fromkeys(named))[:_NAMES]
