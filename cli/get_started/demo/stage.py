"""Running the demo's calls and commands, and showing what really came back."""

import json
import os
import re
import shlex
import subprocess
import textwrap
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types

from cli.common import terminal
from cli.get_started.demo.shop import Shop
from server.callers import off_switch
from server.clients import launch, shell
from server.clients.transcripts.reading import ONLY_CLIENT_VARIABLE
from server.refusal import Failure
from server.text.display import one_line

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def expect(holds: object, what: str) -> None:
    """End the demo unless this holds, so that it claims nothing that it did not see."""
    if not holds:
        raise Failure(f"The demo went wrong: expected {what}. Run `journal doctor`.")


def _gist(arguments: dict[str, Any]) -> str:
    """The longest text among a call's arguments, other than its path and its ids."""
    texts = [
        value
        for name, value in arguments.items()
        if isinstance(value, str) and name != "workspace_path" and not _UUID.fullmatch(value)
    ]
    return max(texts, key=len, default="")


@dataclass
class Agent:
    """An agent in the story: an MCP client whose calls are printed."""

    client: Client
    workspace: str
    notes: str = ""
    """The notes that came with its last reply."""

    async def call(self, tool: str, /, *, refused: bool = False, **arguments: Any) -> Any:
        """Call a tool, and return its reply: parsed if it is JSON, else its text."""
        result = await self.client.call_tool(tool, arguments)
        text, *notes = (
            block.text for block in result.content if isinstance(block, types.TextContent)
        )
        self.notes = "\n".join(notes)
        terminal.say(f"  > {tool}  {one_line(_gist(arguments), 92 - len(tool))}", colour="cyan")
        expect(result.is_error == refused, f"{tool} to {'fail' if refused else 'work'}: {text}")
        try:
            return json.loads(text)
        except ValueError:
            return text

    async def cycle(self, tool: str, /, **arguments: Any) -> Any:
        """Call a tool that takes the workspace."""
        return await self.call(tool, workspace_path=self.workspace, **arguments)

    async def open(self, task: str) -> str:
        """Open a ticket, and return its id."""
        text = await self.cycle("set_reasoning_budget", task_description=task, token_budget=500)
        return str(_UUID.findall(text)[0])

    async def reflect(self, ticket: str, outcome: str, learning: str) -> None:
        arguments = {"reasoning_ticket_id": ticket, "outcome": outcome, "learning": learning}
        await self.cycle("log_reasoning_reflection", **arguments)


@dataclass
class Stage:
    store: Path
    scratch: Path
    shop: Shop
    scenes: int = 0

    def scene(self, title: str) -> None:
        self.scenes += 1
        terminal.say(f"\n{self.scenes}. {title}", bold=True)

    def tell(self, text: str) -> None:
        terminal.say(textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    "))

    @asynccontextmanager
    async def agent(self, name: str) -> AsyncIterator[Agent]:
        """An agent with a server of its own, as real clients have."""
        program, *arguments = launch.command("serve", "--store", str(self.store))
        server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        async with Client(
            server, client_info=types.Implementation(name=name, version="1")
        ) as client:
            yield Agent(client, str(self.shop.folder))

    def command(
        self,
        *arguments: str,
        quiet: bool = False,
        elsewhere: bool = False,
        unshown: Sequence[str] = (),
        stdin: str = "",
    ) -> str:
        """Run `journal` on the demo's store, print what it says unless `quiet`, and return that.

        It runs in the shop's checkout, unless `elsewhere`. `unshown` are arguments that are not
        printed.
        """
        done = subprocess.run(
            launch.command(*arguments, *unshown, "--store", str(self.store)),
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if quiet else subprocess.STDOUT,
            encoding="utf-8",
            cwd=self.scratch if elsewhere else self.shop.folder,
            env=self._variables(),
            timeout=120,
        )
        if not quiet:
            terminal.say(f"  $ journal {shlex.join(arguments)}", colour="cyan")
            terminal.say(textwrap.indent(done.stdout.rstrip(), "    "))
        expect(done.returncode == 0, f"`journal {arguments[0]}` to succeed: {done.stderr or ''}")
        return done.stdout

    def _variables(self) -> dict[str, str]:
        """An environment in which commands run as the owner's, and find only our transcripts."""
        left_out = {*shell.variables(), off_switch.VARIABLE, "CLAUDE_PROJECT_DIR"}
        ours = {ONLY_CLIENT_VARIABLE: "claude-code", "CLAUDE_CONFIG_DIR": str(self.scratch)}
        ours["REASONING_HOOK_SECONDS"] = "60"
        return {name: value for name, value in os.environ.items() if name not in left_out} | ours
