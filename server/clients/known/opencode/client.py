"""Where OpenCode keeps its settings, and which instruction files it loads."""

from pathlib import Path

from server.clients.client import SERVER_NAME, Client, existing, path_from
from server.clients.known.opencode import NAME, TITLE
from server.clients.loose_json import Json, mapping

CONFIG_NAMES = ("opencode.json", "opencode.jsonc")
"""It reads both, and the second wins."""


def home() -> Path:
    """It is the same on every system."""
    return path_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def folders_up_to_the_checkout(folder: str) -> list[Path]:
    """Those in which it looks for a project's settings, from the top down."""
    folders: list[Path] = []
    for place in (Path(folder), *Path(folder).parents) if folder else ():
        folders.insert(0, place)
        if (place / ".git").exists():
            break
    return folders


class OpenCode(Client):
    name, title = NAME, TITLE
    mcp_name = "opencode"
    shell_variables = ("OPENCODE",)
    project_config = ".opencode/opencode.json"  # The one at the root is usually committed.
    servers_key = "mcp"
    project_hooks = f".opencode/plugins/{SERVER_NAME}.js"
    instruction_files = r"/agents\.md$"
    instead_of_agents_md = "CLAUDE.md"

    def config_places(self) -> list[Path]:
        """The first of its two files that exists."""
        present = [home() / name for name in existing(home(), *CONFIG_NAMES)]
        return present[:1] or [home() / CONFIG_NAMES[0]]

    def user_hooks(self) -> Path:
        return home() / "plugins" / f"{SERVER_NAME}.js"

    def entry(self, words: list[str], present: Json) -> Json:
        return {"type": "local", "command": words}

    def command_in(self, entry: object) -> list[str]:
        words = mapping(entry).get("command")
        return [str(word) for word in words] if isinstance(words, list) else []

    def environment_in(self, entry: object) -> dict[str, str]:
        variables = mapping(mapping(entry).get("environment"))
        return {name: str(value) for name, value in variables.items()}

    def users_instructions(self) -> list[Path]:
        own = home() / "AGENTS.md"
        return [own if own.exists() else Path.home() / ".claude/CLAUDE.md"]

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        stands_in = path.name == self.instead_of_agents_md and path.parent.name != ".claude"
        return path.name == "AGENTS.md" or (stands_in and not existing(path.parent, "AGENTS.md"))

    def loaded_at_start(self, root: Path) -> list[str]:
        return ["AGENTS.md"]


CLIENT = OpenCode()
