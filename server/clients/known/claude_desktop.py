"""Claude Desktop, which only starts MCP servers."""

from pathlib import Path

from server.clients.client import Client, application_data, path_from


class ClaudeDesktop(Client):
    name, title = "claude-desktop", "Claude Desktop"
    takes_comments = False

    def config_places(self) -> list[Path]:
        # Installed as a Windows package, it sees a private copy of the roaming folder.
        packages = path_from("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
        folders = [application_data(), *sorted(packages.glob("Claude_*/LocalCache/Roaming"))]
        return [folder / "Claude/claude_desktop_config.json" for folder in folders]


CLIENT = ClaudeDesktop()
