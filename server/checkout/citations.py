"""Finding the paths and identifiers that a learning names, and that exist now."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.code.records import OTHER_FILES, Citation
from server.checkout import files, names, usage
from server.checkout.git import Git, decoded
from server.checkout.tree import Tree

CITATIONS = 20
_CANDIDATES = 50
_NEAR_FILES = 50
_LISTING = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")


class Cited(NamedTuple):
    found: tuple[Citation, ...]
    complete: bool
    """False if git failed or ran out of time, so that some may be lacking."""


def cite(git: Git, text: str, about: Sequence[str] = (), changed: Sequence[str] = ()) -> Cited:
    """The paths and identifiers that a text names, and that the checkout has.

    `about` are the learning's own files, and `changed` its ticket's. An identifier is sought in
    those first, which usually spares a search of the whole checkout.
    """
    tree = Tree(git)
    in_cjk, rest = names.cjk_paths_in(text, lambda: (git.text(*_LISTING) or "").split("\0"))
    words = [_relative(git.folder, word) for word in names.paths_in(rest)]
    known = _resolve(tree, [*about[:_CANDIDATES], *[*in_cjk, *words][:_CANDIDATES]], changed)
    if known is None:
        return Cited((), complete=False)
    paths = list(dict.fromkeys(known.values()))
    # In `parse_args.py`, parse_args is not an identifier.
    stems = {posixpath.basename(path).partition(".")[0] for path in paths if "." in path}
    named = names.identifiers_in(text).items()
    wanted = [(name, is_code_shaped) for name, is_code_shaped in named if name not in stems]
    identifiers = _locate(tree, dict(wanted[:CITATIONS]), [*paths, *changed][:_NEAR_FILES])
    found = (*(Citation("path", path) for path in paths), *identifiers.found)
    return Cited(found[:CITATIONS], identifiers.complete)


def _relative(root: str, word: str) -> str:
    """A word as a path from the checkout's top, also if it is an absolute one inside it."""
    # A word of the text has lost its drive letter at the colon.
    absolute = os.path.splitdrive(root)[0] + word
    inside = files.path_in(root, absolute) if word.startswith("/") and "\0" not in word else None
    return inside or word.removeprefix("./").rstrip("/")


def _resolve(tree: Tree, words: list[str], changed: Sequence[str]) -> dict[str, str] | None:
    """The path that each word names. What git ignores is left out: another clone lacks it."""
    git = tree.git
    words = [word for word in dict.fromkeys(words) if files.is_relative(word)]
    present = [word for word in words if tree.has(word)]
    endings = [word for word in words if word not in present and "." in word[1:]]
    found = {word: word for word in present if word in changed}
    if unsure := [word for word in present if word not in found]:
        listed = git.run(*_LISTING, paths=unsure)
        if listed is None:
            return None
        listing = "\0" + decoded(listed)
        for word in unsure:
            if f"\0{word}\0" in listing or f"\0{word}/" in listing:
                found[word] = word
    if endings:
        listed = git.run("ls-files", "-z", "--cached")
        if listed is None:
            return None
        for word in endings:
            # `core.py` names src/core.py, if nothing else ends so.
            matches = {path for path in changed if path.endswith(f"/{word}")}
            matches = matches or set(_ending_in(decoded(listed), word))
            if len(matches) == 1 and tree.has(path := matches.pop()):
                found[word] = path
    return {word: found[word] for word in words if word in found}


def _ending_in(listing: str, word: str) -> Iterator[str]:
    """The paths of a NUL-separated listing that end in `/word`, found without splitting it."""
    at = 0
    while (at := listing.find(f"/{word}\0", at) + 1) > 0:
        yield listing[listing.rfind("\0", 0, at) + 1 : at + len(word)]


def _locate(tree: Tree, wanted: dict[str, bool], near: list[str]) -> Cited:
    """Cite the identifiers, searching the whole checkout for those that `near` does not define."""
    nearby = usage.in_files(tree, wanted, list(dict.fromkeys(near))) or {}
    others = [name for name in wanted if not (name in nearby and nearby[name].defined)]
    elsewhere = usage.anywhere(tree, others)
    return Cited(tuple(_citations(nearby | (elsewhere or {}), wanted)), elsewhere is not None)


def _citations(usages: dict[str, usage.Usage], wanted: dict[str, bool]) -> Iterator[Citation]:
    """Where each name is defined, or else mentioned if `wanted` says it is shaped like code."""
    for name, files_with in usages.items():
        if files_with.defined:
            home, *also = files_with.defined
            yield Citation("definition", home, name, tuple(also[:OTHER_FILES]))
        elif files_with.mentioned and wanted[name]:
            home, *also = files_with.mentioned
            yield Citation("mention", home, name, tuple(also[:OTHER_FILES]))
