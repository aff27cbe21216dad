"""Thinking in steps, and arguing against the result."""

from typing import Annotated, Any

from msgspec import field

from journal.facts.think import ConcernRaised, ThoughtRecorded
from server.arguments.shapes import Count, Text, about
from server.pipeline import ticketing
from server.pipeline.call import Call, Decision, Tool, View
from server.pipeline.ticketing import Attached


class Think(Attached, kw_only=True, frozen=True):
    thought: Text
    number: Count = field(name="thoughtNumber")
    total: Annotated[Count, about("Your current estimate")] = field(name="totalThoughts")
    more: bool = field(name="nextThoughtNeeded")


class Verify(Attached, kw_only=True, frozen=True):
    concern: Text


def _think(call: Call, args: Think) -> Decision:
    thought = ThoughtRecorded(call.new_id("thought"), args.number, not args.more)
    return Decision([thought]) + ticketing.thinking(call, args.thought)


def _thought(call: Call, args: Think, decision: Decision) -> View:
    text = f"[Thinking {args.number}/{max(args.number, args.total)}]\n\n{args.thought}"
    if not args.more:
        text += "\n\n---\nBefore you act on this, call verify with the strongest case against it."
    return View(text)


def _verify(call: Call, args: Verify) -> Decision:
    concern = ConcernRaised(call.new_id("concern"))
    return Decision([concern]) + ticketing.thinking(call, args.concern)


INSTRUCTIONS = "Use think for each step of a hard problem, and verify to attack your conclusion."
TOOLS: list[Tool[Any]] = [
    Tool(
        "think",
        Think,
        _think,
        _thought,
        description="Work one step of a problem before you act: when a result surprises you, a "
        "choice is hard to undo, or a task has several parts. First split the problem "
        "into questions small enough to settle, then take one per call. In each, ask "
        "yourself: What do I know, and what am I only assuming? What else would "
        "explain this? What would I expect to see if I were wrong? Change course when "
        "the answers say so. Set nextThoughtNeeded to false on reaching a conclusion, "
        "then call verify.",
        notes_apart=True,
    ),
    Tool(
        "verify",
        Verify,
        _verify,
        lambda call, args, decision: View(args.concern),
        description="Attack your own conclusion before you rely on it. Write the strongest case "
        "against it, as its most capable critic would: the assumption most likely to "
        "be false, the evidence you passed over, the input that breaks it, the rival "
        "that fits the facts as well. An objection you can wave away is not the "
        "strongest. Say what check would settle it, and run that check. If the "
        "objection stands, go back to think.",
        notes_apart=True,
    ),
]
