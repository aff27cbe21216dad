"""What a repository is called on every machine: the name that it was given, or its remote."""

import configparser
import re
from pathlib import Path

_CONFIG_BYTES = 1024 * 1024
_URL = re.compile(
    r"[A-Za-z][\w+.-]*://(?:.*@)?(\[[0-9A-Fa-f:.]*+\]|[^/:@]*+)(?::[0-9]*)?(/.*)?", re.DOTALL
)
_SCP = re.compile(r"(?:.*@)?([\w.-]{2,}):(.+)", re.DOTALL)
_SECTION = re.compile(r'\[\s*(journal|remote\s+"[^"]*")\s*\]', re.IGNORECASE)


def canonical(remote: str) -> str | None:
    """`host/owner/name`, the same over SSH and HTTPS, with no credentials. None if not a remote."""
    found = _URL.fullmatch(remote) or _SCP.fullmatch(remote)
    if found is None:
        return None
    path = re.split("[?#]", found[2] or "")[0]
    return f"{found[1]}/{path.strip('/')}".lower().removesuffix(".git").rstrip("/") or None


def name_in(git_folder: Path) -> str | None:
    """From the repository's own config, which a clone does not bring with it."""
    config = _read(git_folder / "config")
    if given := _value(config, "journal", "project"):
        return canonical(given) or given.lower()
    remotes = sorted(config.sections(), key=lambda section: section != 'remote "origin"')
    url = next(filter(None, (_value(config, section, "url") for section in remotes)), "")
    return canonical(f"file://{url}" if url.startswith("/") else url)


def _read(path: Path) -> configparser.ConfigParser:
    config = configparser.ConfigParser(
        strict=False,
        interpolation=None,
        allow_no_value=True,
        delimiters=("=",),
        inline_comment_prefixes=("#", ";"),
    )
    try:
        if path.is_file():
            with path.open("rb") as file:
                text = file.read(_CONFIG_BYTES).decode("utf-8-sig", errors="replace")
            config.read_file(_our_sections(text))
    except (OSError, configparser.Error):
        pass  # What was read before the fault stands.
    return config


def _our_sections(text: str) -> list[str]:
    """Unindented, which configparser needs, and without the aliases that it cannot read."""
    kept, ours = [], False
    for line in map(str.strip, text.split("\n")):
        if line.startswith("["):
            ours = bool(_SECTION.match(line))
            line = line.lower()
        if ours:
            kept.append(line)
    return kept


def _value(config: configparser.ConfigParser, section: str, key: str) -> str:
    return (config.get(section, key, fallback=None) or "").strip('"')
