"""The searches that tools and commands make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from projections import catalog, items
from projections.items import Item
from projections.search import ranking, relevance, terms
from projections.search.facets import Scope
from projections.search.index import Index
from projections.search.ranking import Ranking
from projections.search.results import Hit, Results
from projections.state import State
from projections.systems import cycle, theories

if TYPE_CHECKING:
    from projections.search.semantic.fusion import Meaning

_RAREST_TERMS = 8
_DECAY = 0.1
"""The share of its score that a theory loses by never being fetched."""
_PHRASE_CHECKS = 1000
_CANDIDATES = 50


@dataclass(frozen=True)
class Searcher:
    state: State
    index: Index
    meaning: "Meaning | None" = None

    def anything(self, query: str, scope: Scope, limit: int) -> Results:
        return self._top(self._rank(query, scope), limit)

    def documents(self, query: str, limit: int) -> Results:
        return self.anything(query, Scope(("document",)), limit)

    def learnings(
        self,
        query: str,
        project: str | tuple[str, ...] | None,
        limit: int,
        outcome: str | None = None,
        *,
        files: Sequence[str] = (),
        weigh: Callable[[Item], float] | None = None,
        rarest_only: bool = False,
    ) -> Results:
        """Learnings with the same text come as one hit. `weigh` scales the best few dozen."""
        query = " ".join([query, *files])
        wanted, limit = limit, max(limit, _CANDIDATES) if weigh else limit
        of = self._rank(query, Scope(("learning",), project, outcome), rarest_only=rarest_only)
        left = of.scores.copy()
        hits: list[Hit] = []
        while len(hits) < limit and (best := ranking.best(left, limit - len(hits))):
            for n in best:
                if left[n]:
                    learning = items.at(self.state, n)
                    twins = cycle.with_its_text(self.state, learning)
                    hits.append(Hit(learning, float(left[n]), int(of.mask[twins].sum())))
                    left[twins] = 0
        if weigh:
            hits = [replace(hit, score=hit.score * weigh(hit.item)) for hit in hits]
            hits.sort(key=lambda hit: -hit.score)
        return self._found(of, hits[:wanted])

    def worth_pushing(
        self,
        text: str,
        projects: tuple[str, ...],
        *,
        threshold: float,
        files: Sequence[str] = (),
        weigh: Callable[[Item], float] | None = None,
        allowed: Callable[[Item], bool] | None = None,
    ) -> Results:
        """At most three learnings that match well enough to be shown unasked."""
        asked = relevance.distinctive_terms(text)
        query = " ".join(asked.values())
        found = self.learnings(query, projects, _CANDIDATES, files=files, weigh=weigh)
        near = [
            hit
            for hit in found.hits
            if relevance.bears_on(asked, catalog.searchable(self.state, hit.item))
        ]
        return replace(found, hits=[hit for hit in near[:3] if not allowed or allowed(hit.item)])

    def naming_file(
        self,
        path: str,
        projects: tuple[str, ...],
        limit: int = 3,
        *,
        weigh: Callable[[Item], float] | None = None,
        allowed: Callable[[Item], bool] | None = None,
    ) -> Results:
        """The learnings that name a file, whose path is relative to the checkout."""
        found = self.learnings(path, projects, _CANDIDATES, weigh=weigh)
        named = [hit for hit in found.hits if path in catalog.searchable(self.state, hit.item)]
        return replace(
            found, hits=[hit for hit in named if not allowed or allowed(hit.item)][:limit]
        )

    def memories(self, query: str, library: str, limit: int) -> Results:
        of = self._rank(query, Scope(("node",), library))
        return self._top(ranking.with_context(self.index, of), limit)

    def related(self, thought: str, library: str, limit: int) -> Results:
        return self._top(self._rank(thought, Scope(("node",), library), rarest_only=True), limit)

    def theories(
        self, query: str, limit: int, tier: str | None, steps: tuple[int | None, int | None]
    ) -> Results:
        """An exact phrase first, and among near equals the ones in use."""
        of = self._rank(query, Scope(("theory",), None, tier, *steps))
        scores = of.scores * np.float32(1 - _DECAY)
        if top := ranking.best(of.scores, limit):
            exact = _holding_phrase(self.state, query, of, limit)
            # Only a theory this close to the last place can rise into the list.
            near = [*np.flatnonzero(of.scores >= scores[top[-1]]).tolist(), *exact]
            for n, vitality in theories.vitality(self.state, near).items():
                scores[n] = of.scores[n] * (1 - _DECAY + _DECAY * vitality)
            scores[exact] += scores.max()
        return self._top(replace(of, scores=scores), limit)

    def _rank(self, query: str, scope: Scope, *, rarest_only: bool = False) -> Ranking:
        """With `rarest_only`, the query is a whole text, and only its rarest terms are searched."""
        most = _RAREST_TERMS if rarest_only else ranking.QUERY_TERMS
        of = ranking.rank(self.state, self.index, query, scope, most)
        if self.meaning is None or rarest_only:
            return of
        return self.meaning.fuse(self.state, self.index.cache_folder, query, of)

    def _top(self, of: Ranking, limit: int) -> Results:
        ns = ranking.best(of.scores, limit)
        return self._found(of, [Hit(items.at(self.state, n), float(of.scores[n])) for n in ns])

    def _found(self, of: Ranking, hits: list[Hit]) -> Results:
        seq = self.state.tip().seq
        return Results(hits, of.total, of.searched, frozenset(of.matched), seq, of.notes)


def _holding_phrase(state: State, query: str, of: Ranking, limit: int) -> list[int]:
    """The index has no positions, so the best theories that hold every word are read."""
    asked = ranking.query_terms(query)
    needed = [of.matched[term] for term in asked if term in of.matched]
    # Of a long query, only the rarest terms were searched.
    if len(needed) < min(len(asked), ranking.QUERY_TERMS) or not needed:
        return []
    held = np.zeros(len(of.scores), np.int16)
    for ns in needed:
        held[ns] += 1
    scores = of.scores * (held == len(needed))
    wanted = terms.phrase(query)
    exact: list[int] = []
    for n in ranking.best(scores, _PHRASE_CHECKS):
        if len(exact) >= limit and scores[n] < scores[exact[limit - 1]] * (1 - _DECAY):
            break
        texts = theories.title_and_body(state, items.at(state, n))
        if any(wanted in terms.phrase(text) for text in texts):
            exact.append(n)
    return exact
