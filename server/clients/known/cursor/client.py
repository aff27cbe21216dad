"""Where Cursor keeps its settings, and which instruction files it loads."""

from pathlib import Path

from server.clients.client import Client
from server.clients.known.cursor import NAME, TITLE


def home() -> Path:
    return Path.home() / ".cursor"


class Cursor(Client):
    name, title = NAME, TITLE
    mcp_name = "cursor-vscode"
    shell_variables = ("CURSOR_AGENT",)
    project_config = ".cursor/mcp.json"
    server_type = "stdio"
    project_hooks = ".cursor/hooks.json"
    instruction_files = r"/agents\.md$|\.mdc$|/\.cursor(?:rules(?:/|$)|/rules/)"
    rule_folders = (".cursor/rules",)
    follows_imports = True

    def config_places(self) -> list[Path]:
        return [home() / "mcp.json"]

    def user_hooks(self) -> Path:
        return home() / "hooks.json"

    def loaded_at_start(self, root: Path) -> list[str]:
        return ["AGENTS.md"]


CLIENT = Cursor()
