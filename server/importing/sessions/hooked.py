"""Telling which of a transcript's edits the session's hooks have recorded already."""

from collections import defaultdict
from typing import NamedTuple

from journal.code import fingerprints
from journal.code.records import FileChange
from projections.shown import past_sessions
from projections.state import State
from projections.systems import work

_SAME_MOMENT = 60.0
"""How many seconds may lie between an edit in a transcript and its hook."""


class _Recorded(NamedTuple):
    at: float
    lines: frozenset[int]


class HookedEdits:
    """Those of one session. Hooks keep no id for an edit, so it is known by its file and lines."""

    def __init__(self, state: State, session: str) -> None:
        self._unmatched: dict[str, list[_Recorded]] = defaultdict(list)
        for record in work.records_of(state, session):
            if record.is_certain and not past_sessions.import_of(state, record):
                code = work.code_of(state, record)
                for file in code.changed:
                    self._unmatched[file.path].append(_Recorded(code.at or 0, _digests(file)))

    def take(self, file: FileChange, at: float, *, whole_lines: bool) -> bool:
        """Whether hooks recorded this change. Each of their records answers for one only.

        Without `whole_lines` its lines may differ from theirs, and then the time decides.
        """
        recorded, lines = self._unmatched.get(file.path, []), _digests(file)
        alike = [
            edit for edit in recorded if 2 * len(edit.lines & lines) >= len(edit.lines | lines)
        ]
        if not alike and (not whole_lines or file.lines is None):
            alike = [edit for edit in recorded if abs(edit.at - at) < _SAME_MOMENT]
        if alike:
            recorded.remove(min(alike, key=lambda edit: abs(edit.at - at)))
        return bool(alike)


def _digests(file: FileChange) -> frozenset[int]:
    return frozenset(line.text for line in fingerprints.unpack(file.lines))
