"""Putting the server and its hooks into a client's files, and taking them out."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from journal.location import VARIABLE
from journal.store import Store, find_store
from projections.cache.database import check_sqlite_version
from server.callers import workspace
from server.clients import launch
from server.clients.client import SERVER_NAME, Client
from server.clients.dialect import Dialect, dialect_of
from server.clients.loose_json import Json, mapping
from server.clients.setup import handshake, hook_files
from server.clients.setup.config import Config, dump
from server.clients.setup.edited_file import EditedFile, Unsafe
from server.clients.setup.hook_files import HookFile
from server.refusal import Failure

_PASSWORD = re.compile(r"://[^/@:]*:[^@]*@|[?&](?:ssl)?password=")
_File = TypeVar("_File", bound=EditedFile)


class Outcome(msgspec.Struct, kw_only=True):
    path: str
    holds: Literal["server", "hooks"]
    action: Literal["written", "removed", "unchanged", "left alone", "printed"]
    snippet: str
    backup: str | None = None
    problem: str | None = None


def store_in(client: Client, entry: object) -> str | None:
    """The store that an entry of ours names, if it names one."""
    arguments = launch.arguments_of(client.command_in(entry), "serve") or []
    return launch.split_store(arguments)[0] or client.environment_in(entry).get(VARIABLE)


def project_root() -> Path:
    return Path(workspace.resolve(os.getcwd()).checkout_path)


def usable_stores(
    given: str | None, chosen: list[Client], project: Path | None
) -> dict[Client, str]:
    """Each client's store. Raises `Failure` unless a client could start a server on them.

    Unless a store is given, a client keeps the one it has, and one that has none joins the others.
    """
    check_sqlite_version()
    given = given or os.environ.get(VARIABLE)
    named = {client: given or _present_store(client, project) for client in chosen}
    shared = next(filter(None, named.values()), None)
    stores = {client: find_store(location or shared) for client, location in named.items()}
    for store in stores.values():
        _refuse_unusable(store)
    try:
        handshake.check_start()
    except handshake.NoAnswer as cause:
        raise Failure(
            f"A client could not start this installation: {cause}. Install reasoning-journal into "
            "an environment of its own, with pipx or `uv tool install`, and run this again."
        ) from None
    return {client: store.location for client, store in stores.items()}


def _present_store(client: Client, project: Path | None) -> str | None:
    """The store that the client's entry names now, if it has one."""
    personal = client.config_files(None)
    for path in (*client.config_files(project), *personal):
        with suppress(Unsafe):
            entry = Config(path).get(client.servers_key, SERVER_NAME)
            # A project's entry may have come with a clone, which must not choose the store.
            is_ours = path in personal or client.command_in(entry)[:1] == launch.command()[:1]
            if is_ours and (location := store_in(client, entry)):
                return location
    return None


def holds_password(store: Store) -> bool:
    return store.shared and _PASSWORD.search(store.location) is not None


def _refuse_unusable(store: Store) -> None:
    if store.folder.exists() and not store.folder.is_dir():
        raise Failure(f"{store.folder} is a file, and a store is a folder. Name another.")
    if holds_password(store):
        raise Failure(
            "The store's URL holds a password, which would show in the config and in the list of "
            f"processes. Put it in ~/.pgpass, and pass the URL without it, as {store.label}."
        )


