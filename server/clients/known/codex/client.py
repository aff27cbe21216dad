"""Where Codex keeps its settings, and which instruction files it loads."""

from pathlib import Path

from server.clients.client import Client, existing, path_from
from server.clients.known.codex import NAME, TITLE
from server.clients.loose_json import Json

_NEEDED_VARIABLES = (
    *("REASONING_PROJECT", "REASONING_USER", "XDG_STATE_HOME"),
    # What git needs to reach a remote and to log in, for background sync.
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "GIT_SSL_CAINFO"),
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY"),
    *("PGPASSFILE", "PGSERVICEFILE"),
)


def home() -> Path:
    return path_from("CODEX_HOME", Path.home() / ".codex")


class Codex(Client):
    name, title = NAME, TITLE
    mcp_name = "codex-mcp-client"
    shell_variables = ("CODEX_THREAD_ID", "CODEX_SANDBOX")
    daemon_flag = "--managed-daemon"
    project_config = ".codex/config.toml"
    servers_key = "mcp_servers"
    project_hooks = ".codex/hooks.json"
    after_adding_hooks = "Codex runs a new hook only once you trust it: open /hooks in Codex."
    instruction_files = r"/agents(?:\.local|\.override)?\.md$"
    bytes_loaded = 32 * 1024

    def config_places(self) -> list[Path]:
        return [home() / "config.toml"]

    def user_hooks(self) -> Path:
        return home() / "hooks.json"

    def hook_files(self, project: Path | None) -> list[Path]:
        return [*super().hook_files(project), *self.config_files(project)]

    def entry(self, words: list[str], present: Json) -> Json:
        """Codex strips a variable from a server's environment unless the entry names it."""
        entry = super().entry(words, present)
        named = present.get("env_vars", [])
        if isinstance(named, list):
            entry["env_vars"] = named + [name for name in _NEEDED_VARIABLES if name not in named]
        return entry

    def users_instructions(self) -> list[Path]:
        return [home() / (existing(home(), "AGENTS.override.md") or ["AGENTS.md"])[0]]

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        """One file from each folder on the way to where the session starts, and none later."""
        return cwd.is_relative_to(path.parent) and path.name in self.loaded_at_start(path.parent)

    def loaded_at_start(self, root: Path) -> list[str]:
        return existing(root, "AGENTS.override.md") or ["AGENTS.md"]


CLIENT = Codex()
