"""Choosing the learnings that a person asks to list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from projections.learnings import privacy, rows
from projections.learnings.rows import Listed
from projections.learnings.visible import Visible
from server.learnings import standing
from server.pipeline.stale import Staleness


@dataclass(frozen=True, kw_only=True)
class Filter:
    words: Sequence[str] = ()
    """In lower case."""
    pinned: bool = False
    rules: bool = False
    stale: bool = False
    disputed: bool = False
    author: str = ""
    file: str = ""
    outcome: str | None = None
    since: str | None = None
    until: str | None = None
    hidden_too: bool = False

    def passes(self, row: Listed) -> bool:
        text, ts = f"{row.learning} {row.task}".casefold(), row.timestamp
        return (
            all(word in text for word in self.words)
            and (row.pinned or not self.pinned)
            and (row.rule or not self.rules)
            and (bool(row.stale) or not self.stale)
            and (row.disputed or not self.disputed)
            and self.author.casefold() in row.author.casefold()
            and (not self.file or any(_overlap(self.file, file) for file in row.files))
            and self.outcome in (None, row.outcome)
            and (self.since or ts) <= ts <= (self.until or ts)
        )


def matching(visible: Visible, chosen: Filter, staleness: Staleness) -> Iterator[Listed]:
    """Pins first, then the rules as a briefing has them, and then the newest."""
    every = visible.every(withdrawn_too=chosen.hidden_too)
    every = [learning for learning in every if learning.n not in visible.never_listed]
    found = dict.fromkeys([*standing.every(visible).shown, *every])
    private = privacy.every_private(visible.state)
    listed = (rows.listed(visible, learning, staleness.of(learning), private) for learning in found)
    return filter(chosen.passes, listed)


def _overlap(one: str, other: str) -> bool:
    """The same path, or one in the other's folder."""
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
