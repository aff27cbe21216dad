"""Writes the two reference pages from the code. Run it with `make docs`."""

import inspect
from pathlib import Path
from typing import Any

import typer

from cli.main import app
from server.arguments.shapes import Shape, shape_of
from server.tools.prompts import PROMPTS
from server.tools.toolsets import TOOL_SETS

_NOTICE = "Generated from the code by `make docs`."


def _type(shape: Shape) -> str:
    if shape.choices:
        return " or ".join(f"`{choice}`" for choice in shape.choices)
    if shape.item:
        return f"list of {_type(shape.item)}"
    if shape.type in ("integer", "number") and shape.low is not None:
        return (
            f"{shape.type}, {shape.low} {'or more' if shape.high is None else f'to {shape.high}'}"
        )
    return shape.type


def _rows(shape: Shape, prefix: str = "") -> list[str]:
    rows = []
    for name, each in sorted(shape.fields.items(), key=lambda field: not field[1].required):
        needed = "yes" if each.required else ""
        rows.append(f"| `{prefix}{name}` | {_type(each)} | {needed} | {each.description or ''} |")
        if each.item:
            rows += _rows(each.item, f"{name}[].")
    return rows


def tools_page() -> str:
    lines = ["# Tool reference", "", f"{_NOTICE} [The rules](rules.md) say how the tools behave."]
    for name, tools in TOOL_SETS.items():
        lines += ["", f"## {name}"]
        for tool in tools.tools:
            reads = "" if tool.writes else " Offered with `--read-only`."
            lines += ["", f"### `{tool.name}`", "", tool.description + reads, ""]
            lines += ["| Argument | Type | Required | Note |", "|---|---|---|---|"]
            lines += _rows(shape_of(tool.arguments))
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


def commands_page() -> str:
    lines = [
        "# Command reference",
        "",
        f"{_NOTICE} Exit status: 0 fine, 1 a finding or a refusal, 2 wrong usage.",
        "A unique prefix of an id is enough. Commands that only read append nothing, create no",
        "store, and work on a read-only copy of `log/` alone.",
    ]
    for name, command in commands(typer.main.get_command(app)).items():
        about, _, examples = inspect.cleandoc(command.help).partition("\b")
        lines += ["", f"## `{name}`", "", about.strip(), "", "```sh"]
        lines += [line.strip() for line in examples.strip().splitlines()[1:]]
        lines += ["```", "", "| Argument | Meaning |", "|---|---|"]
        for each in command.params:
            flags = [flag for flag in each.opts if flag.startswith("-")]
            usage = " ".join(filter(None, [", ".join(flags), each.metavar]))
            if not each.hidden:
                cells = (f"`{usage or each.name.upper()}`", each.help or "")
                lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


PAGES = {"tools.md": tools_page, "commands.md": commands_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_bytes(page().encode())
