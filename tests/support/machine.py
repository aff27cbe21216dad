"""One of several machines that sync: a home, a store and a checkout of its own, in this process."""

import os
from contextlib import contextmanager
from unittest.mock import patch

from journal.store import find_store
from projections.learnings.visible import ignoring_privacy
from server.learnings import changes as learnings
from server.sync import command, installation
from tests.support.agent import Agent
from tests.support.calls import WORKSPACE
from tests.support.inline import run_inline


class Machine(Agent):
    def __init__(self, folder, workspace=WORKSPACE, **settings):
        self.name, self.workspace = folder.name, str(workspace)
        self.folder, self.home, self.store = folder, folder / "home", folder / "store"
        self.home.mkdir(parents=True, exist_ok=True)
        with self.at_home():
            super().__init__(self.store, **settings)

    @contextmanager
    def at_home(self):
        homes = ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
        with patch.dict(os.environ, dict.fromkeys(homes, str(self.home))):
            yield

    def send(self, tool, arguments):
        if arguments.get("workspace_path") == WORKSPACE:
            arguments = arguments | {"workspace_path": self.workspace}
        with self.at_home():
            return super().send(tool, arguments)

    def person(self, verb, **arguments):
        """`journal learnings VERB`, without the cost of the command line."""
        with self.at_home():
            return self.command(getattr(learnings, verb.upper()), **arguments)

    def run(self, *arguments, **more):
        with self.at_home():
            return run_inline(*arguments, store=self.store, **more)

    @property
    def key(self):
        with self.at_home():
            return installation.pair()[0]

    def share(self, target, *flags):
        return self.run("sync", "add", target, "--workspace", self.workspace, *flags)

    def trust(self, *others):
        for other in others:
            key = other.key
            with self.at_home():
                installation.add_trust(other.name, key)

    def sync(self, *, fails=False):
        """The first target's report."""
        with self.at_home():
            reports = command.sync(find_store(self.store))
        assert any(each.problems for each in reports) == fails, reports
        return reports[0]

    def redact(self, secret):
        with patch("cli.undo.redact._read_secret", return_value=secret):
            return self.run("redact", "--yes")

    def listed(self, *flags):
        """By id."""
        rows = self.run("learnings", "--workspace", self.workspace, "--json", *flags).json
        return {row["learning_id"]: row for row in rows}

    def ids(self, select):
        with self.at_home():
            return self.pipeline.ask(
                lambda state: {each.id for each in select(ignoring_privacy(state, None))}
            )

    def texts(self):
        return sorted(row["learning"] for row in self.listed().values())

    def log(self):
        return b"".join(path.read_bytes() for path in sorted((self.store / "log").glob("*.jsonl")))

    def feed_in(self, folder):
        """The file of its feed."""
        (path,) = (
            each for each in folder.glob("*.jsonl") if self.key.encode() in each.read_bytes()
        )
        return path
