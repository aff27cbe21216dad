"""Where each client keeps its MCP servers, and in what shape."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NAME = "journal"
"""What the server is called in every config."""
_STRIPPED_BY_CODEX = (
    *("REASONING_PROJECT", "REASONING_USER", "XDG_STATE_HOME"),
    # What git needs to reach a remote and to log in, for background sync.
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "GIT_SSL_CAINFO"),
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY"),
    *("PGPASSFILE", "PGSERVICEFILE"),
)


def _setting(variable: str, default: Path) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable, "").strip() or default))


def _home(*parts: str) -> Path:
    return Path.home().joinpath(*parts)


def _dot_config() -> Path:
    if sys.platform == "win32":
        return _setting("APPDATA", _home("AppData", "Roaming"))
    return _setting("XDG_CONFIG_HOME", _home(".config"))


def _application_data() -> Path:
    """Where Electron applications keep theirs."""
    return _home("Library", "Application Support") if sys.platform == "darwin" else _dot_config()


def _claude_desktop() -> list[Path]:
    # Installed as a Windows package, it sees a private copy of the roaming folder.
    packages = _setting("LOCALAPPDATA", _home("AppData", "Local")) / "Packages"
    folders = [_application_data(), *sorted(packages.glob("Claude_*/LocalCache/Roaming"))]
    return [each / "Claude" / "claude_desktop_config.json" for each in folders]


def _cline() -> list[Path]:
    name = Path("settings", "cline_mcp_settings.json")
    data = _setting("CLINE_DATA_DIR", _setting("CLINE_DIR", _home(".cline")) / "data")
    before_4 = _application_data() / "Code/User/globalStorage/saoudrizwan.claude-dev" / name
    return [_setting("CLINE_MCP_SETTINGS_PATH", data / name), before_4]


def _windsurf() -> list[Path]:
    # It moved the file when it became Devin Desktop.
    folders = (_home(".codeium", "windsurf"), _dot_config() / "devin")
    return [each / "mcp_config.json" for each in folders]


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    places: Callable[[], list[Path]]
    """The user-level file, and where other releases of the client keep it."""
    in_project: str | None = None
    key: str = "mcpServers"
    stated_type: str | None = None
    plain_json: bool = False
    """It takes no comments."""

    def files(self, project: Path | None) -> list[Path]:
        """The project's; else each user-level one whose folder is there, or the first."""
        if project is not None:
            return [project / self.in_project] if self.in_project else []
        places = self.places()
        return [each for each in places if os.path.isdir(each.parent)] or places[:1]

    def is_installed(self) -> bool:
        """Whether its config folder is on this machine."""
        if self is CLAUDE_CODE:  # Its servers' file lies in the home folder itself.
            return self.places()[0].exists() or hooks_file(self, None).parent.is_dir()
        if self is COPILOT:  # VS Code's hooks alone also make its folder.
            return any(each.name != "hooks" for each in self.places()[0].parent.glob("*"))
        return any(os.path.isdir(each.parent) for each in self.places())

    def entry(self, words: list[str]) -> dict[str, Any]:
        stated = {"type": self.stated_type} if self.stated_type else {}
        return stated | {"command": words[0], "args": words[1:]}

    def extras(self, entry: Any) -> dict[str, Any]:
        """What else the client needs in an entry, merged with what the user has put there.

        Codex and Gemini CLI strip variables from a server's environment unless it names them.
        """
        present = entry if isinstance(entry, dict) else {}
        if self is CODEX and isinstance(named := present.get("env_vars", []), list):
            return {"env_vars": named + [each for each in _STRIPPED_BY_CODEX if each not in named]}
        if self is GEMINI and isinstance(given := present.get("env", {}), dict):
            return {"env": {"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"} | given}
        return {"tools": present.get("tools", ["*"])} if self is COPILOT else {}


CLAUDE_CODE = Client(
    "claude-code",
    "Claude Code",
    lambda: [_setting("CLAUDE_CONFIG_DIR", _home()) / ".claude.json"],
    ".mcp.json",
    stated_type="stdio",
    plain_json=True,
)
CODEX = Client(
    "codex",
    "Codex",
    lambda: [_setting("CODEX_HOME", _home(".codex")) / "config.toml"],
    ".codex/config.toml",
    key="mcp_servers",
)
GEMINI = Client(
    "gemini",
    "Gemini CLI",
    lambda: [_setting("GEMINI_CLI_HOME", _home()) / ".gemini" / "settings.json"],
    ".gemini/settings.json",
)
COPILOT = Client(
    "copilot",
    "Copilot CLI",
    lambda: [_setting("COPILOT_HOME", _home(".copilot")) / "mcp-config.json"],
    ".github/mcp.json",
    stated_type="local",
)
CLIENTS = {
    each.name: each
    for each in (
        CLAUDE_CODE,
        Client("claude-desktop", "Claude Desktop", _claude_desktop, plain_json=True),
        Client(
            "cursor",
            "Cursor",
            lambda: [_home(".cursor", "mcp.json")],
            ".cursor/mcp.json",
            stated_type="stdio",
        ),
        Client(
            "vscode",
            "VS Code",
            lambda: [_application_data() / "Code" / "User" / "mcp.json"],
            ".vscode/mcp.json",
            key="servers",
            stated_type="stdio",
        ),
        CODEX,
        GEMINI,
        COPILOT,
        Client("windsurf", "Windsurf", _windsurf),
        Client("cline", "Cline", _cline),
    )
}


def hooks_file(client: Client, project: Path | None) -> Path:
    """For a client that has hooks."""
    personal, in_project = {
        # In a project, the settings that are not committed: commands name this machine's paths.
        "claude-code": (
            _setting("CLAUDE_CONFIG_DIR", _home(".claude")) / "settings.json",
            ".claude/settings.local.json",
        ),
        "codex": (_setting("CODEX_HOME", _home(".codex")) / "hooks.json", ".codex/hooks.json"),
        "gemini": (GEMINI.places()[0], ".gemini/settings.json"),
        "cursor": (_home(".cursor", "hooks.json"), ".cursor/hooks.json"),
        "vscode": (_home(".copilot", "hooks", f"{NAME}.json"), f".github/hooks/{NAME}.json"),
        "copilot": (
            COPILOT.places()[0].parent / "hooks" / f"{NAME}.json",
            f".github/hooks/{NAME}.json",
        ),
    }[client.name]
    return personal if project is None else project / in_project


def command_in(entry: Any) -> list[str]:
    """The words that start an entry's server; none for a remote one."""
    if not isinstance(entry, dict):
        return []
    # Cline's own editor nests them.
    how = entry["transport"] if isinstance(entry.get("transport"), dict) else entry
    arguments = how["args"] if isinstance(how.get("args"), list) else []
    return [str(each) for each in (how["command"], *arguments)] if how.get("command") else []


def environment_in(entry: Any) -> dict[str, str]:
    """The variables that an entry sets, without those that it only forwards."""
    given = entry.get("env") if isinstance(entry, dict) else None
    pairs = given.items() if isinstance(given, dict) else ()
    return {key: str(value) for key, value in pairs if value != f"${key}"}
