"""Where Gemini CLI keeps its settings, which folders it trusts, and which files it loads."""

import os
from pathlib import Path

from server.clients.client import Client, Obstacle, existing, path_from, with_imported_agents_md
from server.clients.known.gemini import NAME, TITLE
from server.clients.loose_json import Json


def home() -> Path:
    return path_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"


class Gemini(Client):
    name, title = NAME, TITLE
    mcp_name = "gemini-cli-mcp-client"
    shell_variables = ("GEMINI_CLI",)
    shell_name = "gemini-cli"
    project_config = project_hooks = ".gemini/settings.json"
    instruction_files = r"/gemini(?:\.local)?\.md$"
    follows_imports = True
    file_for_instructions = "GEMINI.md"

    def config_places(self) -> list[Path]:
        return [home() / "settings.json"]

    def user_hooks(self) -> Path:
        return home() / "settings.json"

    def entry(self, words: list[str], present: Json) -> Json:
        """It strips this variable, which background sync needs, unless the entry names it."""
        entry = super().entry(words, present)
        variables = present.get("env", {})
        if isinstance(variables, dict):
            entry["env"] = {"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"} | variables
        return entry

    def obstacle(self, folder: Path) -> Obstacle | None:
        if trusts(folder):
            return None
        return Obstacle(
            f"Gemini CLI does not trust {folder}, so it will not start the server there",
            "Start Gemini CLI there and trust the folder when it asks, or with /permissions.",
        )

    def users_instructions(self) -> list[Path]:
        return [home() / "GEMINI.md"]

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        return path.name == "GEMINI.md"

    def loaded_at_start(self, root: Path) -> list[str]:
        return with_imported_agents_md(root, existing(root, "GEMINI.md"))


def trusts(folder: Path) -> bool:
    """In a folder that it does not trust, it starts no server and ignores the settings there."""
    from server.clients.setup.config import Config  # Slow to load, and seldom needed.
    from server.clients.setup.edited_file import Unsafe

    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced in ("true", "false"):
        return forced == "true"
    listed = path_from("GEMINI_CLI_TRUSTED_FOLDERS_PATH", home() / "trustedFolders.json")
    try:
        if Config(home() / "settings.json").get("security", "folderTrust", "enabled") is False:
            return True
        rules = Config(listed).get()
    except Unsafe:
        return False
    # The longest path that covers the folder decides.
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if "\0" not in covered and folder.resolve().is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


CLIENT = Gemini()
