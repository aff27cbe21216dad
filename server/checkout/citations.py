"""Finding the paths and identifiers that a learning names, and that exist now."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Literal

from journal.code.records import OTHER_FILES, Citation
from server.checkout import files, names, usage
from server.checkout.git import Git, decoded

CITATIONS = 20
_CANDIDATES = 50
_NEAR_FILES = 50


def cite(
    git: Git, text: str, about: Sequence[str] = (), changed: Sequence[str] = ()
) -> tuple[Citation, ...] | None:
    """`about` are the learning's own files, and `changed` its ticket's. None if git cannot say.

    An identifier is sought in those first, which usually spares a search of the whole checkout.
    """
    words = {word: _relative(git.folder, word) for word in names.paths_in(text)[:_CANDIDATES]}
    known = _resolve(git, [*about[:_CANDIDATES], *words.values()], changed)
    if known is None:
        return None
    paths = list(dict.fromkeys(known.values()))
    # In `parse_args.py`, parse_args is not an identifier.
    stems = {posixpath.basename(path).partition(".")[0] for path in paths if "." in path}
    wanted = [each for each in names.identifiers_in(text).items() if each[0] not in stems]
    identifiers = _locate(git, dict(wanted[:CITATIONS]), [*paths, *changed][:_NEAR_FILES])
    return (*(Citation("path", path) for path in paths), *identifiers)[:CITATIONS]


def _relative(root: str, word: str) -> str:
    top = root.replace("\\", "/").rpartition(":")[2].rstrip("/") + "/"
    return word.removeprefix(top).removeprefix("./").rstrip("/")


def _resolve(git: Git, words: list[str], changed: Sequence[str]) -> dict[str, str] | None:
    """The path that each word names. What git ignores is left out: another clone lacks it."""
    words = [word for word in dict.fromkeys(words) if files.is_relative(word)]
    present = [word for word in words if files.info(git.folder, word)]
    endings = [word for word in words if word not in present and "." in word[1:]]
    found = {word: word for word in present if word in changed}
    if unsure := [word for word in present if word not in found]:
        listed = git.run(
            "ls-files", "-z", "--cached", "--others", "--exclude-standard", paths=unsure
        )
        if listed is None:
            return None
        listing = "\0" + decoded(listed)
        found |= {w: w for w in unsure if f"\0{w}\0" in listing or f"\0{w}/" in listing}
    if endings:
        listed = git.run("ls-files", "-z", "--cached")
        if listed is None:
            return None
        for word in endings:
            # `core.py` names src/core.py, if nothing else ends so.
            matches = {path for path in changed if path.endswith(f"/{word}")}
            matches = matches or set(_ending_in(decoded(listed), word))
            if len(matches) == 1 and files.info(git.folder, path := matches.pop()):
                found[word] = path
    return {word: found[word] for word in words if word in found}


def _ending_in(listing: str, word: str) -> Iterator[str]:
    at = 0
    while (at := listing.find(f"/{word}\0", at) + 1) > 0:
        yield listing[listing.rfind("\0", 0, at) + 1 : at + len(word)]


def _locate(git: Git, wanted: dict[str, bool], near: list[str]) -> Iterator[Citation]:
    found = usage.in_files(git, wanted, list(dict.fromkeys(near))) or {}
    elsewhere = [name for name, each in found.items() if not each.defined]
    found |= usage.anywhere(git, elsewhere) or {}
    for name, each in found.items():
        if each.defined or (each.mentioned and wanted[name]):
            home, *also = each.defined or each.mentioned
            kind: Literal["definition", "mention"] = "definition" if each.defined else "mention"
            yield Citation(kind, home, name, tuple(also[:OTHER_FILES]))
