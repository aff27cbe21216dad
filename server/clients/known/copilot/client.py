"""Where Copilot CLI keeps its settings, and which instruction files it loads."""

from pathlib import Path

from server.clients.client import SERVER_NAME, Client, existing, path_from
from server.clients.known.copilot import NAME, TITLE
from server.clients.loose_json import Json

# What a transcript can show of a provider. It never has a custom one's address.
GITHUB, CUSTOM = "GitHub Copilot", "custom"


def home() -> Path:
    return path_from("COPILOT_HOME", Path.home() / ".copilot")


class Copilot(Client):
    name, title = NAME, TITLE
    mcp_name = "github-copilot-developer"
    shell_variables = ("COPILOT_CLI",)
    shell_name = "copilot-cli"
    project_config = ".github/mcp.json"
    server_type = "local"
    project_hooks = f".github/hooks/{SERVER_NAME}.json"
    instruction_files = (
        r"/(?:agents|claude|gemini|copilot-instructions)\.md$|\.instructions\.md$|/\.claude/rules/"
    )
    rule_folders = (".github/instructions", ".claude/rules")
    follows_imports = True

    def config_places(self) -> list[Path]:
        return [home() / "mcp-config.json"]

    def user_hooks(self) -> Path:
        return home() / "hooks" / f"{SERVER_NAME}.json"

    def is_installed(self) -> bool:
        """VS Code's hooks alone also make its folder."""
        return any(entry.name != "hooks" for entry in home().glob("*"))

    def entry(self, words: list[str], present: Json) -> Json:
        return super().entry(words, present) | {"tools": present.get("tools", ["*"])}

    def users_instructions(self) -> list[Path]:
        return [home() / "copilot-instructions.md"]

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        return super().loads(path, root, cwd) and path.parent.name != ".claude"

    def follows_imports_in(self, path: Path) -> bool:
        return path.name != "GEMINI.md"

    def loaded_at_start(self, root: Path) -> list[str]:
        return ["AGENTS.md", *existing(root, "CLAUDE.md", "GEMINI.md")]


CLIENT = Copilot()
