"""Where Claude Code keeps its settings, and which instruction files it loads."""

from pathlib import Path

from server.clients.client import SERVER_NAME, Client, existing, path_from, with_imported_agents_md
from server.clients.known.claude_code import NAME, TITLE, memory
from server.clients.loose_json import Json, mapping

# What a transcript can show of a provider. It never has a custom one's address.
ANTHROPIC, BEDROCK, VERTEX, CUSTOM = "Anthropic", "Amazon Bedrock", "Google Vertex AI", "custom"
CLAUDE = "a Claude model"
"""An answer like Anthropic's, which may have come through a gateway."""
_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_HOME_VARIABLE = "CLAUDE_CONFIG_DIR"


def home() -> Path:
    return path_from(_HOME_VARIABLE, Path.home() / ".claude")


class ClaudeCode(Client):
    name, title = NAME, TITLE
    mcp_name = "claude-code"
    shell_variables = ("CLAUDE_CODE_CHILD_SESSION",)
    shared_shell_variable = "CLAUDECODE"  # Its extensions set it in an editor's terminal.
    project_config = ".mcp.json"
    server_type = "stdio"
    takes_comments = False
    # The settings that are not committed, since our commands name this machine's paths.
    project_hooks = ".claude/settings.local.json"
    instruction_files = r"/claude(?:\.local)?\.md$|/\.claude/rules/"
    rule_folders = (".claude/rules",)
    follows_imports = True
    file_for_instructions = "CLAUDE.md, or else its AGENTS.md"

    def config_places(self) -> list[Path]:
        return [path_from(_HOME_VARIABLE, Path.home()) / ".claude.json"]

    def user_hooks(self) -> Path:
        return home() / "settings.json"

    def is_installed(self) -> bool:
        """Its file of servers lies in the user's home folder, which proves nothing."""
        return self.config_places()[0].exists() or home().is_dir()

    def overriding_entry(self, config: Json, project: Path) -> tuple[object, str] | None:
        """`claude mcp add` writes it, unless it is told another scope."""
        local = mapping(mapping(config.get("projects")).get(project.as_posix()))
        entry = mapping(local.get(self.servers_key)).get(SERVER_NAME)
        return None if entry is None else (entry, f"claude mcp remove --scope local {SERVER_NAME}")

    def users_instructions(self) -> list[Path]:
        return [home() / "CLAUDE.md", *(home() / "rules").glob("*.md")]

    def memory_folder(self, main_checkout: Path) -> Path | None:
        return home() / "projects" / memory.project_name(main_checkout) / "memory"

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        if path.name == "AGENTS.md":
            return not (existing(root, *_OWN_FILES) or existing(path.parent, *_OWN_FILES))
        return super().loads(path, root, cwd)

    def loaded_at_start(self, root: Path) -> list[str]:
        own = existing(root, *_OWN_FILES)
        return with_imported_agents_md(root, own) if own else ["AGENTS.md"]


CLIENT = ClaudeCode()
