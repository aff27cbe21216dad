"""Which clients give a file to their model by themselves, so that a hook need not."""

import re
from pathlib import Path

from server.clients.configs import CLIENTS
from server.clients.dialects import DIALECTS

Clients = frozenset[str]
CLAUDE_CODE: Clients = frozenset({"claude-code"})
FOLLOW_INCLUDES: Clients = frozenset({"claude-code", "gemini", "cursor"})
_LOADED_BY = {
    r"/claude(?:\.local)?\.md$|/\.claude/rules/": {"claude-code"},
    r"/agents(?:\.local|\.override)?\.md$": {"codex", "copilot", "cursor", "vscode"},
    r"/gemini(?:\.local)?\.md$": {"gemini"},
    r"/copilot-instructions\.md$|\.instructions\.md$": {"copilot", "vscode"},
    r"\.mdc$|/\.cursor(?:rules(?:/|$)|/rules/)": {"cursor"},
    r"/\.(?:windsurf|cline|roo)(?:rules(?:/|$)|/rules/)|/\.kiro/steering/": {"another"},
}
_INDEX_LINES, _INDEX_BYTES = 200, 25_000


def clients_of(path: Path) -> Clients:
    """Those that load it, always or along with certain files."""
    name = path.as_posix().lower()
    found = frozenset().union(*(of for like, of in _LOADED_BY.items() if re.search(like, name)))
    own_files = (path.parent / "CLAUDE.md", path.parent / ".claude/CLAUDE.md")
    stands_in = name.endswith("/agents.md") and not any(each.exists() for each in own_files)
    return found | CLAUDE_CODE if stands_in else found


def is_loaded(path: Path) -> bool:
    return bool(clients_of(path))


def lines_loaded(index: str) -> int:
    """How much of its memory's index Claude Code loads."""
    data = index.encode(errors="replace")
    return min(_INDEX_LINES, data[:_INDEX_BYTES].count(b"\n") + (len(data) <= _INDEX_BYTES))


def in_use() -> Clients:
    """The clients with hooks that this machine has."""
    return frozenset(name for name in DIALECTS if CLIENTS[name].is_installed())
