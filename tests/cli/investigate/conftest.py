from collections import namedtuple

import pytest

from tests.support.calls import PLAN
from tests.support.hostile import HOSTILE

Spread = namedtuple("Spread", "wrong heir failed")


@pytest.fixture
def spread(agent):
    """A wrong lesson, a ticket that was shown it, and a failure that was shown only the second."""
    wrong = agent.learn("Raise the timeout", "Checkout stalls")
    heir = agent.start("Payments timeout")
    base = agent.reason("As at checkout", confidence=0.7)["nodeId"]
    doubt = agent.reason("Or a leak", confidence=0.3)["nodeId"]
    agent.reason("No leak", builds_on=[base], challenges=[doubt], confidence=0.9)
    agent.reflect(heir, "Workers should wait longer")
    failed = agent.learn("Invoicing hung", "Tune the workers", outcome="failure")
    return Spread(wrong, heir, failed)


@pytest.fixture
def hostile(agent):
    """A ticket with HOSTILE wherever an agent can put text."""
    agent.client.name = HOSTILE
    place = {"workspace_path": f"/srv/{HOSTILE}"}
    earlier = agent.learn(HOSTILE, HOSTILE, outcome="failure", **place)
    ticket = agent.start(HOSTILE, **place)
    node = agent.reason(HOSTILE, hypothesis=HOSTILE, evidence=[HOSTILE])["nodeId"]
    agent.reason(HOSTILE, challenges=[node])
    agent.document("notes", {HOSTILE: HOSTILE}, description=HOSTILE)
    agent.ok(f"{PLAN}start", problem=HOSTILE, steps=[HOSTILE])
    agent.call(HOSTILE, **{HOSTILE: 1})
    agent.reflect(ticket, f"{HOSTILE}!", **place)
    agent.revert(earlier, reason=HOSTILE, **place)
    return ticket
