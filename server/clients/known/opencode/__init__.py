"""OpenCode, at its terminal or in its app."""

NAME, TITLE = "opencode", "OpenCode"
