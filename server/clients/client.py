"""What every client has: a config for its MCP servers, instruction files, and a shell."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from server.callers import off_switch
from server.clients import catalog
from server.clients.loose_json import Json, mapping

SERVER_NAME = "journal"
"""What our server is called in every config."""
_NOT_PROSE = re.compile(rb"(?s)\A\xef\xbb\xbf|```.*?```")
"""A byte order mark, and fenced code, in which nothing is imported."""
_IMPORTS_AGENTS_MD = re.compile(rb"(?m)^@(?:\.{1,2}/)?AGENTS\.md[ \t\r]*$")


class Obstacle(NamedTuple):
    """Why a client will not use what set-up has written."""

    problem: str
    fix: str


class Client:
    """A subclass states its name, its title, `config_places`, and whatever else differs."""

    name: str
    """As commands take it."""
    title: str
    mcp_name = ""
    """What it calls itself to a server. It matters only for a client with hooks."""

    shell_variables: tuple[str, ...] = ()
    """Each is set only for its agent's commands."""
    shared_shell_variable = ""
    """One that is also set where a person types, so it counts only away from a terminal."""
    shell_name = ""
    """What the log calls it in those commands' events, if not its `name`."""
    daemon_flag = ""
    """An argument that only its daemon has, if it can run all its sessions in one."""

    project_config = ""
    """The file of a project's MCP servers, from the project's root. Some clients have none."""
    servers_key = "mcpServers"
    server_type = ""
    """The `type` that a local server's entry must state."""
    takes_comments = True
    project_hooks = ""
    """The file of a project's hooks, from the project's root."""
    after_adding_hooks = ""
    """What the user must then do."""

    instruction_files = ""
    """A pattern for the paths, in lower case, of the kinds of file that it gives its model."""
    instead_of_agents_md = ""
    """A file that it loads only where there is no AGENTS.md."""
    rule_folders: tuple[str, ...] = ()
    """The folders of a checkout that are there to hold such files."""
    follows_imports = False
    """It also loads what such a file names with `@`."""
    bytes_loaded = 1024 * 1024
    """How much of an instruction file it takes."""
    file_for_instructions = "AGENTS.md"
    """Where set-up advises putting some."""

    def config_places(self) -> list[Path]:
        """The user's file of MCP servers, and where other releases of the client keep it."""
        raise NotImplementedError

    def user_hooks(self) -> Path:
        """The file of the user's hooks, for a client that has hooks."""
        raise NotImplementedError

    def config_files(self, project: Path | None) -> list[Path]:
        """The project's. With no project, each place whose folder is there, or else the first."""
        if project is not None:
            return [project / self.project_config] if self.project_config else []
        places = self.config_places()
        return [place for place in places if os.path.isdir(place.parent)] or places[:1]

    def hook_files(self, project: Path | None) -> list[Path]:
        """Those that can hold the project's hooks, or with no project the user's. Usual first."""
        return [self.user_hooks() if project is None else project / self.project_hooks]

    def is_installed(self) -> bool:
        """Whether its config folder is on this machine."""
        return any(os.path.isdir(place.parent) for place in self.config_places())

    def entry(self, words: list[str], present: Json) -> Json:
        """The fields of an entry that starts the server so. `present` is the user's entry now."""
        stated = {"type": self.server_type} if self.server_type else {}
        return stated | {"command": words[0], "args": words[1:]}

    def command_keys(self, entry: Json) -> list[str]:
        """The way from an entry to the object in it that has the command."""
        return []

    def command_in(self, entry: object) -> list[str]:
        """The words that start an entry's server. A remote one has none."""
        how = mapping(entry)
        for key in self.command_keys(how):
            how = how[key]
        if not how.get("command"):
            return []
        arguments = how["args"] if isinstance(how.get("args"), list) else []
        return [str(word) for word in (how["command"], *arguments)]

    def environment_in(self, entry: object) -> dict[str, str]:
        """The variables that an entry sets, without those that it only forwards."""
        variables = mapping(mapping(entry).get("env"))
        return {name: str(value) for name, value in variables.items() if value != f"${name}"}

    def overriding_entry(self, config: Json, project: Path) -> tuple[object, str] | None:
        """An entry in the user's config that wins in one project, and the command to remove it."""
        return None

    def obstacle(self, folder: Path) -> Obstacle | None:
        """What keeps it from starting the server in a folder."""
        return None

    def memory_folder(self, main_checkout: Path) -> Path | None:
        """Where its agent keeps notes on a project. It loads the start of their MEMORY.md."""
        return None

    def users_instructions(self) -> list[Path]:
        """The files that it loads in every project."""
        return []

    def loads(self, path: Path, root: Path, cwd: Path) -> bool:
        """Whether a session in `cwd` gets a checkout's file, at its start or when it matters."""
        return self.has_the_name_of_instructions(path)

    def has_the_name_of_instructions(self, path: Path) -> bool:
        pattern = self.instruction_files
        return bool(pattern and re.search(pattern, path.as_posix().lower()))

    def follows_imports_in(self, path: Path) -> bool:
        return self.follows_imports

    def loaded_at_start(self, root: Path) -> list[str] | None:
        """The files at a checkout's root that it loads, supposing that AGENTS.md is there.

        None if we do not know.
        """
        return None


def client_named(name: str) -> Client:
    """Raises KeyError unless the catalog has the name."""
    if client := catalog.load(name, "client"):
        return cast(Client, client)
    raise KeyError(name)


def all_clients() -> list[Client]:
    return catalog.load_all("client")


def name_of_hooks(mcp_name: str) -> str | None:
    """The `client` in the events of the hooks that speak to the same agent as an MCP connection.

    None if there are no such hooks, so that the connection is told everything.
    """
    if not mcp_name or off_switch.is_off_everywhere():
        return None
    titles = (client.title for client in all_clients() if client.mcp_name == mcp_name)
    return next((f"{title} hook" for title in titles), None)


def path_from(variable: str, default: Path) -> Path:
    """The path in an environment variable, or else the default."""
    return Path(os.path.expanduser(os.environ.get(variable, "").strip() or default))


def config_home() -> Path:
    """~/.config, or on Windows the roaming folder."""
    if sys.platform == "win32":
        return path_from("APPDATA", Path.home() / "AppData/Roaming")
    return path_from("XDG_CONFIG_HOME", Path.home() / ".config")


def application_data() -> Path:
    """Where Electron applications keep their folders."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return config_home()


def existing(root: Path, *names: str) -> list[str]:
    return [name for name in names if (root / name).is_file()]


def with_imported_agents_md(root: Path, names: list[str]) -> list[str]:
    """Those files, and also the root's AGENTS.md if one of them has a line that imports it."""
    for name in names:
        with suppress(OSError):
            line = _IMPORTS_AGENTS_MD.search(_NOT_PROSE.sub(b"", (root / name).read_bytes()))
            is_in_a_subfolder = "/" in name
            if line and (b"../" in line[0]) == is_in_a_subfolder:
                return [*names, "AGENTS.md"]
    return names
