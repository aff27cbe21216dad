"""The doctor's checks of the clients: their entries, their stores, and a handshake."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cli.get_started.doctor.check import Check
from cli.get_started.doctor.entries import HOOKS, Entry, examine, setup_command
from journal import __version__
from journal.location import DEFAULT
from server.clients import catalog, launch
from server.clients.client import SERVER_NAME, Client, all_clients
from server.clients.dialect import Dialect, dialect_of
from server.clients.setup import handshake, hook_files, registration
from server.clients.setup.config import Config
from server.clients.setup.edited_file import Unsafe

_REINSTALL = "Install it again from the same source, with pipx or `uv tool install`."


def findings(checked: str | None, project: Path) -> Iterator[Check]:
    """`checked` is the label of the store that the doctor was given."""
    configs = _Configs(project)
    checks = [check for client in all_clients() for check in configs.servers_of(client)]
    checks += [check for client in all_clients() for check in configs.hooks_of(client)]
    # Two clients can share a file of hooks. In the home folder, so do the user and the project.
    yield from dict.fromkeys(checks)
    if not checks:
        names = ", ".join(catalog.NAMES)
        fix = f"Run `journal setup`, or `journal setup CLIENT` with one of {names}."
        yield Check("clients", "warning", "No client is set up", fix)
    for client in filter(configs.has_the_server, all_clients()):
        if obstacle := client.obstacle(project):
            yield Check(client.name, "warning", obstacle.problem, obstacle.fix)
    valid = [entry for entry in configs.entries if entry.store]
    yield from _stores(checked, valid)
    yield from _handshakes(valid)


class _Configs:
    """Checks the clients' files, and collects our entries in them."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self.entries: list[Entry] = []
        self._examined: set[Path] = set()
        """The files of hooks whose commands have been checked."""

    def has_the_server(self, client: Client) -> bool:
        return any(entry.name == client.name for entry in self.entries)

    def servers_of(self, client: Client) -> Iterator[Check]:
        users = client.config_files(None)
        for path in dict.fromkeys([*users, *client.config_files(self._project)]):
            in_project = path not in users
            redo = setup_command(client, in_project=in_project)
            try:
                config = Config(path)
            except Unsafe as cause:
                fix = f"If you use {client.title}, fix the file, and run `{redo}`."
                yield Check(client.name, "problem", f"{path}: {cause}", fix)
                continue
            if (fields := config.get(client.servers_key, SERVER_NAME)) is not None:
                yield self._server(client, config, fields, redo, in_project=in_project)
            if overriding := client.overriding_entry(config.get(), self._project):
                fields, removal = overriding
                yield self._server(client, config, fields, f"{removal}; {redo}", in_project=True)

    def hooks_of(self, client: Client) -> Iterator[Check]:
        """Call it once all the servers have been checked."""
        dialect = dialect_of(client.name)
        if dialect is None:
            return
        users = client.hook_files(None)
        yield from self._hooks_in(users, client, dialect, None)
        if (projects := client.hook_files(self._project)) != users:
            yield from self._hooks_in(projects, client, dialect, self._project)

    def _server(
        self, client: Client, config: Config, fields: Any, redo: str, *, in_project: bool
    ) -> Check:
        path, words = config.path, client.command_in(fields)
        location = registration.store_in(client, fields) or DEFAULT
        variables = client.environment_in(fields)
        entry = Entry(client.name, path, in_project, words, location, redo, variables)
        self.entries.append(entry)
        if launch.arguments_of(words, "serve") is None:
            problem = f"its “{SERVER_NAME}” is remote or another program, so it was not checked"
            fix = f"To use this installation, rename that entry and run `{redo}`."
            return Check(client.name, "warning", f"{path}: {problem}", fix)
        if not (client.takes_comments or config.is_plain_json):
            detail = f"{path} has a comment or a trailing comma, and {client.title} takes neither"
            return Check(client.name, "problem", detail, "Take it out.")
        if fields.get("disabled") is True or fields.get("enabled") is False:
            detail = f"{path}: the server is switched off"
            return Check(client.name, "warning", detail, f"Switch it on in {client.title}.")
        return examine(entry)

    def _hooks_in(
        self, paths: list[Path], client: Client, dialect: Dialect, project: Path | None
    ) -> Iterator[Check]:
        redo = f"{setup_command(client, in_project=bool(project))} --hooks"
        for path in paths:
            is_new = path not in self._examined
            self._examined.add(path)
            try:
                file = hook_files.opened(path, dialect)
            except Unsafe as cause:
                if is_new and path not in client.config_files(project):  # Or it is reported.
                    yield Check(HOOKS, "problem", f"{path}: {cause}", f"Fix it, and run `{redo}`.")
                continue
            if not file.commands():
                continue
            if switch := file.switched_off_by():
                yield Check(HOOKS, "warning", f"{path} sets {switch}", "Take that out.")
                continue
            for words in file.commands() if is_new else ():
                location = launch.split_store(words)[0] or DEFAULT
                self.entries.append(Entry(HOOKS, path, bool(project), words, location, redo))
                yield examine(self.entries[-1])
            is_in_use = self.has_the_server(client) or not dialect.shares_entries_with
            if is_in_use and (lacking := file.lacks()):
                yield Check(HOOKS, "warning", f"{path} lacks {lacking}", f"Run `{redo}`.")
            if (place := hook_files.place_for_ours(paths, dialect)) != path:
                detail = f"{client.title} warns that there are hooks in both {path} and {place}"
                yield Check(HOOKS, "warning", detail, f"Run `{redo}`, which moves ours.")


