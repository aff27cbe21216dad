"""Bearer tokens, kept as digests in a file beside the cache of the machine that serves HTTP.

They are not events: a log is handed to auditors and copied to other machines, and who may enter is
not history. A token is 256 random bits, so a plain SHA-256 of it cannot be searched.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import msgspec

from journal import disk, limits
from journal.errors import JournalError
from journal.files.lock import file_lock
from journal.line import timestamp

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
"""With no @, a token's name cannot pass for a user on a machine."""
_PREFIX = "rjt_"


class Token(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    actor: str
    """What the head of each of its events carries."""
    sha256: str
    read_only: bool
    created: str
    revoked: str | None = None


class _TokensFile(msgspec.Struct):
    tokens: list[Token]


class Tokens:
    """Read at every use, so that a revocation holds from the next request."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "tokens.json"
        self._content: bytes | None = None
        self._tokens: dict[str, Token] = {}

    def every(self) -> list[Token]:
        """Revoked ones too, oldest first."""
        return list(self._current().values())

    def find(self, secret: str) -> Token | None:
        token = self._current().get(_digest(secret))
        return token if token and not token.revoked else None

    def create(self, name: str, *, read_only: bool) -> tuple[Token, str]:
        """The token, and the secret that is never seen again."""
        secret = _PREFIX + os.urandom(32).hex()
        token = Token(
            name=name,
            actor=os.urandom(8).hex(),
            sha256=_digest(secret),
            read_only=read_only,
            created=timestamp(datetime.now(UTC)),
        )
        with self._changing() as tokens:
            if any(token.name == name and not token.revoked for token in tokens):
                raise JournalError(
                    f"There is a token named {name} already. Choose another name, or run "
                    f"`journal tokens revoke {name}` first."
                )
            tokens.append(token)
        return token, secret

    def revoke(self, name: str) -> Token:
        """Revoking it again changes nothing."""
        if not any(token.name == name for token in self.every()):
            raise JournalError(
                f"No token in {self.path} is named {name!r}. `journal tokens list` has the names."
            )
        with self._changing() as tokens:
            at = max(at for at, token in enumerate(tokens) if token.name == name)
            revoked = tokens[at].revoked or timestamp(datetime.now(UTC))
            tokens[at] = msgspec.structs.replace(tokens[at], revoked=revoked)
        return tokens[at]

    def _current(self) -> dict[str, Token]:
        try:
            content = self.path.read_bytes()
            if content != self._content:
                tokens = msgspec.json.decode(content, type=_TokensFile).tokens
                self._content, self._tokens = content, {token.sha256: token for token in tokens}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise JournalError(
                f"{self.path} cannot be read: {error}. Fix it, or delete it and make new tokens."
            ) from error
        return self._tokens

    @contextmanager
    def _changing(self) -> Iterator[list[Token]]:
        try:
            disk.make_folder(self.path.parent)
            with file_lock(self.path.with_suffix(".lock")).acquire(timeout=limits.LOCK_SECONDS):
                tokens = self.every()
                yield tokens
                content = msgspec.json.format(msgspec.json.encode(_TokensFile(tokens)))
                disk.replace(self.path, [content, b"\n"])
        except OSError as error:
            raise JournalError(
                f"{self.path} cannot be written: {error.strerror or error}. Fix that and retry."
            ) from error


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
