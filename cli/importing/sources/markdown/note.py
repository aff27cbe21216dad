"""What passes between a Markdown file and the journal."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """One learning."""

    text: str
    context: str = ""
    line: int = 0
    files: tuple[str, ...] = ()
    quiet: bool = False
    pinned: bool = False
    """Only what the file says."""
    bare: str = ""
    """The text without the heading that was put before it."""
    date: str | None = None
