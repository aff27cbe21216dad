"""Whether a command is run by an agent, as its client's variables show.

This stops accidents. A process that clears the variables passes for a person.
"""

import os

_IN_AN_AGENTS_SHELL = {
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "GEMINI_CLI": "gemini-cli",
    "COPILOT_CLI": "copilot-cli",
    "CURSOR_AGENT": "cursor",
}
VARIABLES = frozenset({*_IN_AN_AGENTS_SHELL, "CLAUDECODE"})


def agent() -> tuple[str, str] | None:
    """The client's name and the variable that shows it, or None for a person."""
    for variable, client in _IN_AN_AGENTS_SHELL.items():
        if os.environ.get(variable):
            return client, variable
    # Claude Code's extensions also set this one in an editor's terminal, where a person types.
    if os.environ.get("CLAUDECODE") and not (os.isatty(0) or os.isatty(2)):
        return "claude-code", "CLAUDECODE"
    return None


def caller_name(client: str) -> str:
    """The `client` in the events of a command that this client's agent has run."""
    return f"{client} shell"


def is_a_callers_name(name: str) -> bool:
    """Whether an event's `client` says that an agent ran the command."""
    return name.endswith(caller_name(""))
