"""How a tool hook knows, without loading the journal, that it has nothing to say.

A whole hook leaves a note: where the log ended, and checksums of the terms of the checkout's
learnings. It holds until the log gains a fact that could change an answer. In any doubt, the whole
hook runs.
"""

import json
import os
import re
from array import array
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from server.checkout import session_files
from server.checkout.files import path_in
from server.checkout.session_files import SessionFiles
from server.hooks.input import HookInput

_NEW_BYTES = 512 * 1024
_FACT = rb'\{"type":"([^"]+)"'
CHANGE_NOTHING = {
    *("agent_session.addressed", "agent_session.began", "agent_session.holds"),
    *("agent_session.worked", "items.shown"),
}
"""The facts that busy agents append most. None can give another hook something to say."""


class QuietMark(NamedTuple):
    root: str
    log_end: tuple[str, int] | None = None
    """The last file's path and size. None while the session is owed something."""
    projects: tuple[str, ...] = ()
    settled: tuple[str, ...] = ()
    """The files whose learnings the session has."""
    terms: bytes = b""

    def holds(self) -> bool:
        if self.log_end is None:
            return False
        path, size = self.log_end
        now = log_end(os.path.dirname(os.path.dirname(path)))
        if now is None or now[0] != path or not size <= now[1] <= size + _NEW_BYTES:
            return False
        with suppress(OSError), open(path, "rb") as file:
            file.seek(size)
            lines = file.read(now[1] - size).splitlines()
            return all(map(_changes_nothing, lines))
        return False

    def answers(self, given: HookInput) -> bool:
        """Whether the session has all that this hook could show it."""
        ours = given.ticket or given.learnings
        if given.event != "tool" or given.edits or given.error or ours or not self.holds():
            return False
        paths = [path_in(self.root, each) for each in given.files if each not in self.settled]
        return not (self.terms and any(map(self._may_be_named, filter(None, paths))))

    def _may_be_named(self, path: str) -> bool:
        from projections.search.text.paths import any_term

        return any(checksums([term]) in self.terms for term in any_term(path))


def _changes_nothing(line: bytes) -> bool:
    head, is_whole, _ = line.partition(b',"body":')
    facts = {each.decode(errors="replace") for each in re.findall(_FACT, head)}
    return head.startswith(b'{"hash":"') and bool(is_whole) and facts <= CHANGE_NOTHING


def checksums(terms: Iterable[str]) -> bytes:
    lines = "\0".join(terms).encode(errors="replace")
    return array("I", map(crc32, lines.split(b"\0"))).tobytes() if lines else b""


def log_end(store_folder: "os.PathLike[str] | str") -> tuple[str, int] | None:
    """None unless the log is in files."""
    folder = os.path.join(store_folder, "log")
    with suppress(OSError, ValueError):
        last = max(each for each in os.listdir(folder) if re.fullmatch(r"\d+\.jsonl", each))
        return (path := os.path.join(folder, last)), os.path.getsize(path)
    return None


def read(files: SessionFiles, session: str, root: str) -> QuietMark:
    """The session's note for a checkout. Without one, a note that never holds."""
    return _read(files.path(session, root, "quiet"))


def _read(path: str) -> QuietMark:
    fields, _, terms = session_files.read(path).partition(b"\n")
    with suppress(ValueError, TypeError):
        root, end, projects, settled, checksum = json.loads(fields)
        if crc32(terms) == checksum:
            return QuietMark(root, end and tuple(end), tuple(projects), tuple(settled), terms)
    return QuietMark("")


def write(files: SessionFiles, session: str, note: QuietMark) -> None:
    fields = json.dumps([*note[:-1], crc32(note.terms)]).encode()
    files.write(files.path(session, note.root, "quiet"), fields + b"\n" + note.terms)


def visited(files: SessionFiles, session: str) -> list[str]:
    """The checkouts in which it has had a hook, the latest first."""
    return [root for each in files.all("quiet", session) if (root := _read(each).root)]
