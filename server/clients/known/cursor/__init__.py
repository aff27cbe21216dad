"""Cursor's agent, in its editor or as cursor-agent."""

NAME, TITLE = "cursor", "Cursor"
