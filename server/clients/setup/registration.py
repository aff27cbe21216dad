"""Putting the server and its hooks into a client's files, and taking them out."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from journal.location import VARIABLE
from journal.store import Store, find_store
from projections.cache.database import check_sqlite_version
from server.callers import workspace
from server.clients import launch
from server.clients.client import SERVER_NAME, Client
from server.clients.dialect import Dialect, dialect_of
from server.clients.loose_json import Json, mapping
from server.clients.setup import handshake, hook_entries
from server.clients.setup.config import Config, Unsafe, dump
from server.refusal import Failure

_PASSWORD = re.compile(r"://[^/@:]*:[^@]*@|[?&](?:ssl)?password=")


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
    named = {each: given or _present_store(each, project) for each in chosen}
    shared = next(filter(None, named.values()), None)
    stores = {each: find_store(location or shared) for each, location in named.items()}
    for store in stores.values():
        _refuse_unusable(store)
    try:
        handshake.check_start()
    except handshake.NoAnswer as cause:
        raise Failure(
            f"A client could not start this installation: {cause}. Install reasoning-journal into "
            "an environment of its own, with pipx or `uv tool install`, and run this again."
        ) from None
    return {each: store.location for each, store in stores.items()}


def _present_store(client: Client, project: Path | None) -> str | None:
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
            outcomes.append(self._hooks(dialect))
        return outcomes

    def add(self) -> list[Outcome]:
        outcomes = [
            self._edit(self._server(path), "written", self._add_server)
            for path in self.client.config_files(self.project)
        ]
        # Hooks that are there follow the server, or the two would use different stores.
        install = partial(
            hook_entries.install, store=self.location, only_update=not self.with_hooks
        )
        return outcomes + self._edit_hooks("written", install)

    def remove(self) -> list[Outcome]:
        outcomes = [
            self._edit(self._server(path), "removed", self._remove_server)
            for path in self.client.config_files(self.project)
        ]
        return outcomes + self._edit_hooks("removed", hook_entries.remove)

    def _edit_hooks(
        self, action: Literal["written", "removed"], change: Callable[[Config, Dialect], None]
    ) -> list[Outcome]:
        if (dialect := dialect_of(self.client.name)) is None:
            return []
        outcome = self._edit(self._hooks(dialect), action, lambda config: change(config, dialect))
        told = (action, "left alone") if action == "removed" else (action,)
        return [outcome] if self.with_hooks or outcome.action in told else []

    def _entry(self, flags: list[str], present: object = None) -> Json:
        if self.tools:
            flags = [*launch.split_option("--tools", flags)[1], "--tools", self.tools]
        words = launch.command("serve", "--store", self.location, *flags)
        return self.client.entry(words, mapping(present))

    def _server(self, path: Path) -> Outcome:
        snippet = dump(path, {self.client.servers_key: {SERVER_NAME: self._entry([])}})
        return Outcome(path=str(path), holds="server", action="printed", snippet=snippet)

    def _hooks(self, dialect: Dialect) -> Outcome:
        path = self.client.hooks_file(self.project)
        snippet = dump(path, hook_entries.snippet(dialect, self.location))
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
        change: Callable[[Config], None],
    ) -> Outcome:
        try:
            config = Config(Path(outcome.path))
            change(config)
            backup = config.save() if config.changed and not self.dry_run else None
        except Unsafe as cause:
            return msgspec.structs.replace(outcome, action="left alone", problem=str(cause))
        done = action if config.changed else "unchanged"
        return msgspec.structs.replace(outcome, action=done, backup=str(backup) if backup else None)
