"""The searches that tools, hooks and commands make. Only those that need the index load numpy."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from projections import catalog, items
from projections.learnings.visible import Visible
from projections.search import asking, choosing, errors, naming, pushing, thresholds
from projections.search.bm25 import Corpus
from projections.search.choosing import Weigh
from projections.search.index import extracts
from projections.search.pushing import Allowed
from projections.search.results import Hit, Results, Scope
from projections.search.text import terms
from projections.state import State

if TYPE_CHECKING:
    from projections.search.index.reader import Index
    from projections.search.ranking import Ranking, Scoped
    from projections.search.semantic.fusion import Meaning

# With `kind` as a parameter, SQLite would compile this again at each call.
_ANY_REFERENCE = """SELECT 1 FROM items
    WHERE kind IN ('document', 'theory') AND scope = '' AND live LIMIT 1"""
_RAREST_TERMS = 8
_CORRECTIONS_REPORTED = 8


@dataclass(frozen=True)
class Searcher:
    state: State
    cache_folder: Path | None
    index: Callable[[], "Index"]
    index_is_ready: bool
    meaning: "Meaning | None" = None
    _read: dict[Visible, extracts.Learnings] = field(default_factory=dict)

    def anything(self, query: str, scope: Scope, limit: int, visible: Visible) -> Results:
        """Items of any kind. Of learnings, only those that the reader sees."""
        left_out = visible.out_of_sight if scope.hidden_too else visible.not_showing
        return self._top(self._rank(query, replace(scope, without=left_out)), limit)

    def documents(self, query: str, limit: int) -> Results:
        return self._top(self._rank(query, Scope(("document",))), limit)

    def learnings(
        self,
        query: str,
        visible: Visible,
        limit: int,
        outcome: str | None = None,
        *,
        files: Sequence[str] = (),
        weigh: Weigh | None = None,
        most_weight: float = math.inf,
        rarest_only: bool = False,
    ) -> Results:
        """Learnings with the same text come as one hit. `weigh` reorders the best few dozen."""
        scope = _scope_of(visible, outcome)
        of = self._rarest(query, scope) if rarest_only else self._rank(query, scope, files)
        total, most = of.total, max(limit, choosing.CANDIDATES if weigh else 0)
        hits = choosing.distinct(self.state, of, most)
        return self._found(of, choosing.best_weighed(hits, weigh, limit, most_weight), total)

    def memories(self, query: str, library: str, limit: int) -> Results:
        from projections.search import ranking

        of = self._rank(query, Scope(("node",), library))
        return self._top(ranking.with_context(self.index(), of), limit)

    def related(self, thought: str, library: str, limit: int) -> Results:
        return self._top(self._rarest(thought, Scope(("node",), library)), limit)

    def theories(
        self, query: str, limit: int, tier: str | None, steps: tuple[int | None, int | None]
    ) -> Results:
        from projections.search import theories

        def reorder(of: "Ranking") -> "Ranking":
            return theories.reordered(self.state, self.index(), query, of, limit)

        scope = Scope(("theory",), None, tier, *steps)
        return self._top(self._rank(query, scope, then=reorder), limit)

    def worth_pushing(
        self,
        text: str,
        visible: Visible,
        *,
        threshold: float,
        files: Sequence[str] = (),
        weigh: Weigh | None = None,
        allowed: Allowed | None = None,
    ) -> Results:
        """Of the best three learnings, those that match well enough to be shown unasked.

        One that is not allowed is not replaced by a worse one, so a repeated prompt shows nothing.
        """
        own, asked = pushing.subject(text, files)
        if not asked:
            return Results()
        found = self._among_learnings(
            visible, lambda of: pushing.matching(self.state, own, asked, of, threshold, weigh)
        )
        return replace(found, hits=[hit for hit in found.hits if not allowed or allowed(hit.item)])

    def quoting_error(
        self,
        output: str,
        visible: Visible,
        *,
        weigh: Weigh | None = None,
        allowed: Allowed | None = None,
    ) -> Results:
        """Of the best three learnings that quote an error's code or message, those allowed."""
        found = self._among_learnings(visible, lambda of: errors.quoting(self.state, output, of))
        best = choosing.weighed(found.hits, weigh)[: pushing.HITS]
        return replace(found, hits=[hit for hit in best if not allowed or allowed(hit.item)])

    def naming_any(
        self, paths: Sequence[str], identifiers: Sequence[str], visible: Visible
    ) -> Results:
        """The learnings on these files or identifiers, those that share the most first."""
        search = partial(naming.any_of, self.state, paths, identifiers)
        return self._among_learnings(visible, search)

    def naming_file(
        self,
        path: str,
        visible: Visible,
        limit: int = pushing.HITS,
        *,
        weigh: Weigh | None = None,
        allowed: Allowed | None = None,
    ) -> Results:
        """The learnings that name a file, whose path is relative to the checkout."""
        found = self._among_learnings(visible, lambda of: naming.file(self.state, path, of))
        hits = [hit for hit in found.hits if not allowed or allowed(hit.item)]
        return replace(found, hits=choosing.weighed(hits, weigh)[:limit])

    def terms_of_learnings(self, visible: Visible) -> Iterable[str]:
        return self._extract(visible).terms()

    def reference(self, query: str) -> list[Hit]:
        """The documents and theories that match well enough to be named beside learnings."""
        from projections.search import ranking

        def search(corpus: "Scoped") -> list[Hit]:
            scored, least = pushing.with_minimum(
                pushing.subject(query)[1], corpus, thresholds.REFERENCE
            )
            best = scored.best(pushing.HITS)
            return [Hit(items.at(self.state, n), score) for n, score in best if score >= least]

        kinds = ("document", "theory")
        if not self.state.value(_ANY_REFERENCE):
            return []
        return ranking.within(self.state, self.index(), Scope(kinds), search)

    def _extract(self, visible: Visible) -> extracts.Learnings:
        if visible not in self._read:
            self._read[visible] = extracts.Learnings(self.state, self.cache_folder, visible)
        return self._read[visible]

    def _among_learnings(self, visible: Visible, search: Callable[[Corpus], list[Hit]]) -> Results:
        """The index and the extracts give the same hits, so use whichever is already loaded."""

        def found(corpus: Corpus) -> Results:
            hits = search(corpus) if corpus.size else []
            return Results(hits, len(hits), corpus.size, as_of=self.state.tip().seq)

        if not self.index_is_ready:
            return found(self._extract(visible))
        from projections.search import ranking

        return ranking.within(self.state, self.index(), _scope_of(visible), found)

    def _rank(
        self,
        query: str,
        scope: Scope,
        files: Sequence[str] = (),
        then: "Callable[[Ranking], Ranking]" = lambda of: of,
    ) -> "Ranking":
        from projections.search import ranking

        of_learnings = scope.kinds == ("learning",)
        asked = asking.as_task(query, files) if of_learnings else asking.as_text(query)
        most = asking.TERMS_OF_A_TASK if of_learnings else asking.TERMS

        def search(corpus: "Scoped") -> "Ranking":
            of = ranking.rank(corpus, asked, most, of_learnings=of_learnings)
            if self.meaning is not None:
                of = self.meaning.fuse(self.state, self.cache_folder, query, of)
            return ranking.with_ids(self.state, query, corpus, then(of))

        return ranking.within(self.state, self.index(), scope, search)

    def _rarest(self, text: str, scope: Scope) -> "Ranking":
        """For a query that is a whole text. Its spelling corrections are not reported."""
        from projections.search import ranking

        def search(corpus: "Scoped") -> "Ranking":
            return ranking.rank(corpus, asking.as_text(text), _RAREST_TERMS)

        return replace(ranking.within(self.state, self.index(), scope, search), corrections=())

    def _top(self, of: "Ranking", limit: int) -> Results:
        hits = choosing.hits_of(self.state, of.best(limit))
        return self._found(of, hits, of.total)

    def _found(self, of: "Ranking", hits: list[Hit], total: int) -> Results:
        notes = (*of.notes, *self._corrected(of, hits))
        seq = self.state.tip().seq
        return Results(hits, total, of.searched, frozenset(of.matched), seq, notes, of.full_score)

    def _corrected(self, of: "Ranking", hits: list[Hit]) -> list[str]:
        """Says which corrections brought a hit, spelled as that hit has them."""
        reported = []
        for typed, term, _ in of.corrections[:_CORRECTIONS_REPORTED]:
            if hit := next((hit for hit in hits if of.holds(term, hit.item.n)), None):
                words = terms.words(catalog.searchable(self.state, hit.item))
                meant = next((word.spelling for word in words if word.term == term), term)
                reported.append(f"“{meant}” for “{typed}”")
        return [f"Spelling was corrected: also searched {', '.join(reported)}."] if reported else []


def _scope_of(visible: Visible, outcome: str | None = None) -> Scope:
    return Scope(("learning",), visible.projects, outcome, without=visible.not_showing)
