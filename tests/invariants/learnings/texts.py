"""Texts that can be told apart in any output, because each holds a word that no other does."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

SHOP, BLOG, FORK, GLOBAL = "shop", "blog", "fork", "global"
"""The projects. The fork begins as a clone of the shop, and becomes its heir."""
TOKEN = "ci"
"""The user whose agent calls over HTTP."""
COMMON_WORD = "ledger"
"""It is in every text, so one search finds all that a reader is shown."""

_MARKER = re.compile(r"zq[a-z]{7}k")
_LETTERS = "bcdfghjlmnprtvw"


class Seat(NamedTuple):
    """A user at work in a project, and the name of the log that they write to."""

    user: str
    project: str
    log: str

    def __str__(self):
        return f"{self.user} in the {self.project}"


@dataclass(eq=False)
class Text:
    """A task, a thought, a reason or a quote, unless it is a `Learning`."""

    kind: str
    text: str
    writer: Seat
    project: str
    logs: set
    """Those that hold it."""
    always_private: bool = False
    """Once a text has been public, the audit may go on telling of it."""
    travels_with: "Learning | None" = None
    also_of: set = field(default_factory=set)
    """The projects that it was moved from or to, whose history may tell of it."""

    @property
    def marker(self):
        (marker,) = markers_in(self.text)
        return marker

    def __str__(self):
        return f"the {self.kind} {self.marker} by {self.writer}"


@dataclass(eq=False)
class Mark:
    kind: str
    """One of pinned, forgotten and reverted."""
    logs: set
    by_an_agent: bool = False
    only_in: str | None = None
    """The heir that set it, if its former project is to stay as it was."""
    at: int = 0
    """How many texts had been written."""
    with_its_ticket: bool = False
    lifted_in: set = field(default_factory=set)


@dataclass(eq=False)
class Learning(Text):
    id: str = ""
    """Empty if the call that wrote it was refused."""
    by_a_person: bool = False
    private_to: dict = field(default_factory=dict)
    rule_of: dict = field(default_factory=dict)
    """Both by log, a user."""
    private_through: "Learning | None" = None
    """The private learning that it corrects or echoes, if that alone makes it private."""
    waits: bool = False
    corrects: list = field(default_factory=list)
    corrected_by: list = field(default_factory=list)
    sets_aside: list = field(default_factory=list)
    """Those of `corrects` that it hides only from readers who see it."""
    spares: set = field(default_factory=set)
    """Pairs of a log and one of `corrects` that was its owner's rule when this arrived there."""
    would_replace: list = field(default_factory=list)
    """Of a proposal: what it corrects once its owner has kept it."""
    agents_wording: "Learning | None" = None
    """Of a rule that a hook made of the user's sentence: the proposal."""
    marks: list = field(default_factory=list)
    guarded: bool = False
    """A pin that raced with an agent's correction."""
    spared: bool = False
    """A pin that raced with an agent's revert of its ticket."""
    was_moved: bool = False
    """To its project, since the fork parted from the shop."""
    was_shared: bool = False
    """By name, after which it does not become private again."""
    ticket: str = ""
    imported_from: str = ""
    echo_of: "Learning | None" = None
    arrived: dict = field(default_factory=dict)
    """By log, how many texts had been written when sync brought it there."""
    has_left: bool = False
    """Sync has published it."""


def markers_in(output):
    return set(_MARKER.findall(output))


def new_marker(random):
    return f"zq{''.join(random.choices(_LETTERS, k=7))}k"


def new_sentence(random, start="Keep"):
    """It passes for English, permits nothing, and is too unlike any other to count as its echo."""
    nouns = ["".join(random.choices(_LETTERS, k=6)) for _ in range(6)]
    return f"{start} the {new_marker(random)} {COMMON_WORD} with your {' '.join(nouns)}."


def reworded(random, sentence):
    """Nearly the same, but with a marker of its own."""
    return _MARKER.sub(new_marker(random), sentence)
