"""Citations for all the learnings of an import, from one pass over the checkout.

`remember` asks git about each learning, which for thousands would take minutes.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from journal.code.records import OTHER_FILES, Citation, Code
from server.checkout import files, names, status
from server.checkout.citations import CITATIONS
from server.checkout.git import Git

SECONDS = 30.0
_WORDS_ONLY = re.sub(rb"\W", b" ", bytes(range(256)))
"""For `bytes.translate`: it turns all that is no part of a word into spaces."""


class Citer:
    """`learnings` maps each text to the files that it is said to be about."""

    def __init__(self, root: str, learnings: Mapping[str, Sequence[str]]) -> None:
        self._git = Git(root, SECONDS)
        self._head = status.head(self._git)
        listed = self._git.text("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        self._files = list(dict.fromkeys(filter(None, (listed or "").split("\0"))))
        self._not_ascii = [path for path in self._files if not path.isascii()]
        self._paths = set(self._files)
        """The files, and the folders above them."""
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self._files:
            self._by_name[posixpath.basename(path)].append(path)
            while (path := posixpath.dirname(path)) and path not in self._paths:
                self._paths.add(path)
        self._named = {text: self._paths_in(text, about) for text, about in learnings.items()}
        self._identifiers = {text: self._identifiers_in(text) for text in learnings}
        self._defined: dict[str, list[str]] = defaultdict(list)
        self._mentioned: dict[str, list[str]] = defaultdict(list)
        """These two give the files for an identifier."""
        self.finished = self._search() and self._git.seconds_left > 0
        """False if the time ran out, so that some identifiers are not cited."""

    def code(self, text: str) -> Code | None:
        """What one of the learnings cites. None if it cites nothing."""
        paths = (Citation("path", path) for path in self._named[text])
        cites = (*paths, *self._located(text))[:CITATIONS]
        return replace(self._head, cites=cites) if self._head and cites else None

    def _paths_in(self, text: str, about: Sequence[str]) -> list[str]:
        """The paths of the checkout that a learning names, each beyond doubt."""
        root = self._git.folder
        found = []
        in_cjk, rest = names.cjk_paths_in(text, lambda: self._not_ascii)
        for word in (*about, *in_cjk, *names.paths_in(rest)):
            word = word.removeprefix(f"{root}/").removeprefix("./").rstrip("/")
            # `core.py` names src/core.py, if nothing else ends so.
            same_name = self._by_name.get(posixpath.basename(word), []) if "." in word[1:] else []
            ending = (path for path in same_name if path.endswith(f"/{word}"))
            matches = [word] if word in self._paths else list(ending)
            if len(matches) == 1 and files.info(root, matches[0]):
                found += matches
        return list(dict.fromkeys(found))

    def _identifiers_in(self, text: str) -> dict[str, bool]:
        """The identifiers that it names, each with whether it can only be code."""
        stems = {posixpath.basename(path).partition(".")[0] for path in self._named[text]}
        identifiers = names.identifiers_in(text)
        found = [(name, is_code) for name, is_code in identifiers.items() if name not in stems]
        return dict(found[:CITATIONS])

    def _search(self) -> bool:
        """Find the files that define or mention each identifier. False if the time ran out.

        Files that the learnings name come first, as they are the likeliest to matter.
        """
        wanted = {name.encode() for found in self._identifiers.values() for name in found}
        named = (path for paths in self._named.values() for path in paths)
        for path in dict.fromkeys((*named, *self._files)):
            if not wanted:
                break
            if not self._git.seconds_left:
                return False
            content = None if names.is_prose(path) else files.read(self._git.folder, path)
            if content is None or files.is_binary(content):
                continue
            for word in wanted.intersection(content.translate(_WORDS_ONLY).split()):
                name = word.decode()
                self._mentioned[name].append(path)
                if any(name in names.defined_by(line) for line in names.lines_with(name, content)):
                    self._defined[name].append(path)
        return True

    def _located(self, text: str) -> Iterator[Citation]:
        """A citation for each identifier of a learning that was found."""
        near = self._named[text]
        for name, is_code in self._identifiers[text].items():
            defined = self._defined.get(name, [])
            homes = [path for path in near if path in defined] or defined
            if homes:
                yield Citation("definition", homes[0], name, tuple(homes[1 : 1 + OTHER_FILES]))
            elif is_code and self.finished and (homes := self._mentioned.get(name, [])):
                yield Citation("mention", homes[0], name, tuple(homes[1 : 1 + OTHER_FILES]))
