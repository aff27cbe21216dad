"""The one thread that runs a server's calls."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from server.call import Client
from server.pipeline import Pipeline
from server.replies import Reply
from server.tools.toolsets import Menu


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

    async def call(self, sender: Sender, name: str) -> Reply:
        # A cancelled call is still a call: it runs to its end and gets its event.
        return await asyncio.shield(
            asyncio.wrap_future(self._thread.submit(self._run, sender, name))
        )

    def _run(self, sender: Sender, name: str) -> Reply:
        screen = self._pipeline.settings.screen_secrets
        request = sender.menu.request(sender.client, name, sender.arguments, screen=screen)
        return self._pipeline.run(sender.client, request)

    async def health_problem(self) -> str | None:
        return await asyncio.wrap_future(self._thread.submit(self._pipeline.health_problem))

    def close(self) -> None:
        self._thread.submit(self._pipeline.close)
        self._thread.shutdown()
