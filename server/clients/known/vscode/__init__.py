"""Copilot's chat in VS Code."""

NAME, TITLE = "vscode", "VS Code"
