"""GitHub's Copilot CLI."""

NAME, TITLE = "copilot", "Copilot CLI"
