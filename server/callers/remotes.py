"""One spelling for all the URLs of a hosted repository."""

import re
from urllib.parse import unquote

_URL = re.compile(
    r"[A-Za-z][\w+.-]*://(?:.*@)?(\[[0-9A-Fa-f:.]*+\]|[^/:@]*+)(?::[0-9]*)?(/.*)?", re.DOTALL
)
_SCP = re.compile(r"(?:.*@)?([\w.-]{2,}):(.+)", re.DOTALL)
_HELPER = re.compile(r"^[A-Za-z][\w+.-]*::")
# Hosts that put one repository at several addresses. Each rule sees what those before it made.
_SPELLINGS = (
    (r"(?:ssh|altssh|www)\.(github\.com|gitlab\.com|bitbucket\.org)/(.+)", r"\1/\2"),
    (
        r"(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/([^/]+/[^/]+)/([^/]+)",
        r"dev.azure.com/\1/_git/\2",
    ),
    (r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(.+)", r"dev.azure.com/\1/\2"),
    (r"(dev\.azure\.com/[^/]+)/_git/([^/]+)", r"\1/\2/_git/\2"),
    # Bitbucket Server, which has /scm/ over HTTPS only.
    (r"([^/]+)(?:/bitbucket|/stash|/git)?/scm/([^/]+/[^/]+)", r"\1/\2"),
)


def canonical(remote: str) -> str | None:
    """`host/owner/name`, the same over SSH and HTTPS, with no credentials. None if not a remote."""
    name = host_and_path(_HELPER.sub("", remote))
    if name and unquote(name).isprintable():
        name = unquote(name).lower()
    return respelled(name) if name else None


def respelled(name: str) -> str:
    """The one spelling of a `host/path` that its host serves at several addresses."""
    for pattern, replacement in _SPELLINGS:
        if match := re.fullmatch(pattern, name):
            name = match.expand(replacement)
    return name


def host_and_path(remote: str) -> str | None:
    """`host/path` as the URL spells them, in lower case. None if it is no remote's URL.

    The first release named a shared log's projects so.
    """
    match = _URL.fullmatch(remote) or _SCP.fullmatch(remote)
    if match is None:
        return None
    path = re.split("[?#]", match[2] or "")[0]
    return f"{match[1]}/{path.strip('/')}".lower().removesuffix(".git").rstrip("/") or None


def given_name(name: str) -> str:
    """The one spelling of a name that a person chose, which may be a remote's URL."""
    return canonical(name) or respelled(name.lower())


def on_the_network(path: str) -> bool:
    """Whether the path is a network share's. To look at it would call another machine."""
    return path.startswith(("//", "\\\\"))


def local_path(remote: str) -> str | None:
    """The folder that a remote names, if it names no host."""
    if remote.startswith("file://"):
        return re.sub("^/(?=[A-Za-z]:)", "", unquote(remote.removeprefix("file://")))
    # To git, a colon after the first slash is part of a path.
    hosted = re.match(r"[^/\\]{2,}:", remote)
    return None if hosted else remote
