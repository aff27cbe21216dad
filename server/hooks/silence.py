"""How a tool hook knows, without loading the journal, that it has nothing to say.

A whole hook leaves a mark: where the log ended, and checksums of the terms of the checkout's
learnings. It holds until the log gains a fact that could change an answer. In any doubt, the whole
hook runs.
"""

import json
from array import array
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from journal.files import glance
from server.checkout import session_files
from server.checkout.files import path_in
from server.checkout.session_files import SessionFiles
from server.hooks.input import HookInput

CHANGE_NOTHING = {
    *("agent_session.addressed", "agent_session.began", "agent_session.holds"),
    *("agent_session.worked", "items.shown"),
}
"""The facts that busy agents append most. None can give another hook something to say."""


class QuietMark(NamedTuple):
    root: str
    log_end: glance.End | None = None
    """None while the session is owed something."""
    projects: tuple[str, ...] = ()
    settled: tuple[str, ...] = ()
    """The files whose learnings the session has."""
    terms: bytes = b""
    """The `checksums` of the terms of the projects' learnings."""

    def holds(self) -> bool:
        """Whether the log has gained nothing that could change an answer."""
        gained = glance.facts_after(self.log_end) if self.log_end else None
        return gained is not None and gained <= CHANGE_NOTHING

    def answers(self, given: HookInput) -> bool:
        """Whether the session has all that this hook could show it."""
        from_our_tools = given.ticket or given.learnings
        if given.event != "tool" or given.edits or given.error or from_our_tools:
            return False
        paths = [path_in(self.root, file) for file in given.files if file not in self.settled]
        return self.holds() and not any(self._may_be_named(path) for path in paths if path)

    def _may_be_named(self, path: str) -> bool:
        """Whether a learning may name the file. A chance match only costs a whole hook."""
        if not self.terms:
            return False
        from projections.search.text.paths import any_term

        return any(checksums([term]) in self.terms for term in any_term(path))


def checksums(terms: Iterable[str]) -> bytes:
    """Four bytes for each term, so that the mark holds no word of a learning."""
    lines = "\0".join(terms).encode(errors="replace")
    return array("I", map(crc32, lines.split(b"\0"))).tobytes() if lines else b""


def read(files: SessionFiles, session: str, root: str) -> QuietMark:
    """The session's mark for a checkout. Without one, a mark that never holds."""
    return _read(files.path(session, root, "quiet"))


def _read(path: str) -> QuietMark:
    fields, _, terms = session_files.read(path).partition(b"\n")
    with suppress(ValueError, TypeError):
        root, end, projects, settled, checksum = json.loads(fields)
        if crc32(terms) == checksum:
            return QuietMark(root, end and tuple(end), tuple(projects), tuple(settled), terms)
    return QuietMark("")


def write(files: SessionFiles, session: str, mark: QuietMark) -> None:
    fields = json.dumps(
        [mark.root, mark.log_end, mark.projects, mark.settled, crc32(mark.terms)]
    ).encode()
    files.write(files.path(session, mark.root, "quiet"), fields + b"\n" + mark.terms)


def visited(files: SessionFiles, session: str) -> list[str]:
    """The checkouts in which it has had a hook, the latest first."""
    return [root for path in files.all("quiet", session) if (root := _read(path).root)]
