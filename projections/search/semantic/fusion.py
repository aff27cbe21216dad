"""Adding meaning to a ranking by words."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from journal.store import Store
from projections.search.ranking import Ranking
from projections.search.semantic import vectors
from projections.search.semantic.embedder import Embedder
from projections.search.semantic.model import Model
from projections.search.semantic.vectors import Vectors
from projections.state import State

RELATED = 0.15
"""Every text has a nearest neighbour. One that shares no word must be this close to be a hit."""
_LOAD_SECONDS = 5.0
_FRESH_ITEMS, _FRESH_SECONDS = 50, 0.5


class Meaning:
    """For the thread that searches."""

    def __init__(self, store: Store, model_name: str) -> None:
        self._embedder = Embedder(store, model_name)
        self._vectors: Vectors | None = None
        self._waited = False
        self._stuck_at: int | None = None

    def wake(self) -> None:
        """After a call that may have made items."""
        self._embedder.wake()

    def close(self) -> None:
        self._embedder.close()

    def fuse(self, state: State, cache_folder: Path | None, query: str, of: Ranking) -> Ranking:
        """Both scores scaled from 0 to 1 over the scope, at equal weights."""
        if not self._waited:
            self._waited = True
            self._embedder.loaded.wait(_LOAD_SECONDS)
        model = self._embedder.model
        if model is None or cache_folder is None:
            why = "no cache can be kept" if model else self._embedder.problem
            return replace(of, notes=(f"Searched by words only: {why or 'the model is loading'}.",))
        scope = np.flatnonzero(of.mask)
        if not len(scope):
            return of
        known = self._caught_up(state, cache_folder, model, int(scope[-1]))
        ns = scope[scope <= known.count]
        words = of.scores / (of.scores.max() or 1)
        # An item that has no vector yet is scored by its words alone.
        scores = words.copy()
        if len(ns):
            cosines = known.similarities(model.embed(_with_corrections(query, of)), ns)
            spread = np.ptp(cosines)
            scaled = (cosines - cosines.min()) / spread if spread else np.ones_like(cosines)
            fused = np.maximum((words[ns] + scaled) / 2, np.finfo(np.float32).eps)
            scores[ns] = fused * ((words[ns] > 0) | (cosines >= RELATED))
        waiting = len(scope) - len(ns)
        note = f"{waiting} items are not embedded yet, and were searched by words only."
        # What holds every word and is nearest in meaning would score this.
        full = (of.full_score / float(of.scores.max() or of.full_score or 1) + 1) / 2
        return replace(of, scores=scores, notes=(note,) if waiting else (), full_score=full)

    def _caught_up(self, state: State, cache_folder: Path, model: Model, last: int) -> Vectors:
        path = vectors.path_for(cache_folder, state, model)
        if self._vectors is None or self._vectors.path != path:
            self._vectors = Vectors(path, model.width)
        known = self._vectors
        known.catch_up(state)
        deadline = time.monotonic() + _FRESH_SECONDS
        if known.count < last:
            self._embedder.wake(recheck=self._stuck_at == known.count)
        # What was written a moment ago is worth a short wait. A backlog is not.
        while 0 < last - known.count <= _FRESH_ITEMS and time.monotonic() < deadline:
            time.sleep(0.005)
            known.catch_up(state)
        self._stuck_at = known.count if known.count < last else None
        return known


def _with_corrections(query: str, of: Ranking) -> str:
    """The typed words stay: one that no item holds may be spelled right, and match by meaning."""
    likeliest = {each.typed: each.term for each in reversed(of.corrections)}
    return " ".join([query, *reversed(likeliest.values())])
