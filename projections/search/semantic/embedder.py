"""The thread that loads the model and embeds new items. ONNX frees the interpreter's lock."""

import threading
from contextlib import closing, suppress

from journal import limits
from journal.errors import JournalError
from journal.files.lock import file_lock
from journal.store import Store
from projections import catalog, items
from projections.cache.lifecycle import Cache
from projections.search.semantic import vectors
from projections.search.semantic.model import Model, NoModel
from projections.search.semantic.vectors import Vectors
from projections.state import CACHE_FAULTS

_ITEMS_A_TURN = 200
"""Then the cache is looked at again, in case it was rebuilt or purged."""
_IDLE_SECONDS = 2.0


class Embedder:
    def __init__(self, store: Store, model_name: str) -> None:
        self.model: Model | None = None
        self.problem: str | None = None
        self.loaded = threading.Event()
        self._store = store
        self._wake = threading.Event()
        self._closing = self._recheck = False
        self._vectors: Vectors | None = None
        self._thread = threading.Thread(target=self._run, args=(model_name,), daemon=True)
        self._thread.start()

    def wake(self, *, recheck: bool = False) -> None:
        """With `recheck`, a searcher has found fewer valid records than there should be."""
        self._recheck |= recheck
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        if self.loaded.is_set():  # A download is not waited for.
            self._thread.join(limits.STALL_SECONDS)

    def _run(self, model_name: str) -> None:
        try:
            model = self.model = Model(model_name)
        except NoModel as problem:
            self.problem = str(problem)
            return
        finally:
            self.loaded.set()
        while not self._closing:
            more = False
            # TimeoutError is an OSError: another server is embedding. Retry the others too.
            with suppress(JournalError, OSError, *CACHE_FAULTS):
                more = self._turn(model)
            if not more:
                self._wake.wait(_IDLE_SECONDS if self._vectors is None else None)
                self._wake.clear()
                if self._recheck:
                    self._vectors, self._recheck = None, False

    def _turn(self, model: Model) -> bool:
        """Returns whether items are left."""
        with closing(Cache(self._store, create_key=False)) as cache:
            state = cache.open()
            if state is None or cache.folder is None:
                return False
            path = vectors.path_for(cache.folder, state, model)
            with file_lock(cache.folder / "vectors.lock").acquire(timeout=0):
                if self._vectors is None or self._vectors.path != path or not path.exists():
                    self._vectors = Vectors(path, model.width)
                done = self._vectors
                done.catch_up(state)
                clauses = "WHERE n > ? ORDER BY n LIMIT ?"
                waiting = list(items.select(state, clauses, done.count, _ITEMS_A_TURN))
                for item in waiting:
                    if not self._closing:
                        done.append(state, model.embed(catalog.searchable(state, item)))
                return bool(waiting)
