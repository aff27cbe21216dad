"""The instruction files that each client gives its model at the start of a session."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_CODEX_BYTES = 32 * 1024
_IMPORTS_AGENTS_MD = re.compile(rb"(?m)^@(?:\.{1,2}/)?AGENTS\.md[ \t\r]*$")


def _existing(root: Path, *names: str) -> list[str]:
    return [name for name in names if (root / name).is_file()]


def _with_imports(root: Path, names: list[str]) -> list[str]:
    """And AGENTS.md, if one of them has a line that imports it."""
    for name in names:
        with suppress(OSError):
            line = _IMPORTS_AGENTS_MD.search((root / name).read_bytes())
            if line and (b"../" in line[0]) == ("/" in name):
                return [*names, "AGENTS.md"]
    return names


def _claude_code(root: Path) -> list[str]:
    own = _existing(root, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    return _with_imports(root, own) if own else ["AGENTS.md"]


LOADED_AT_START: dict[str, Callable[[Path], list[str]]] = {
    "Claude Code": _claude_code,
    "Codex": lambda root: _existing(root, "AGENTS.override.md") or ["AGENTS.md"],
    "Gemini CLI": lambda root: _with_imports(root, _existing(root, "GEMINI.md")),
    "Copilot CLI": lambda root: ["AGENTS.md", *_existing(root, "CLAUDE.md", "GEMINI.md")],
    "Cursor": lambda root: ["AGENTS.md"],
    "VS Code": lambda root: ["AGENTS.md"],
}
"""By the client's title, the files of a checkout that it loads, given that AGENTS.md is there."""
BYTES_LOADED = {"Codex": _CODEX_BYTES}
"""For a client that cuts a longer file off."""
