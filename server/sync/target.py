"""Where feeds are exchanged."""

from abc import ABC, abstractmethod


class Target(ABC):
    """One project's feeds there, by name. Methods raise `SyncError`."""

    @abstractmethod
    def fetch(self) -> dict[str, str]:
        """Each feed's version, which changes when its bytes do. Comes first."""

    @abstractmethod
    def projects(self) -> set[str]:
        """The id of every project that has a feed there."""

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Raises `BadFeed` for one that is too large, or no file."""

    @abstractmethod
    def publish(self, name: str, data: bytes, *, afresh: bool) -> str:
        """Returns the new version. With `afresh`, no earlier one may stay within reach."""

    def close(self, *, keep: bool) -> None:  # noqa: B027 - a folder is read in place
        """Without `keep`, delete any local copy of what was fetched."""
