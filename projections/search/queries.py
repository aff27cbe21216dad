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
    """Searches one state, inside one of its transactions."""

    state: State
    cache_folder: Path | None
    index: Callable[[], "Index"]
    index_is_ready: bool
    meaning: "Meaning | None" = None
    _extracts: dict[Visible, extracts.Learnings] = field(default_factory=dict)

    def anything(self, query: str, scope: Scope, limit: int, visible: Visible) -> Results:
        """Items of any kind. Of learnings, only those that the reader sees."""
        left_out = visible.never_listed if scope.hidden_too else visible.not_showing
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
        """The best learnings that the reader sees. Those with the same text come as one hit.

        `weigh` reorders the best few dozen, by factors of at most `most_weight`. `rarest_only` is
        for a query that is a whole text, and searches only for its rarest words.
        """
        scope = _scope_of(visible, outcome)
        ranked = self._rarest(query, scope) if rarest_only else self._rank(query, scope, files)
        total = ranked.total  # Choosing drops items from the ranking, so count them first.
        wanted = max(limit, choosing.CANDIDATES) if weigh else limit
        hits = choosing.distinct(self.state, ranked, wanted)
        return self._results(ranked, choosing.best_weighed(hits, weigh, limit, most_weight), total)

    def memories(self, query: str, library: str, limit: int) -> Results:
        """A library's thoughts that match, each gaining from its neighbours in its session."""
        from projections.search import ranking

        ranked = self._rank(query, Scope(("node",), library))
        return self._top(ranking.with_context(self.index(), ranked), limit)

    def related(self, thought: str, library: str, limit: int) -> Results:
        """A library's thoughts that share the rarest words of this one."""
        return self._top(self._rarest(thought, Scope(("node",), library)), limit)

    def theories(
        self, query: str, limit: int, tier: str | None, steps: tuple[int | None, int | None]
    ) -> Results:
        """The theories that match, within a tier and a range of steps."""
        from projections.search import theories

        def reorder(ranked: "Ranking") -> "Ranking":
            return theories.reordered(self.state, self.index(), query, ranked, limit)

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
        users_words, words = pushing.subject(text, files)
        if not words:
            return Results()
        results = self._among_learnings(
            visible,
            lambda corpus: pushing.matching(
                self.state, users_words, words, corpus, threshold, weigh
            ),
        )
        return replace(
            results, hits=[hit for hit in results.hits if not allowed or allowed(hit.item)]
        )

    def quoting_error(
        self,
        output: str,
        visible: Visible,
        *,
        weigh: Weigh | None = None,
        allowed: Allowed | None = None,
    ) -> Results:
        """Of the best three learnings that quote an error's code or message, those allowed."""
        results = self._among_learnings(
            visible, lambda corpus: errors.quoting(self.state, output, corpus)
        )
        best = choosing.weighed(results.hits, weigh)[: pushing.HITS]
        return replace(results, hits=[hit for hit in best if not allowed or allowed(hit.item)])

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
        results = self._among_learnings(
            visible, lambda corpus: naming.file(self.state, path, corpus)
        )
        hits = [hit for hit in results.hits if not allowed or allowed(hit.item)]
        return replace(results, hits=choosing.weighed(hits, weigh)[:limit])

    def terms_of_learnings(self, visible: Visible) -> Iterable[str]:
        """Every term of the learnings in the reader's projects, and perhaps some of hidden ones."""
        return self._extract(visible).terms()

    def reference(self, query: str) -> list[Hit]:
        """The documents and theories that match well enough to be named beside learnings."""
        from projections.search import ranking

        def search(corpus: "Scoped") -> list[Hit]:
            _, words = pushing.subject(query)
            scored, least = pushing.with_minimum(words, corpus, thresholds.REFERENCE)
            best = scored.best(pushing.HITS)
            return [Hit(items.at(self.state, n), score) for n, score in best if score >= least]

        if not self.state.value(_ANY_REFERENCE):
            return []
        return ranking.within(self.state, self.index(), Scope(("document", "theory")), search)

    def _extract(self, visible: Visible) -> extracts.Learnings:
        if visible not in self._extracts:
            self._extracts[visible] = extracts.Learnings(self.state, self.cache_folder, visible)
        return self._extracts[visible]

    def _among_learnings(self, visible: Visible, search: Callable[[Corpus], list[Hit]]) -> Results:
        """Run a search over the reader's learnings, in the index if it is loaded, else in extracts.

        The two give the same hits.
        """

        def results_in(corpus: Corpus) -> Results:
            hits = search(corpus) if corpus.size else []
            return Results(hits, len(hits), corpus.size, as_of=self.state.tip().seq)

        if not self.index_is_ready:
            return results_in(self._extract(visible))
        from projections.search import ranking

        return ranking.within(self.state, self.index(), _scope_of(visible), results_in)

    def _rank(
        self,
        query: str,
        scope: Scope,
        files: Sequence[str] = (),
        then: "Callable[[Ranking], Ranking]" = lambda ranked: ranked,
    ) -> "Ranking":
        """Score the scope's items for a query. `then` may reorder them before ids are put first."""
        from projections.search import ranking

        of_learnings = scope.kinds == ("learning",)
        words = asking.as_task(query, files) if of_learnings else asking.as_text(query)
        most = asking.TERMS_OF_A_TASK if of_learnings else asking.TERMS

        def search(corpus: "Scoped") -> "Ranking":
            ranked = ranking.rank(corpus, words, most, of_learnings=of_learnings)
            if self.meaning is not None:
                ranked = self.meaning.fuse(self.state, self.cache_folder, query, ranked)
            return ranking.with_ids(self.state, query, corpus, then(ranked))

        return ranking.within(self.state, self.index(), scope, search)

    def _rarest(self, text: str, scope: Scope) -> "Ranking":
        """Score the scope's items for a text's rarest words. Spelling corrections go unreported."""
        from projections.search import ranking

        def search(corpus: "Scoped") -> "Ranking":
            return ranking.rank(corpus, asking.as_text(text), _RAREST_TERMS)

        return replace(ranking.within(self.state, self.index(), scope, search), corrections=())

    def _top(self, ranked: "Ranking", limit: int) -> Results:
        hits = choosing.hits_of(self.state, ranked.best(limit))
        return self._results(ranked, hits, ranked.total)

    def _results(self, ranked: "Ranking", hits: list[Hit], total: int) -> Results:
        notes = (*ranked.notes, *self._note_on_spelling(ranked, hits))
        seq = self.state.tip().seq
        return Results(
            hits, total, ranked.searched, frozenset(ranked.matched), seq, notes, ranked.full_score
        )

    def _note_on_spelling(self, ranked: "Ranking", hits: list[Hit]) -> list[str]:
        """A note that names the corrections which brought a hit, spelled as that hit has them."""
        reported = []
        for typed, term, _ in ranked.corrections[:_CORRECTIONS_REPORTED]:
            if hit := next((hit for hit in hits if ranked.holds(term, hit.item.n)), None):
                words = terms.words(catalog.searchable(self.state, hit.item))
                meant = next((word.spelling for word in words if word.term == term), term)
                reported.append(f"“{meant}” for “{typed}”")
        return [f"Spelling was corrected: also searched {', '.join(reported)}."] if reported else []


def _scope_of(visible: Visible, outcome: str | None = None) -> Scope:
    return Scope(("learning",), visible.projects, outcome, without=visible.not_showing)
