"""The fact vocabulary: one module for each reasoning system, and two that all share."""

from typing import Union

import msgspec

from journal.facts import (
    agent_sessions,
    cycle,
    evidence,
    graph,
    items,
    learnings,
    log,
    past_sessions,
    plans,
    projects,
    rules,
    sync,
    theories,
    think,
)
from journal.facts.base import Fact

__all__ = [
    "KNOWN",
    "Fact",
    "agent_sessions",
    "cycle",
    "decode_fact",
    "evidence",
    "graph",
    "items",
    "learnings",
    "log",
    "past_sessions",
    "plans",
    "projects",
    "rules",
    "sync",
    "theories",
    "think",
]

KNOWN = tuple(Fact.__subclasses__())
_decoder: msgspec.json.Decoder[Fact] = msgspec.json.Decoder(Union[KNOWN])  # noqa: UP007 - built from a tuple


def decode_fact(raw: msgspec.Raw) -> Fact | None:
    """The fact, or None for one that this release does not know."""
    try:
        return _decoder.decode(raw)
    except (ValueError, RecursionError):
        return None
