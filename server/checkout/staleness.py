"""Checking a learning's citations against a checkout as it is now.

A citation that holds costs one look at its file. Git is asked only about those that do not.
What cannot be checked, without git or in the time, counts as true.
"""

import re
from functools import cache, cached_property, partial

from journal.code.records import OTHER_FILES, Citation, Code, Stale
from server.checkout import files, names, usage
from server.checkout.git import Git, decoded
from server.checkout.moves import Moves, is_rename

_READ_FILES = 2000
_MASKED = re.compile(r"\*{6}|\[masked:|\\udc")


class Checker:
    """For one call: it remembers what it has seen."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._moves = Moves(git)
        self._read = cache(partial(files.read, git.folder))
        self._doubts = cache(self._doubt)
        self._verdicts = cache(self._verdict)

    def is_stale(self, code: Code) -> bool:
        """Cheaper than `stale`, since it does not ask where a thing went."""
        doubted = list(filter(self._doubts, code.cites))
        sure = any(each.kind != "mention" and not each.also for each in doubted)
        return sure or any(self._verdicts(each, code.commit) for each in doubted)

    def stale(self, code: Code) -> list[Stale]:
        """An identifier that only went along with its file is not told apart from it."""
        doubted = filter(self._doubts, code.cites)
        found = {each: stale for each in doubted if (stale := self._verdicts(each, code.commit))}
        went = {(each.path, stale.to) for each, stale in found.items() if each.kind == "path"}
        return [
            stale
            for each, stale in found.items()
            if each.kind == "path" or stale.change != "moved" or (each.path, stale.to) not in went
        ]

    def _doubt(self, citation: Citation) -> bool:
        paths = (citation.path, *citation.also)
        if not self._git.seconds_left or any(map(_MASKED.search, (citation.name, *paths))):
            return False
        if not all(self._fails(citation, path) for path in paths):
            return False
        return self._sparse is not None and not any(
            f"\0S {path}{end}" in self._sparse for path in paths for end in "\0/"
        )

    def _fails(self, citation: Citation, path: str) -> bool:
        if files.is_missing(self._git.folder, path):
            return True
        content = self._read(path) if citation.kind != "path" else None
        return content is not None and not _holds(citation, content)

    @cached_property
    def _sparse(self) -> str | None:
        """A listing, if this checkout leaves out files that its branch has. None without git."""
        sparse = self._git.text("config --get", "--bool", "--default=false", "core.sparseCheckout")
        if sparse == "false":
            return ""
        listed = self._git.run("ls-files", "-z", "-t")
        return None if listed is None else "\0" + decoded(listed)

    def _verdict(self, citation: Citation, commit: str | None) -> Stale | None:
        if citation.kind == "path":
            went = self._moves.of_path(citation.path)
            if went is None:
                return Stale(citation.path, "gone")
            return Stale(
                citation.path, "renamed" if is_rename(citation.path, went) else "moved", went
            )
        now = self._usage(citation, commit)
        if now is None:
            return None
        if citation.kind == "mention":
            return None if now.mentioned else Stale(citation.name, "gone")
        return None if now.defined and citation.also else self._of_definition(citation, now.defined)

    def _usage(self, citation: Citation, commit: str | None) -> usage.Usage | None:
        """If every file that had it is known, only those changed since can have it now."""
        changed = None
        if commit and len(citation.also) < OTHER_FILES:
            changed = self._moves.changed_since(commit, [citation.path, *citation.also])
        if changed is None or len(changed) > _READ_FILES:
            found = usage.anywhere(self._git, [citation.name])
        else:
            found = usage.in_files(self._git, [citation.name], sorted(set(changed)))
        return found[citation.name] if found else None

    def _of_definition(self, citation: Citation, places: list[str]) -> Stale:
        name, home = citation.name, citation.path
        if files.is_missing(self._git.folder, home):
            home = self._moves.of_path(home) or home
        if places:
            places = [home] if home in places else places
            return Stale(name, "moved", places[0] if len(places) == 1 else None)
        other = self._moves.of_name(name, home)
        if other and _holds(Citation("definition", home, other), self._read(home) or b""):
            return Stale(name, "renamed", other)
        return Stale(name, "gone")


def _holds(citation: Citation, content: bytes) -> bool:
    name = citation.name
    return any(
        citation.kind == "mention" or name in {*names.defined_by(line), names.assigned_by(line)}
        for line in names.lines_with(name, content)
    )
