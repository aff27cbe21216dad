"""Writes the two reference pages from the code. Run it with `make docs`."""

import inspect
from collections import Counter
from pathlib import Path
from typing import Any

import typer

from cli.main import app
from server.arguments.shapes import Shape, shape_of
from server.tools.prompts import PROMPTS
from server.tools.toolsets import TOOL_SETS

_NOTICE = "Generated from the code by `make docs`."
_WHICH_TICKET = "Needed if several are open"
_SHARED = (
    *("--store STORE", "--json", "--workspace PATH", "--at SEQ|TIME", "--since TIME"),
    *("--until TIME", "--ticket ID", "--limit, -n", "--reason TEXT", "--no-secret-screening"),
    *("--both", "--all-projects", "--outcome success|failure|abandoned"),
)


def _type(shape: Shape) -> str:
    if shape.choices:
        return " or ".join(f"`{choice}`" for choice in shape.choices)
    if shape.item:
        return f"{_type(shape.item)}s"
    if shape.type in ("integer", "number") and shape.low is not None:
        highest = "" if shape.high is None else f" to {shape.high}"
        return f"{shape.type} from {shape.low}{highest}"
    return shape.type


def _arguments(shape: Shape, prefix: str = "") -> list[str]:
    lines = []
    for name, each in sorted(shape.fields.items(), key=lambda field: not field[1].required):
        if name == "reasoning_ticket_id" and each.description == _WHICH_TICKET:
            continue
        called = f"**`{prefix}{name}`**" if each.required else f"`{prefix}{name}`"
        kind = "" if _type(each) == "string" else f" ({_type(each)})"
        about = f": {each.description}" if each.description and name != "workspace_path" else ""
        lines.append(f"- {called}{kind}{about}")
        if each.item:
            lines += _arguments(each.item, f"{name}[].")
    return lines


def tools_page() -> str:
    tools = [tool for each in TOOL_SETS.values() for tool in each.tools]
    without = (
        f"`{e.name}`" for e in tools if "reasoning_ticket_id" not in shape_of(e.arguments).fields
    )
    lines = [
        "# Tools",
        "",
        f"{_NOTICE} [The rules](tool-rules.md) say how the tools behave.",
        "Required arguments are bold, and an argument with no type is a string. A tool marked",
        "*reads* is offered with `--read-only`. `workspace_path` is the project's absolute path.",
        "",
        "`reasoning_ticket_id` is needed if several tickets are open. Every tool takes it, except",
        f"{', '.join(without)}.",
    ]
    for name, each in TOOL_SETS.items():
        lines += ["", f"## {name}"]
        for tool in each.tools:
            reads = "" if tool.writes else " *Reads.*"
            lines += ["", f"### `{tool.name}`", "", tool.description + reads]
            if arguments := _arguments(shape_of(tool.arguments)):
                lines += ["", *arguments]
    lines += ["", "## Prompts", "", *(f"- `{p.name}`: {p.description}" for p in PROMPTS)]
    return "\n".join(lines) + "\n"


def commands(group: Any, path: str = "journal") -> dict[str, Any]:
    found = {}
    for name, command in group.commands.items():
        nested = hasattr(command, "commands")
        if (not nested or command.invoke_without_command) and not command.hidden:
            found[f"{path} {name}"] = command
        if nested:
            found |= commands(command, f"{path} {name}")
    return found


def _options(command: Any) -> list[tuple[str, str]]:
    """How each is written, and its help."""
    found = []
    for each in command.params:
        flags = ", ".join(flag for flag in each.opts if flag.startswith("-"))
        usage = " ".join(filter(None, [flags, each.metavar])) or each.name.upper()
        if not each.hidden:
            found.append((usage, each.help or ""))
    return found


def commands_page() -> str:
    found = commands(typer.main.get_command(app))
    counts = Counter(option for each in found.values() for option in _options(each))
    shared = {usage: about for (usage, about), _ in reversed(counts.most_common())}
    shared = {usage: shared[usage] for usage in _SHARED}
    no_json = (f"`{name[8:]}`" for name, e in found.items() if "--json" not in dict(_options(e)))
    lines = [
        "# Commands",
        "",
        f"{_NOTICE} Exit status: 0 fine, 1 a finding or a refusal, 2 wrong usage.",
        "A unique prefix of an id is enough. Commands that only read append nothing, create no",
        "store, and work on a read-only copy of `log/` alone. `--help` gives examples.",
        "",
        "## Shared options",
        "",
        f"Every command takes `--store`, and all but {', '.join(no_json)} take `--json`.",
        "A command that takes one of the others names it after “Also”.",
        "",
        *(f"- `{usage}`: {about}" for usage, about in shared.items()),
    ]
    for name, command in found.items():
        about = inspect.cleandoc(command.help).partition("\b")[0].strip()
        lines += ["", f"## `{name}`", "", about]
        if listed := _listed_options(command, shared):
            lines += ["", *listed]
    return "\n".join(lines) + "\n"


def _listed_options(command: Any, shared: dict[str, str]) -> list[str]:
    """A bullet for each option of its own, and one that names the shared ones."""
    bullets, also = [], []
    for usage, about in _options(command):
        if shared.get(usage) != about:
            bullets.append(f"- `{usage}`: {about}")
        elif usage not in ("--store STORE", "--json"):
            also.append(f"`{usage.split()[0].rstrip(',')}`")
    if also:
        bullets.append(f"- Also {', '.join(also)}.")
    return bullets


PAGES = {"reference/tools.md": tools_page, "reference/commands.md": commands_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (Path(__file__).parent / file).write_bytes(page().encode())
