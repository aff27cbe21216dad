"""The one thread that runs a server's calls."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from projections.search.background import warm_up
from server.pipeline.call import Client
from server.pipeline.pipeline import Pipeline
from server.pipeline.replies import Reply
from server.tools.toolsets import Menu

_WARM_AFTER_SECONDS = 0.2
"""The client's handshake goes first."""


@dataclass(frozen=True)
class Sender:
    """Who sent a request. The newer protocol has no connections, so the transport must say."""

    client: Client
    menu: Menu
    arguments: Any
    """A tool call's, as the guard took them out."""


class Worker:
    """One thread runs every call, so calls run in the order they came and the loop stays free."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._thread = ThreadPoolExecutor(1, "journal")
        self._closing = threading.Event()
        self._warming = threading.Thread(target=self._warm, daemon=True)
        self._warming.start()

    def _warm(self) -> None:
        """One step at a time, so a call waits for no more than that."""
        waiting = warm_up(self._pipeline.index)
        self._closing.wait(_WARM_AFTER_SECONDS)
        # StopIteration ends it. Whatever else went wrong, the first search will meet and report.
        with suppress(Exception):
            while not self._closing.is_set():
                self._thread.submit(next, waiting).result()

    async def call(self, sender: Sender, name: str) -> Reply:
        # A cancelled call is still a call: it runs to its end and gets its event.
        return await asyncio.shield(
            asyncio.wrap_future(self._thread.submit(self._run, sender, name))
        )

    def _run(self, sender: Sender, name: str) -> Reply:
        screening = self._pipeline.screening()
        request = sender.menu.request(sender.client, name, sender.arguments, screening)
        return self._pipeline.run(sender.client, request)

    async def health_problem(self) -> str | None:
        return await asyncio.wrap_future(self._thread.submit(self._pipeline.health_problem))

    def close(self) -> None:
        self._closing.set()
        self._warming.join()
        self._thread.submit(self._pipeline.close)
        self._thread.shutdown()
