"""Which projects a store shares, through which targets, and what was last seen there.

This too lies outside the store: one from elsewhere must not say where learnings are sent. Nor is
it in the log, where each new checkpoint of a teammate's would be an event that needs another.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from journal import limits, reader
from journal.errors import JournalError
from journal.feeds.entries import MINE, Learning, Seal
from journal.feeds.feed import Feed
from journal.store import Store
from journal.verification import Checkpoint
from server.sync import installation

_OWNER = "store.json"
_FIX = "Delete its folder, and run `journal sync add` again."


class Address(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Literal["git", "folder"]
    place: str
    """A URL or an absolute path. It may hold a credential, so `label` is what is shown."""
    label: str
    remote: str = ""
    """The name that it has in the checkout."""
    push: str = ""
    """Where that remote pushes, if elsewhere."""


class Seen(msgspec.Struct, omit_defaults=True):
    """The newest valid copy of a feed, and what was wrong with a later one."""

    key: str = ""
    version: str = ""
    lines: int = 0
    hash: str = ""
    seal: Seal | None = None
    learnings: int = 0
    redactions: int = 0
    taken: bool = False
    fault: str = ""
    problem: str = ""

    def note(self, feed: Feed, version: str) -> None:
        self.key, self.version, self.seal = feed.start.key, version, feed.seal
        self.lines, self.hash = len(feed.lines), feed.lines[-1].hash
        self.learnings = len({e.entry.id for e in feed.lines if isinstance(e.entry, Learning)})
        self.redactions, self.taken, self.fault, self.problem = len(feed.redactions), False, "", ""


class Share(msgspec.Struct, omit_defaults=True):
    project: str
    name: str
    address: Address
    root: str = ""
    """The checkout, whose git settings apply."""
    auto: bool = False
    own: str = ""
    """The name of this store's feed."""
    feeds: dict[str, Seen] = {}
    tip: tuple[int, str] | None = None
    """The log's last event when `feeds` were all taken in."""
    tried: str = ""
    synced: str = ""
    """When a sync last ran, and last reached the target both ways."""
    problems: list[str] = []
    included: list[str] = []
    """The learnings of former projects that the owner chose to share too."""
    checked: bool = False
    """Whether the feed was searched for what an earlier release should not have published."""
    unread: list[str] = []
    """Notes for the owner from syncs that no person watched."""

    @property
    def is_mine(self) -> bool:
        """Whether it is for the owner's other machines, and not for a team."""
        return self.project == MINE


class _Owner(msgspec.Struct, frozen=True):
    log: str
    """The hash of its first event."""
    store: str
    home: str


def _digest(*parts: str) -> str:
    return sha256(b"\0".join(map(os.fsencode, parts))).hexdigest()[:24]


def _by_path(store: Store) -> Path:
    return installation.folder() / "stores" / _digest(str(store.folder))


def first_hash(store: Store) -> str:
    with suppress(JournalError):
        return next((each.hash for each in reader.events(store.log)), "")
    return ""


def _of_store(store: Store) -> Path:
    """Shares follow a store that was moved, by itself or with the home folder. A copy has none."""
    place = _by_path(store)
    if os.path.exists(place / _OWNER):
        return place
    for path in _found(place.parent, f"*/{_OWNER}"):
        was = installation.load(path, _Owner, _FIX)
        moved = was and (was.home != str(installation.folder()) or not os.path.exists(was.store))
        if was and moved and was.log == first_hash(store):
            return path.parent
    return place


def _found(place: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return sorted(place.glob(pattern))
    return []


def folder(store: Store, share: Share) -> Path:
    return _of_store(store) / _digest(share.project, share.address.label)


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """One sync or change at a time. Calls and hooks never take this lock."""
    place = _by_path(store)
    with installation.locked(place.with_suffix(".lock"), limits.SYNC_WAIT_SECONDS):
        if (former := _of_store(store)) != place:
            with installation.writing(place):
                former.rename(place)
            claim(store)
        yield


def is_busy(store: Store) -> bool:
    """Whether `locked` would wait."""
    from filelock import FileLock, Timeout

    path = _by_path(store).with_suffix(".lock")
    try:
        if path.exists():
            with FileLock(path, timeout=0, mode=0o600):
                pass
    except OSError as error:
        return isinstance(error, Timeout)
    return False


def claim(store: Store) -> None:
    """Note whose shares these are."""
    owner = _Owner(first_hash(store), str(store.folder), str(installation.folder()))
    installation.save(_by_path(store) / _OWNER, owner)


def listed(store: Store | None) -> list[Share]:
    """A store's, or those of all this installation's stores."""
    place = _of_store(store) if store else installation.folder() / "stores"
    paths = _found(place, "*/share.json" if store else "*/*/share.json")
    found = (installation.load(path, Share, _FIX) for path in paths)
    return sorted(filter(None, found), key=lambda each: (each.name, each.address.label))


def save(store: Store, share: Share) -> None:
    installation.save(folder(store, share) / "share.json", share)


def remove(store: Store, share: Share) -> None:
    place = folder(store, share)
    with installation.writing(place):
        # The feed goes first: left behind, a later share would take it up unchecked.
        for name in ("feed.jsonl", "share.json"):
            (place / name).unlink(missing_ok=True)
    delete(place)


def delete(tree: Path) -> None:
    if os.name == "nt":  # Git makes its objects read-only, and then Windows keeps them.
        for path in tree.rglob("*"):
            with suppress(OSError):
                path.chmod(stat.S_IWRITE)
    shutil.rmtree(tree, ignore_errors=True)


def checkpoints(store: Store) -> dict[Checkpoint, str]:
    """Each with whose feed it is from: the store's own, or else its writer's, for a copy."""
    if own := listed(store):
        return {
            (seen.seal.seq, seen.seal.hash): f"this store's feed at {share.address.label}"
            for share in own
            if (seen := share.feeds.get(share.own)) and seen.seal
        }
    first, found, writers = first_hash(store), {}, set()
    names = {key: name for name, key in installation.trust().trusted.items()}
    for share in listed(None):
        for feed, seen in share.feeds.items():
            if seen.seal and seen.seal.log == first:
                if feed == share.own:
                    return {}  # It is a backup of a store here, and may well be older.
                if name := names.get(seen.key):
                    writers.add(name)
                    where = f"the feed of {name} at {share.address.label}"
                    found[seen.seal.seq, seen.seal.hash] = where
    # Logs that were copied from one another start alike, and then nothing says whose this is.
    return found if len(writers) == 1 else {}
