"""The doctor's checks of the clients: their entries, their stores, and a handshake."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cli.get_started.doctor.check import Check
from journal import JournalError, __version__
from journal.location import DEFAULT
from journal.store import Store, find_store
from server.clients import catalog, launch
from server.clients.client import SERVER_NAME, Client, all_clients
from server.clients.dialect import Dialect, dialect_of
from server.clients.setup import handshake, hook_entries, registration
from server.clients.setup.config import Config, Unsafe


@dataclass
class _Entry:
    name: str
    path: Path
    in_project: bool
    words: list[str]
    location: str
    redo: str
    """The command that writes it anew."""
    variables: dict[str, str] = field(default_factory=dict)
    store: Store | None = None
    """Set once the entry is found valid."""


def findings(checked: str | None, project: Path) -> Iterator[Check]:
    """`checked` is the label of the store that the doctor was given."""
    entries: list[_Entry] = []
    found: list[Check] = []
    for client in all_clients():
        user_files = client.config_files(None)
        for path in dict.fromkeys([*user_files, *client.config_files(project)]):
            found += _file(client, path, path not in user_files, project, entries)
    # Two clients can share a file. In the home folder, so do the user and the project.
    seen: set[Path] = set()
    for client in all_clients():
        dialect = dialect_of(client.name)
        for scope in (None, project):
            if dialect and client.hooks_file(scope) not in seen:
                seen.add(client.hooks_file(scope))
                found += _hooks(client, dialect, scope, entries)
    yield from found
    if not found:
        names = ", ".join(catalog.NAMES)
        fix = f"Run `journal setup`, or `journal setup CLIENT` with one of {names}."
        yield Check("clients", "warning", "No client is set up", fix)
    for client in all_clients():
        is_set_up = any(entry.name == client.name for entry in entries)
        if is_set_up and (obstacle := client.obstacle(project)):
            yield Check(client.name, "warning", obstacle.problem, obstacle.fix)
    valid = [each for each in entries if each.store]
    yield from _stores(checked, valid)
    yield from _handshakes(valid)


def _redo(client: Client, in_project: bool) -> str:
    return f"journal setup {client.name}{' --project' if in_project else ''}"


def _file(
    client: Client, path: Path, in_project: bool, project: Path, entries: list[_Entry]
) -> list[Check]:
    redo = _redo(client, in_project)
    try:
        config = Config(path)
    except Unsafe as cause:
        fix = f"If you use {client.title}, fix the file, and run `{redo}`."
        return [Check(client.name, "problem", f"{path}: {cause}", fix)]
    given = [(config.get(client.servers_key, SERVER_NAME), in_project, redo)]
    if overriding := client.overriding_entry(config.get(), project):
        entry, removal = overriding
        given.append((entry, True, f"{removal}; {redo}"))
    found = []
    for each, for_project, anew in given:
        if each is not None:
            words, variables = client.command_in(each), client.environment_in(each)
            location = registration.store_in(client, each) or DEFAULT
            entries.append(_Entry(client.name, path, for_project, words, location, anew, variables))
            found.append(_unusable(client, config, each, anew) or _examine(entries[-1]))
    return found


def _unusable(client: Client, config: Config, given: Any, redo: str) -> Check | None:
    path = config.path
    if launch.arguments_of(client.command_in(given), "serve") is None:
        detail = f"{path}: its “{SERVER_NAME}” is remote or another program, so it was not checked"
        fix = f"To use this installation, rename that entry and run `{redo}`."
        return Check(client.name, "warning", detail, fix)
    if not (client.takes_comments or config.is_plain_json):
        detail = f"{path} has a comment or a trailing comma, and {client.title} takes neither"
        return Check(client.name, "problem", detail, "Take it out.")
    if given.get("disabled") is True or given.get("enabled") is False:
        detail = f"{path}: the server is switched off"
        return Check(client.name, "warning", detail, f"Switch it on in {client.title}.")
    return None


def _hooks(
    client: Client, dialect: Dialect, project: Path | None, entries: list[_Entry]
) -> list[Check]:
    path, redo = client.hooks_file(project), f"{_redo(client, bool(project))} --hooks"
    try:
        config = Config(path)
    except Unsafe as cause:
        problem = Check("hooks", "problem", f"{path}: {cause}", f"Fix it, and run `{redo}`.")
        return [] if path in client.config_files(project) else [problem]
    commands = hook_entries.commands(config, dialect)
    if commands and (switch := dialect.switched_off_by(config.get())):
        return [Check("hooks", "warning", f"{path} sets {switch}", "Take that out.")]
    found = []
    for _, words in commands:
        location = launch.split_store(words)[0] or DEFAULT
        entries.append(_Entry("hooks", path, bool(project), words, location, redo))
        found.append(_examine(entries[-1]))
    return list(dict.fromkeys(found))


def _examine(entry: _Entry) -> Check:
    program, fix = entry.words[0], f"Run `{entry.redo}`."
    if not shutil.which(program):
        return Check(entry.name, "problem", f"{entry.path}: {program} is not there", fix)
    try:
        store = find_store(entry.location)
    except JournalError as error:
        return Check(entry.name, "problem", f"{entry.path}: {error}", _with_store(entry))
    if not (store.shared or os.path.isabs(os.path.expanduser(entry.location))):
        detail = f"{entry.path}: the store's path is relative, and a client may start anywhere"
        return Check(entry.name, "problem", detail, _with_store(entry))
    entry.store = store
    if registration.holds_password(store):
        fix = f"Move it to ~/.pgpass, and run `{entry.redo} --store {store.label}`."
        return Check(entry.name, "warning", f"{entry.path} holds a password", fix)
    if not os.path.isabs(program):
        detail = f"{entry.path}: a client may not have {program} on its PATH"
        return Check(entry.name, "warning", detail, fix)
    return Check(entry.name, "ok", f"{entry.path}, with the store {store.label}")


def _with_store(entry: _Entry, store: str = "STORE") -> str:
    return f"Run `{entry.redo} --store {store}`."


def _stores(checked: str | None, entries: list[_Entry]) -> Iterator[Check]:
    users: dict[str, dict[str, _Entry]] = {}
    for entry in entries:
        name = f"{entry.name} in this project" if entry.in_project else entry.name
        users.setdefault(entry.store.label if entry.store else "", {})[name] = entry
    listed = "; ".join(f"{label} for {', '.join(names)}" for label, names in users.items())
    if len(users) > 1:
        # A project may well be meant to have a store of its own.
        split = sum(any(not e.in_project for e in each.values()) for each in users.values()) > 1
        kept = checked if checked and checked in users else next(iter(users))
        strays = (e for label in users if label != kept for e in users[label].values())
        fix = " ".join(_with_store(each, kept) for each in strays)
        detail = f"They use different stores, so they share no memory: {listed}"
        yield Check("clients", "problem" if split else "warning", detail, fix)
    elif users and checked and checked not in users:
        detail = f"They use another store than this command checked: {listed}"
        fix = f"Pass --store {next(iter(users))} to commands, or set REASONING_STORAGE."
        yield Check("clients", "warning", detail, fix)


def _handshakes(entries: list[_Entry]) -> Iterator[Check]:
    """A project's config may have come with a clone, so its commands are never run."""
    commands: dict[tuple[object, ...], list[_Entry]] = {}
    for each in entries:
        if not each.in_project and each.name != "hooks":
            key = (*launch.split_store(each.words)[1], *each.variables.items())
            commands.setdefault(key, []).append(each)
    own = _Entry("this installation", Path(), False, launch.command("serve"), "", "")
    for first, *others in commands.values() or [[own]]:
        who = ", ".join(dict.fromkeys(each.name for each in (first, *others)))
        reinstall = "Install reasoning-journal again, with pipx or `uv tool install`."
        fix = (
            f"Check the flags in {first.path}, and run `{first.redo}`." if first.redo else reinstall
        )
        try:
            version, tools = handshake.shake(first.words, first.variables)
        except handshake.NoAnswer as cause:
            yield Check("handshake", "problem", f"The server of {who} failed: {cause}", fix)
            continue
        detail = f"{tools} tools from journal {version}, as started by {who}"
        if version == __version__:
            yield Check("handshake", "ok", detail)
        else:
            fix = f"This is {__version__}. To use it there, run `{first.redo}`."
            yield Check("handshake", "warning", detail, fix)