def _stores(checked: str | None, entries: list[Entry]) -> Iterator[Check]:
    """Whether all the entries use one store, and the one that was checked."""
    by_store: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        name = f"{entry.name} in this project" if entry.in_project else entry.name
        by_store[entry.store.label if entry.store else ""][name] = entry
    if not by_store:
        return
    listed = "; ".join(f"{label} for {', '.join(names)}" for label, names in by_store.items())
    kept = checked if checked and checked in by_store else next(iter(by_store))
    if len(by_store) > 1:
        # A project may well be meant to have a store of its own.
        users_stores = [
            label
            for label, named in by_store.items()
            if any(not entry.in_project for entry in named.values())
        ]
        strays = [
            entry for label in by_store if label != kept for entry in by_store[label].values()
        ]
        fix = " ".join(entry.redo_with_store(kept) for entry in strays)
        detail = f"They use different stores, so they share no memory: {listed}"
        yield Check("clients", "problem" if len(users_stores) > 1 else "warning", detail, fix)
    elif checked and checked != kept:
        detail = f"They use another store than this command checked: {listed}"
        fix = f"Pass --store {kept} to commands, or set REASONING_STORAGE."
        yield Check("clients", "warning", detail, fix)


def _handshakes(entries: list[Entry]) -> Iterator[Check]:
    """Start each different server. A project's may have come with a clone, so it is never run."""
    by_command: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        if not entry.in_project and entry.name != HOOKS:
            by_command[(*launch.split_store(entry.words)[1], *entry.variables.items())].append(
                entry
            )
    if not by_command:
        own = Entry("this installation", Path(), False, launch.command("serve"), "", "")
        yield _handshake(own, own.name)
    for alike in by_command.values():
        yield _handshake(alike[0], ", ".join(dict.fromkeys(entry.name for entry in alike)))


def _handshake(entry: Entry, who: str) -> Check:
    try:
        version, tools = handshake.shake(entry.words, entry.variables)
    except handshake.NoAnswer as cause:
        fix = f"Check the flags in {entry.path}, and run `{entry.redo}`."
        detail = f"The server of {who} failed: {cause}"
        return Check("handshake", "problem", detail, fix if entry.redo else _REINSTALL)
    detail = f"{tools} tools from journal {version}, as started by {who}"
    if version == __version__:
        return Check("handshake", "ok", detail)
    fix = f"This is {__version__}. To use it there, run `{entry.redo}`."
    return Check("handshake", "warning", detail, fix)
