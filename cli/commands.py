"""Every command, in the groups that help lists. A command's module loads only when it is run."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup

# For each command: its function or its group of subcommands, under `cli`, and its summary.
GROUPS = {
    "Get started": {
        "setup": (
            "get_started.setup.command:setup",
            "Add the server and its hooks to your clients.",
        ),
        "learn": (
            "get_started.learn.command:learn",
            "Fill the memory from your own conversations.",
        ),
        "doctor": (
            "get_started.doctor.command:doctor",
            "Check the store, the clients and the server.",
        ),
        "import": (
            "get_started.importing.command:import_",
            "Bring in past sessions, notes or an old server's data.",
        ),
        "demo": (
            "get_started.demo.command:demo",
            "Watch a real client and server, in a temporary store.",
        ),
    },
    "Memory": {
        "rules": ("memory.rules.command:app", "List what every session is told; move rules."),
        "learnings": (
            "memory.learnings.command:app",
            "List, add, correct, pin and forget learnings.",
        ),
        "search": ("memory.search:search", "Search every kind of item, best first."),
        "show": ("memory.show:show", "Show one item or event whole."),
        "stats": ("memory.stats:stats", "Count what the memory wrote, showed and cost."),
        "projects": ("memory.projects:app", "List and link projects."),
        "theories": ("memory.theories:app", "Ingest theories, and decide what agents propose."),
    },
    "Investigate": {
        "why": ("investigate.trace:why", "Tell what a ticket or session was shown and did."),
        "blame": ("investigate.code.command:blame", "Name who wrote a line, and what they knew."),
        "impact": ("investigate.trace:impact", "List who was shown an item, and what followed."),
        "audit": (
            "investigate.audit:audit",
            "Verify the log, and list findings or open a page.",
        ),
        "tickets": ("investigate.tickets:tickets", "List tickets, newest first."),
        "sessions": ("investigate.sessions:sessions", "List agent sessions, newest first."),
        "log": ("investigate.history:log", "List events, oldest first."),
        "diff": ("investigate.trace:diff", "List what changed between two points of the log."),
        "export": (
            "investigate.export:export",
            "Write events as JSON Lines, CSV, Markdown or Mermaid.",
        ),
    },
    "Undo": {
        "revert": ("undo.revert:revert", "Withdraw a ticket's work, or one learning."),
        "restore": ("undo.revert:restore", "Undo a revert."),
        "redact": ("undo.redact:redact", "Mask a leaked secret in every event."),
    },
    "Share": {
        "sync": ("share.sync.command:app", "Share learnings through git or a folder."),
        "tokens": ("share.tokens:app", "Make, list and revoke the tokens for HTTP."),
        "copy": ("share.copy:copy", "Copy the log to another store, such as PostgreSQL."),
    },
    "Maintain": {
        "verify": ("maintain.integrity:verify", "Check the log's hashes and their chain."),
        "checkpoint": ("maintain.integrity:checkpoint", "Print a checkpoint to keep elsewhere."),
        "replay": ("maintain.integrity:replay_command", "Rebuild the cache from the log."),
        "repair": ("maintain.repair:repair", "Show the damage in a log, and salvage the rest."),
        "backup": ("maintain.backup:backup", "Copy what is new in the log to a folder."),
    },
    "Run by clients": {
        "serve": ("run_by_clients.serve:serve", "Run the MCP server."),
        "hook": ("run_by_clients.hook_help:hook", "Answer a client's hook."),
    },
}
_PLACES = {name: place for group in GROUPS.values() for name, (place, _) in group.items()}


@cache
def _load(name: str) -> Any:
    """Import a command's module, and return the command as Typer runs it."""
    function_or_group = resolve_name(f"cli.{_PLACES[name]}")
    parent = typer.Typer(rich_markup_mode=None, add_completion=False)
    if isinstance(function_or_group, typer.Typer):
        parent.add_typer(function_or_group, name=name, cls=_Subcommands)
    else:
        parent.command(name)(function_or_group)
    return typer.main.get_group(parent).commands[name]


class _LoadedOnUse(Mapping[str, Any]):
    """The commands by name. Listing them imports nothing."""

    def __getitem__(self, name: str) -> Any:
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_PLACES)

    def __len__(self) -> int:
        return len(_PLACES)


class Commands(TyperGroup):
    """The top of the command line, whose help lists the commands in their groups."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _LoadedOnUse()  # type: ignore[assignment]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _PLACES))
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), summary) for name, (_, summary) in group.items()]
                )


class _Subcommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List each subcommand with its whole summary, which Typer would cut off."""
        rows = [(name, command.get_short_help_str(1000)) for name, command in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)
