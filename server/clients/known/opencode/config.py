"""OpenCode's settings in a folder, which it merges from several files."""

import os
import re
from pathlib import Path

from server.clients.known.opencode.client import CONFIG_NAMES, folders_up_to_the_checkout, home
from server.clients.loose_json import Json, mapping, merged
from server.clients.setup import jsonc

_BEFORE_A_RELATIVE_PATH = re.compile(r"\{file:(?![/~]|[A-Za-z]:)")


def merged_config(folder: str) -> Json:
    """Those of the user, under those of a project if `folder` is not empty. Raises OSError."""
    config: Json = {}
    for file in filter(os.path.isfile, _files(folder)):
        config = merged(config, _parsed(_text_of(file), str(file)))
    content = os.environ.get("OPENCODE_CONFIG_CONTENT", "")
    return merged(config, _parsed(content, "OPENCODE_CONFIG_CONTENT"))


def _files(folder: str) -> list[Path]:
    """A later one wins."""
    files = [home() / name for name in ("config.json", *CONFIG_NAMES)]
    if named := os.environ.get("OPENCODE_CONFIG"):
        files.append(Path(named).absolute())
    projects = folders_up_to_the_checkout(folder)
    places = [*projects, *(place / ".opencode" for place in (*projects, Path.home()))]
    if named := os.environ.get("OPENCODE_CONFIG_DIR"):
        places.append(Path(named).absolute())
    return files + [place / name for place in places for name in CONFIG_NAMES]


def _text_of(file: Path) -> str:
    """With each path in a `{file:…}` made absolute, so that it means the same in any folder."""
    start = "{file:" + file.parent.as_posix() + "/"
    return _BEFORE_A_RELATIVE_PATH.sub(lambda _: start, file.read_text("utf-8-sig", "replace"))


def _parsed(text: str, source: str) -> Json:
    try:
        return mapping(jsonc.load(text))
    except (ValueError, RecursionError):
        raise OSError(None, "It is not JSON", source) from None
