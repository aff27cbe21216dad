"""Anthropic's Claude Code, in a terminal, an editor or a host app."""

NAME, TITLE = "claude-code", "Claude Code"
