"""What a reader hands over, whichever program wrote it. Fields are named as the tools name them."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from journal.facts.cycle import Outcome
from journal.facts.graph import Quality
from server.arguments.shapes import Arguments, Count, Id, Name, Slug, Text


class ImportedTicket(Arguments, kw_only=True, frozen=True):
    id: Name
    workspace_path: Id
    task_description: str = ""
    status: Literal["active", "completed"] = "completed"


class ImportedLearning(Arguments, kw_only=True, frozen=True):
    reasoning_ticket_id: Name
    task: str | None = None
    outcome: Outcome | None = None
    learning: Text
    private: bool = False


class ImportedNote(Arguments, kw_only=True, frozen=True):
    """A learning from a file of notes. It has no ticket and no id, and is known by its text."""

    workspace_path: str = ""
    """Empty for every project."""
    learning: Text
    task: str | None = None
    files: tuple[str, ...] = ()
    quiet: bool = False
    private: bool = False
    pinned: bool = False
    rule: bool = False
    """These two are only what the file says."""
    file: str
    heading_length: int = 0
    """How much of the text is its headings, which were put before it."""

    @property
    def bare(self) -> str:
        return self.learning[self.heading_length :] or self.learning


class ImportedLibrary(Arguments, kw_only=True, frozen=True):
    library_name: Slug


class ImportedSession(ImportedLibrary, kw_only=True, frozen=True):
    id: Id
    goal: str = ""
    extra: dict[str, Any] = field(default_factory=dict)


class ImportedNode(ImportedLibrary, kw_only=True, frozen=True):
    """One without an id is known by its text."""

    id: Id | None = None
    thought: Text
    type: str | None = None
    session_id: Id | None = None
    about: Id | None = None
    """The node that this one says something of."""
    number: Count = field(default=1, name="thoughtNumber")
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5
    reasoning_quality: Quality = "medium"
    meta_thought: str | None = None
    hypothesis: str | None = None
    test_plan: str | None = None
    test_result: str | None = None
    evidence: tuple[str, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)


class ImportedEdge(ImportedLibrary, kw_only=True, frozen=True):
    source: Id
    target: Id
    kind: str = "related"


class ImportedDocument(Arguments, kw_only=True, frozen=True):
    name: Slug
    domain: str = ""
    description: str = ""
    data: dict[str, Any]
    tags: tuple[str, ...] = ()
    modified: int | None = None
