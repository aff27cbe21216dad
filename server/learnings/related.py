"""The learnings on the same files or identifiers as a new one, which it may contradict."""

import re
from collections.abc import Sequence
from dataclasses import replace

from journal.code.records import Code
from projections.learnings import learnings
from projections.search.results import Results
from server.call import Look
from server.checkout import names

MOST = 3
_NAMES = 20
_FILE = r"\w\w\.[A-Za-z]\w{0,4}$|^[A-Z]\w+file$"


def find(look: Look, text: str, files: Sequence[str], code: Code | None) -> Results:
    """Pins first, since every session is told them. More than `MOST` may be given."""
    cites = code.cites if code else ()
    cited = [each.path for each in cites if each.kind == "path"]
    # Outside a checkout nothing is cited, and the shape of a word has to do.
    paths = [*files, *cited, *(each for each in names.paths_in(text) if re.search(_FILE, each))]
    shaped = [name for name, is_sure in names.identifiers_in(text).items() if is_sure]
    identifiers = [*(each.name for each in cites if each.name), *shaped]
    if not (paths or identifiers):
        return Results()
    found = look.searcher().naming_any(_first(paths), _first(identifiers), look.place.projects)
    hits = sorted(found.hits, key=lambda hit: not learnings.marks_of(look.state, hit.item).pinned)
    return replace(found, hits=hits)


def _first(named: list[str]) -> list[str]:
    return list(dict.fromkeys(named))[:_NAMES]
