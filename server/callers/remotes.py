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
    for pattern, replacement in _SPELLINGS:
        if found := re.fullmatch(pattern, name):
            name = found.expand(replacement)
    return name


def host_and_path(remote: str) -> str | None:
    """As the URL has them. The first release named a shared log's projects so."""
    found = _URL.fullmatch(remote) or _SCP.fullmatch(remote)
    if found is None:
        return None
    path = re.split("[?#]", found[2] or "")[0]
    return f"{found[1]}/{path.strip('/')}".lower().removesuffix(".git").rstrip("/") or None


def given_name(name: str) -> str:
    """A name that a person chose. It may be a remote's URL."""
    return canonical(name) or respelled(name.lower())


def on_the_network(path: str) -> bool:
    """To look at such a path would call another machine."""
    return path.startswith(("//", "\\\\"))


def local_path(remote: str) -> str | None:
    """The folder that a remote names, if it names no host."""
    if remote.startswith("file://"):
        return re.sub("^/(?=[A-Za-z]:)", "", unquote(remote.removeprefix("file://")))
    # To git, a colon after the first slash is part of a path.
    hosted = re.match(r"[^/\\]{2,}:", remote)
    return None if hosted else remote
