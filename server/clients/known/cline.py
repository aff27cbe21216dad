"""Cline, in an editor or a terminal."""

from pathlib import Path

from server.clients.client import Client, application_data, path_from
from server.clients.loose_json import Json

_SETTINGS = "settings/cline_mcp_settings.json"


class Cline(Client):
    name, title = "cline", "Cline"
    instruction_files = r"/\.cline(?:rules(?:/|$)|/rules/)"

    def config_places(self) -> list[Path]:
        data = path_from("CLINE_DATA_DIR", path_from("CLINE_DIR", Path.home() / ".cline") / "data")
        before_4 = application_data() / "Code/User/globalStorage/saoudrizwan.claude-dev"
        return [path_from("CLINE_MCP_SETTINGS_PATH", data / _SETTINGS), before_4 / _SETTINGS]

    def command_keys(self, entry: Json) -> list[str]:
        """Cline's own editor nests the command."""
        return ["transport"] if isinstance(entry.get("transport"), dict) else []


CLIENT = Cline()
