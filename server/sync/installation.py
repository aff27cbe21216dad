"""This installation's key, and whose keys it trusts.

They lie in the user's state folder, so neither a store nor a repository from elsewhere can bring
its own.
"""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from journal import disk, limits
from journal.errors import JournalError
from journal.feeds import keys
from journal.location import state_folder
from server.refusal import excerpt
from server.secrets import secrets

T = TypeVar("T")
_NAME = re.compile(r"\w(?:[\w .@'+-]{0,38}[\w.])?")


class SyncError(JournalError):
    code = "sync_failed"


class Trust(msgspec.Struct):
    """Keys by name."""

    trusted: dict[str, str] = {}
    former: dict[str, str] = {}
    """So that what came from one can still be withdrawn."""
    me: list[str] = []
    """Those of the trusted keys that are the user's own other machines."""


def folder() -> Path:
    return state_folder() / "sync"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SyncError(
            f"{path} cannot be written: {error.strerror}. Fix that and retry."
        ) from error


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        with writing(path):
            disk.make_folder(path.parent)
            try:
                stack.enter_context(FileLock(path, timeout=seconds, mode=0o600))
            except Timeout:
                raise SyncError(
                    f"Another sync has been running for over {seconds:g} seconds. "
                    "Nothing was changed; run this again when it has ended."
                ) from None
        yield


def load(path: Path, kind: type[T], fix: str) -> T | None:
    try:
        return msgspec.json.decode(disk.patiently(lambda: path.read_text("utf-8-sig")), type=kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SyncError(f"{path} cannot be read: {error.strerror}. Fix that and retry.") from error
    except (ValueError, RecursionError) as error:
        raise SyncError(f"{path} is damaged ({excerpt(str(error))}). {fix}") from error


def save(path: Path, value: object) -> None:
    with writing(path):
        disk.replace(path, [msgspec.json.format(msgspec.json.encode(value)), b"\n"])


class _Pair(msgspec.Struct, frozen=True):
    public: str
    private: bytes


def pair(*, create: bool = True) -> tuple[str, bytes]:
    """The public key and the private one. Empty if there are none and none is to be made."""
    path = folder() / "key.json"
    fix = "Put back a copy, or delete it and have your teammates trust the new key."
    found = load(path, _Pair, fix)
    if found is None and create:
        with locked(folder() / "lock", limits.LOCK_SECONDS):
            if (found := load(path, _Pair, fix)) is None:
                secret = os.urandom(32)
                save(path, found := _Pair(keys.public_of(secret), secret))
    if found and (len(found.private) != 32 or keys.public_of(found.private) != found.public):
        raise SyncError(f"{path} is damaged: its two keys are no pair. {fix}")
    return (found.public, found.private) if found else ("", b"")


def trust() -> Trust:
    fix = "Delete it, and run `journal sync trust` for each teammate again."
    return load(folder() / "trust.json", Trust, fix) or Trust()


@contextmanager
def _changing() -> Iterator[Trust]:
    with locked(folder() / "lock", limits.LOCK_SECONDS):
        yield (now := trust())
        save(folder() / "trust.json", now)


def add_trust(name: str, given: str, *, is_me: bool = False) -> None:
    key = "".join(given.split()).strip("\"'`").lower()
    if not _NAME.fullmatch(name) or secrets.looks_secret(name):
        raise SyncError(
            f"“{excerpt(name)}” cannot be a writer's name. Give up to 40 letters, digits, spaces "
            "and .@'+-, and then the key: `journal sync trust NAME KEY`."
        )
    if not keys.PUBLIC.fullmatch(key):
        raise SyncError(
            "That is not a whole key. Give the line that `journal sync key` prints on the other "
            "machine: ed25519: and 64 hexadecimal digits."
        )
    with _changing() as now:
        if now.trusted.get(name, key) != key:
            raise SyncError(
                f"{name} has another key already. Each machine has its own, so give this one "
                f"another name, or first run `journal sync untrust {name}`."
            )
        now.trusted = {n: k for n, k in now.trusted.items() if k != key} | {name: key}
        now.former = {n: k for n, k in now.former.items() if k != key and n != name}
        now.me += [key] if is_me and key not in now.me else []


def end_trust(name: str) -> str:
    """Returns the key."""
    with _changing() as now:
        key = now.trusted.pop(name, None) or now.former.get(name)
        if key is None:
            names = ", ".join(sorted(now.trusted)) or "nobody"
            raise SyncError(f"No writer is called “{excerpt(name)}”. You trust {names}.")
        now.former[name] = key
        now.me = [other for other in now.me if other != key]
    return key