@dataclass(frozen=True)
class Registration:
    """What is wanted for one client, in the user's files or in a project's."""

    client: Client
    project: Path | None
    location: str
    with_hooks: bool
    tools: str | None = None
    """The value for `serve --tools`. Without one, the entry keeps what it has."""
    dry_run: bool = False
    """The outcomes say what would be done, and no file is written."""

    def printed(self) -> list[Outcome]:
        outcomes = [self._server(path) for path in self.client.config_files(self.project)]
        if self.with_hooks and (dialect := dialect_of(self.client.name)):
            place = hook_files.place_for_ours(self.client.hook_files(self.project), dialect)
            outcomes.append(self._hooks(place, dialect))
        return outcomes

    def add(self) -> list[Outcome]:
        outcomes = [
            self._edit(self._server(path), "written", Config, self._add_server)
            for path in self.client.config_files(self.project)
        ]
        dialect = dialect_of(self.client.name)
        return outcomes + (self._add_hooks(dialect) if dialect else [])

    def remove(self) -> list[Outcome]:
        outcomes = [
            self._edit(self._server(path), "removed", Config, self._remove_server)
            for path in self.client.config_files(self.project)
        ]
        if dialect := dialect_of(self.client.name):
            paths = self.client.hook_files(self.project)
            for path in hook_files.with_ours(paths, dialect) or paths[:1]:
                outcome = self._remove_hooks(path, dialect)
                if self.with_hooks or outcome.action != "unchanged":
                    outcomes.append(outcome)
        return outcomes

    def _add_hooks(self, dialect: Dialect) -> list[Outcome]:
        """Even unasked, hooks that are there follow the server, so that both use one store."""
        paths = self.client.hook_files(self.project)
        place = hook_files.place_for_ours(paths, dialect)
        misplaced = [path for path in hook_files.with_ours(paths, dialect) if path != place]

        def install(file: HookFile) -> None:
            file.install(self.location, only_update=not (self.with_hooks or misplaced))

        open_file = partial(hook_files.opened, dialect=dialect)
        outcome = self._edit(self._hooks(place, dialect), "written", open_file, install)
        outcomes = [outcome] if self.with_hooks or outcome.action == "written" else []
        if not outcome.problem:
            outcomes += [self._remove_hooks(path, dialect) for path in misplaced]
        return outcomes

    def _remove_hooks(self, path: Path, dialect: Dialect) -> Outcome:
        open_file = partial(hook_files.opened, dialect=dialect)
        outcome = self._hooks(path, dialect)
        return self._edit(outcome, "removed", open_file, lambda file: file.uninstall())

    def _entry(self, flags: list[str], present: object = None) -> Json:
        if self.tools:
            flags = [*launch.split_option("--tools", flags)[1], "--tools", self.tools]
        words = launch.command("serve", "--store", self.location, *flags)
        return self.client.entry(words, mapping(present))

    def _server(self, path: Path) -> Outcome:
        snippet = dump(path, {self.client.servers_key: {SERVER_NAME: self._entry([])}})
        return Outcome(path=str(path), holds="server", action="printed", snippet=snippet)

    def _hooks(self, path: Path, dialect: Dialect) -> Outcome:
        snippet = hook_files.snippet(path, dialect, self.location)
        return Outcome(path=str(path), holds="hooks", action="printed", snippet=snippet)

    def _arguments(self, config: Config) -> list[str] | None:
        """Those of our entry, or None without one."""
        entry = config.get(self.client.servers_key, SERVER_NAME)
        arguments = launch.arguments_of(self.client.command_in(entry), "serve")
        if entry is not None and arguments is None:
            raise Unsafe(
                f"Its server “{SERVER_NAME}” is remote, or another program. Rename that one."
            )
        return arguments

    def _add_server(self, config: Config) -> None:
        keys = [self.client.servers_key, SERVER_NAME]
        arguments = self._arguments(config)
        if arguments is None:
            config.put(keys, self._entry([]))
            return
        keys += self.client.command_keys(config.get(*keys))
        # The user's own flags, variables and approvals stay.
        for key, value in self._entry(launch.split_store(arguments)[1], config.get(*keys)).items():
            config.put((*keys, key), value)

    def _remove_server(self, config: Config) -> None:
        if self._arguments(config) is not None:
            config.remove((self.client.servers_key, SERVER_NAME))
            config.prune((self.client.servers_key,))

    def _edit(
        self,
        outcome: Outcome,
        action: Literal["written", "removed"],
        open_file: Callable[[Path], _File],
        change: Callable[[_File], None],
    ) -> Outcome:
        """Make the change to the outcome's file. `action` is what to call it, if it changes any."""
        try:
            file = open_file(Path(outcome.path))
            change(file)
            backup = file.save() if file.changed and not self.dry_run else None
        except Unsafe as cause:
            return msgspec.structs.replace(outcome, action="left alone", problem=str(cause))
        done = action if file.changed else "unchanged"
        return msgspec.structs.replace(outcome, action=done, backup=str(backup) if backup else None)
