"""Which clients give a file to their model by themselves, so that a hook need not."""

import re
from pathlib import Path

from server.clients.client import all_clients
from server.clients.dialect import dialect_of

Clients = frozenset[str]
CLAUDE_CODE: Clients = frozenset({"claude-code"})
_OF_OTHER_CLIENTS = r"/\.roo(?:rules(?:/|$)|/rules/)|/\.kiro/steering/"
"""The instruction files of clients that set-up does not know."""
_INDEX_LINES, _INDEX_BYTES = 200, 25_000


def clients_of(path: Path) -> Clients:
    """Those that load it, always or along with certain files."""
    names = {client.name for client in all_clients() if client.loads(path)}
    if re.search(_OF_OTHER_CLIENTS, path.as_posix().lower()):
        names.add("another")
    return frozenset(names)


def following_imports() -> Clients:
    return frozenset(client.name for client in all_clients() if client.follows_imports)


def is_loaded(path: Path) -> bool:
    return bool(clients_of(path))


def lines_loaded(index: str) -> int:
    """How much of its memory's index Claude Code loads."""
    data = index.encode(errors="replace")
    return min(_INDEX_LINES, data[:_INDEX_BYTES].count(b"\n") + (len(data) <= _INDEX_BYTES))


def in_use() -> Clients:
    """The clients with hooks that this machine has."""
    hooked = (client for client in all_clients() if dialect_of(client.name))
    return frozenset(client.name for client in hooked if client.is_installed())
