"""Where VS Code keeps its settings, and which instruction files it loads."""

from pathlib import Path

from server.clients.client import SERVER_NAME, Client, application_data
from server.clients.known.vscode import NAME, TITLE


def home() -> Path:
    return application_data() / "Code/User"


class VSCode(Client):
    name, title = NAME, TITLE
    mcp_name = "Visual Studio Code"
    project_config = ".vscode/mcp.json"
    servers_key = "servers"
    server_type = "stdio"
    project_hooks = f".github/hooks/{SERVER_NAME}.json"
    instruction_files = r"/agents\.md$|/copilot-instructions\.md$|\.instructions\.md$"
    rule_folders = (".github/instructions",)

    def config_places(self) -> list[Path]:
        return [home() / "mcp.json"]

    def user_hooks(self) -> Path:
        return Path.home() / ".copilot/hooks" / f"{SERVER_NAME}.json"

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        """An AGENTS.md in a subfolder needs a setting."""
        is_nested = path.name == "AGENTS.md" and path.parent != root
        return super().loads(path, root, cwd) and not is_nested

    def loaded_at_start(self, root: Path) -> list[str]:
        return ["AGENTS.md"]


CLIENT = VSCode()
