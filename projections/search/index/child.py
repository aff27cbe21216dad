"""Starting a process that writes parts of the index, and ends with its parent.

Whoosh is pure Python: in a thread it would hold the interpreter's lock, and calls would wait.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from journal.store import Store
from projections.search.index.layout import Span


class Child:
    def __init__(self, store: Store, spans: Sequence[Span] = ()) -> None:
        """It writes these spans for the holder of the index's lock. Without any, it commits."""
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):  # Searches go on answering from the tail.
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-m", "projections.search.index.indexer"]
                + [span.name for span in spans],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
            )
            if self._process.stdin:
                # Not an argument, where any user could read a database's password.
                self._process.stdin.write(os.fsencode(store.location).hex().encode() + b"\n")

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def close(self) -> None:
        if self._process is not None:
            with self._process:
                self._process.kill()
