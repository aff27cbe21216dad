"""A command of ours in a client's config, and whether the client can run it."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from cli.get_started.doctor.check import Check
from journal import JournalError
from journal.store import Store, find_store
from server.clients.client import Client
from server.clients.setup import registration

HOOKS = "hooks"


@dataclass
class Entry:
    name: str
    """The client's, or `HOOKS`."""
    path: Path
    in_project: bool
    words: list[str]
    location: str
    redo: str
    """The command that writes it anew."""
    variables: dict[str, str] = field(default_factory=dict)
    store: Store | None = None
    """Set once `examine` has found the entry valid."""

    def redo_with_store(self, store: str = "STORE") -> str:
        return f"Run `{self.redo} --store {store}`."


def setup_command(client: Client, *, in_project: bool) -> str:
    return f"journal setup {client.name}{' --project' if in_project else ''}"


def examine(entry: Entry) -> Check:
    """Check its program and its store, and set `entry.store` if both can be used."""
    program, fix = entry.words[0], f"Run `{entry.redo}`."
    if not shutil.which(program):
        return Check(entry.name, "problem", f"{entry.path}: {program} is not there", fix)
    try:
        store = find_store(entry.location)
    except JournalError as error:
        return Check(entry.name, "problem", f"{entry.path}: {error}", entry.redo_with_store())
    if not (store.shared or os.path.isabs(os.path.expanduser(entry.location))):
        detail = f"{entry.path}: the store's path is relative, and a client may start anywhere"
        return Check(entry.name, "problem", detail, entry.redo_with_store())
    entry.store = store
    if registration.holds_password(store):
        fix = f"Move it to ~/.pgpass, and run `{entry.redo} --store {store.label}`."
        return Check(entry.name, "warning", f"{entry.path} holds a password", fix)
    if not os.path.isabs(program):
        detail = f"{entry.path}: a client may not have {program} on its PATH"
        return Check(entry.name, "warning", detail, fix)
    return Check(entry.name, "ok", f"{entry.path}, with the store {store.label}")
