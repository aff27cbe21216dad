"""What a ticket did to its repository."""

from journal.facts.base import Fact


class WorkRecorded(Fact, frozen=True, tag="work.recorded"):
    """The body lists the files and commits of the event's ticket."""
