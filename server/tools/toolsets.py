"""The tools that a server offers, and the answer to a call for any other."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from server.arguments.screening import Screening, well_formed
from server.arguments.shapes import Arguments, schema, shape_of
from server.pipeline.call import Client, Tool, ToolSet
from server.pipeline.request import Request, admit
from server.pipeline.ticketing import UnderTicket
from server.refusal import Invalid, excerpt
from server.secrets import secrets
from server.tools import (
    cycle,
    documents,
    graph,
    libraries,
    plans,
    prompts,
    revert,
    status,
    theories,
    think,
)

TOOL_SETS = {
    "cycle": ToolSet([*cycle.TOOLS, *revert.TOOLS, *status.TOOLS], cycle.INSTRUCTIONS),
    "think": ToolSet(think.TOOLS, think.INSTRUCTIONS),
    "graph": ToolSet([*graph.TOOLS, *libraries.TOOLS, *documents.TOOLS], graph.INSTRUCTIONS),
    "plans": ToolSet(plans.TOOLS, plans.INSTRUCTIONS),
    "theories": ToolSet(theories.TOOLS, theories.INSTRUCTIONS),
}
TOOLS = {tool.name: tool for tool_set in TOOL_SETS.values() for tool in tool_set.tools}
_UNKNOWN = Tool("?", Arguments, description="", effect="reads")


def label(text: str) -> str:
    """A name that a client gave, made fit to store and to quote."""
    return excerpt(secrets.mask(well_formed(text[:4096]))[0])


@dataclass(frozen=True)
class Menu:
    """The tools, instructions and prompts that one server offers."""

    sets: tuple[str, ...] = tuple(TOOL_SETS)
    read_only: bool = False

    @cached_property
    def tools(self) -> dict[str, Tool[Any]]:
        chosen = (tool for name in self.sets for tool in TOOL_SETS[name].tools)
        return {tool.name: tool for tool in chosen if not (self.read_only and tool.writes)}

    @property
    def instructions(self) -> str:
        taught = [TOOL_SETS[name].instructions for name in self.sets]
        return prompts.instructions(taught, read_only=self.read_only)

    @property
    def prompts(self) -> dict[str, prompts.Prompt]:
        offered = () if self.read_only else self.sets
        return {prompt.name: prompt for prompt in prompts.PROMPTS if prompt.tool_set in offered}

    def listing(self) -> list[dict[str, Any]]:
        """The answer to `tools/list`."""
        return [_listed(tool) for tool in self.tools.values()]

    def request(self, client: Client, name: str, arguments: Any, screening: Screening) -> Request:
        """A call's request. That for a tool which is not offered carries its refusal."""
        request = admit(client, TOOLS.get(name, _UNKNOWN), arguments, screening)
        if name in self.tools:
            return request
        if name in TOOLS:
            why = "this connection is read-only" if self.read_only else "--tools leaves it out"
            message = f"{name} is not offered here, because {why}. tools/list has what is."
        else:
            asked = request.body["tool"] = label(name)
            similar = get_close_matches(asked, self.tools, 1)
            fix = f"Did you mean {similar[0]}?" if similar else "tools/list has those that exist."
            message = f"There is no tool “{asked}”. {fix}"
        # What was said of the arguments' shape means nothing for a tool that is not offered.
        notes = [note for note in request.notes if note.startswith("Masked")]
        return replace(request, args=None, refusal=Invalid(message, "unknown_tool"), notes=notes)


def _listed(tool: Tool[Any]) -> dict[str, Any]:
    """A tool's entry in `tools/list`."""
    # Every call is journalled; a tool counts as read-only when it changes no answer's content.
    hints = {"readOnlyHint": not tool.writes, "openWorldHint": False}
    if tool.writes:
        hints["destructiveHint"] = tool.effect == "destructive"
        if tool.effect != "writes":
            hints["idempotentHint"] = True
    attaches = issubclass(tool.arguments, UnderTicket)
    hidden = "reasoning_ticket_id" if attaches and not tool.writes else None
    entry = {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": schema(shape_of(tool.arguments), without=hidden),
        "annotations": hints,
    }
    if tool.always_loaded:
        entry["_meta"] = {"anthropic/alwaysLoad": True}
    return entry
