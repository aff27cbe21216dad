"""What is looked at before a learning is written, by `remember` or by a reflection."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from journal.code.records import Code
from projections.items import Item
from projections.learnings import learnings
from projections.search.results import Results
from projections.state import State
from server import repository
from server.arguments.shapes import Id, about
from server.call import Look
from server.learnings import likeness, paths

Files = Annotated[tuple[Id, ...], about("Paths it is about")]
Supersedes = Annotated[tuple[Id, ...], about("Ids of learnings it corrects")]

_SIMILAR = 3


@dataclass(frozen=True)
class Draft:
    similar: Results = field(default_factory=Results)
    body: dict[str, Any] = field(default_factory=dict)
    """What goes in the event's body with it."""
    code: Code | None = None

    def still_similar(self, state: State, superseded: Sequence[str]) -> list[Item]:
        return [hit.item for hit in self.similar.live(state) if hit.item.id not in superseded]


def observe(
    look: Look, start: str, text: str, files: Sequence[str], done: Code | None = None
) -> Draft:
    """`start` is the folder that the caller named, and `done` the work of its ticket."""
    kept = paths.in_checkout(look.place, start, files)
    found = look.searcher().learnings(text, look.place.projects, _SIMILAR, rarest_only=True)
    near = [h for h in found.hits if likeness.are_similar(text, learnings.text(look.state, h.item))]
    look.stale.check(hit.item for hit in near)
    code = repository.cite(look, text, kept, done)
    body = ({"files": kept} if kept else {}) | repository.body(code)
    return Draft(replace(found, hits=near), body, code)


def twin_of(state: State, text: str) -> str | None:
    twin = learnings.same_learning(state, text)
    return twin.id if twin else None
