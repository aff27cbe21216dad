"""Calling a rule directly: given these facts, when this command, then those facts."""

from dataclasses import replace
from datetime import UTC, datetime
from uuid import UUID

import msgspec

from journal.line import Draft, encode_body, frame, timestamp
from projections import replay
from projections.cache import database
from projections.state import State
from server.callers.workspace import as_text
from server.pipeline import steps
from server.pipeline.call import Call, Client
from server.tools.toolsets import TOOLS
from tests.support.calls import WORKSPACE

NOW = datetime(2030, 1, 1, tzinfo=UTC)
NEW = UUID(int=0xABCD << 112)
PLACE = as_text(WORKSPACE)


class Given:
    """A state with no log and no file behind it."""

    def __init__(self):
        self.state = State(database.private(), None)

    def event(self, *facts, ticket=None, **args):
        draft = Draft("actor", "test", "ok", encode_body({"args": args}), facts, ticket)
        (event,) = frame([draft], self.state.tip(), timestamp(NOW))
        self.state.staged[event.head.seq] = event
        replay.apply(self.state, [event])

    def when(self, tool, observed=None, *, under=None, policy="enforce", **given):
        """Returns the decision, having checked that deciding changed nothing."""
        tool = TOOLS[tool] if isinstance(tool, str) else tool
        args = msgspec.convert({"workspace_path": WORKSPACE} | given, tool.arguments)
        call = Call(self.state, Client(), NOW, lambda: NEW, policy, PLACE, observed, under)
        call = replace(call, role=tool.role)
        before = self.state.db.total_changes
        decision = steps.permitted(call, tool.decide(call, args))
        assert self.state.db.total_changes == before
        return decision

    def close(self):
        self.state.close()
