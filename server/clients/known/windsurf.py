"""Windsurf, which is now called Devin Desktop."""

from pathlib import Path

from server.clients.client import Client, config_home


class Windsurf(Client):
    name, title = "windsurf", "Windsurf"
    instruction_files = r"/\.windsurf(?:rules(?:/|$)|/rules/)"

    def config_places(self) -> list[Path]:
        folders = (Path.home() / ".codeium/windsurf", config_home() / "devin")
        return [folder / "mcp_config.json" for folder in folders]


CLIENT = Windsurf()
