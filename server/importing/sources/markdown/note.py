"""What passes between a Markdown file and the journal."""

from dataclasses import dataclass

from projections.learnings.headings import SEPARATOR


@dataclass(frozen=True)
class MarkdownNote:
    """One learning."""

    text: str
    context: str = ""
    line: int = 0
    files: tuple[str, ...] = ()
    quiet: bool = False
    pinned: bool = False
    """Only what the file says."""
    bare: str = ""
    """The text without the headings that were put before it."""
    date: str | None = None
    private: bool = False
    loaded: bool = False
    """Some client loads it by itself."""
    rule: bool = False
    """Only what an export says."""
    project: str = ""
    """The title that it stands under, in an export of several projects."""


def joined(*contexts: str) -> str:
    return SEPARATOR.join(dict.fromkeys(filter(None, contexts)))
