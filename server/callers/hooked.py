"""Which hooks speak to the same agent as a client's MCP connection."""

from server.callers import off_switch

_HOOKS_BY_MCP_NAME = {
    "claude-code": "Claude Code",
    "codex-mcp-client": "Codex",
    "gemini-cli-mcp-client": "Gemini CLI",
    "github-copilot-developer": "Copilot CLI",
    "cursor-vscode": "Cursor",
    "Visual Studio Code": "VS Code",
}


def name_of_hooks(mcp_name: str) -> str | None:
    """The `client` in its hooks' events. None if it has none, so that it is told everything."""
    title = _HOOKS_BY_MCP_NAME.get(mcp_name)
    return f"{title} hook" if title and not off_switch.is_off_everywhere() else None
