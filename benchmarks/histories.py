"""Repositories to measure in, and an agent that works in them."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from journal.store import find_store
from server.pipeline.call import Client
from server.pipeline.pipeline import Pipeline
from server.tools.toolsets import Menu

_IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


def git(folder: Path, *words: str) -> str:
    output = subprocess.check_output(["git", *_IDENTITY, "-C", str(folder), *words])
    return output.decode(errors="replace")


@contextmanager
def cloned(repository: Path) -> Iterator[tuple[Path, list[str]]]:
    """The clone, and the commits of its main line, oldest first."""
    with tempfile.TemporaryDirectory(prefix="journal-history-") as scratch:
        clone = Path(scratch).resolve() / "clone"
        git(Path(), "clone", "--quiet", "--shared", str(repository), str(clone))
        yield clone, git(clone, "rev-list", "--first-parent", "--reverse", "HEAD").split()


class Agent:
    """With the server's whole pipeline in this process."""

    def __init__(self, store: Path, folder: Path) -> None:
        self.folder = folder
        self._pipeline, self._client, self._menu = Pipeline(find_store(store)), Client(), Menu()

    def call(self, tool: str, **given: object) -> None:
        given["workspace_path"] = str(self.folder)
        request = self._menu.request(self._client, tool, given, self._pipeline.screening())
        reply = self._pipeline.run(self._client, request)
        assert not reply.failed, reply.blocks

    def open(self, task: str) -> str:
        self.call("set_reasoning_budget", task_description=task)
        return self._client.tickets[-1]

    def close_ticket(self, ticket: str, learning: str) -> None:
        ending = {"outcome": "success", "learning": learning}
        self.call("log_reasoning_reflection", reasoning_ticket_id=ticket, **ending)

    def close(self) -> None:
        self._pipeline.close()
