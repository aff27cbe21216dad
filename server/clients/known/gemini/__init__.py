"""Google's Gemini CLI."""

NAME, TITLE = "gemini", "Gemini CLI"
