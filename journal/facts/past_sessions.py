"""Facts about agent sessions that were read from their transcripts, after they had run.

`session` and `subagent` are the digests that hooks would have given them. `batch` is the import.
"""

from journal.facts.base import Fact


class SessionImported(Fact, frozen=True, tag="agent_session.imported"):
    """It ran between these times, and nothing is known of what it was shown.

    This comes again when a later import finds that it went on.
    """

    session: str
    project: str
    batch: str
    began: str
    ended: str
    subagents: tuple[str, ...] = ()


class EditImported(Fact, frozen=True, tag="agent_session.edit_imported"):
    """An edit tool wrote the files that the body lists, at the body's time.

    `after` is the last event before that time, or 0. `edit` stands for the tool call, also where
    a fork's transcript repeats it.
    """

    session: str
    project: str
    checkout: str
    batch: str
    edit: str
    after: int
    subagent: str | None = None
    uncertain: bool = False
    """The transcript does not say whether the call succeeded."""


class SessionImportWithdrawn(Fact, frozen=True, tag="agent_session.import_withdrawn"):
    """The sessions and edits of that import no longer count."""

    batch: str
