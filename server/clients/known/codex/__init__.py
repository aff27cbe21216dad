"""OpenAI's Codex, in a terminal, an editor or its app."""

NAME, TITLE = "codex", "Codex"
