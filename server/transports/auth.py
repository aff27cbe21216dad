"""The callers of an HTTP server: who may enter, how often, and what each has current."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from cachetools import LRUCache

from journal import limits
from journal.errors import JournalError
from server.callers import identity
from server.pipeline.call import Client
from server.transports.tokens import Token, Tokens

_log = logging.getLogger("journal")
_BURST_SECONDS = 2
_ANONYMOUS_CLIENTS = 1000


class TurnedAway(Exception):
    """A request that never becomes a call, and so has no event."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


class Allowance:
    """A bucket that fills at `rate` requests a second."""

    def __init__(self, rate: int, now: float) -> None:
        self._rate = rate
        self._left = float(rate * _BURST_SECONDS)
        self._counted = now

    def take(self, now: float) -> bool:
        earned = (now - self._counted) * self._rate
        self._left, self._counted = min(self._left + earned, self._rate * _BURST_SECONDS), now
        if self._left < 1:
            return False
        self._left -= 1
        return True


@dataclass
class Account:
    """A token's holder, or everyone who comes without one to a server that asks for none."""

    token: Token | None
    allowance: Allowance
    room: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(limits.HTTP_REQUESTS_AT_ONCE)
    )
    _clients: LRUCache[str, Client] = field(default_factory=lambda: LRUCache(_ANONYMOUS_CLIENTS))

    def client(self, session: str) -> Client:
        """A token is one client, whatever its sessions. Without one, each session is."""
        key = "" if self.token else session
        if key not in self._clients:
            self._clients[key] = self._new_client()
        return self._clients[key]

    def _new_client(self) -> Client:
        if self.token is None:
            return Client(identity=identity.remote(f"anonymous@{identity.machine()}"))
        return Client(actor=self.token.actor, identity=identity.remote(self.token.name))


class Accounts:
    def __init__(self, tokens: Tokens, *, exposed: bool, rate: int) -> None:
        """`exposed` is whether anything but this machine's own programs may reach the server."""
        known = tokens.every()
        if exposed and all(token.revoked for token in known):
            raise JournalError(
                "Serving beyond this machine needs a token, and this store has none. Run "
                "`journal tokens create NAME` with the same --store first."
            )
        self.asks_for_tokens = bool(known)
        self._tokens = tokens
        self._rate = rate
        self._accounts: dict[Token | None, Account] = {}

    def admit(self, authorization: str | None, *, proxied: bool) -> Account:
        try:
            token = self._token(authorization, proxied)
        except JournalError as error:
            _log.error("%s", error)
            raise TurnedAway(503, "The server cannot read its tokens. Tell its operator.") from None
        now = time.monotonic()
        if token not in self._accounts:
            self._accounts[token] = Account(token, Allowance(self._rate, now))
        account = self._accounts[token]
        self.charge(account)
        return account

    def charge(self, account: Account) -> None:
        if not account.allowance.take(time.monotonic()):
            message = f"The limit is {self._rate} requests a second. Wait a second and retry."
            raise TurnedAway(429, message, {"Retry-After": "1"})

    def _token(self, authorization: str | None, proxied: bool) -> Token | None:
        # Never back again: deleting the file must not open the door.
        self.asks_for_tokens = self.asks_for_tokens or bool(self._tokens.every())
        if authorization is None and not (self.asks_for_tokens or proxied):
            return None
        scheme, _, secret = (authorization or "").partition(" ")
        token = self._tokens.find(secret.strip()) if scheme.lower() == "bearer" else None
        if token is None:
            cause = "This token is wrong or revoked" if authorization else "A token is needed"
            raise TurnedAway(
                401,
                f"{cause}. Send `Authorization: Bearer TOKEN`, with one that the server's operator "
                "made by `journal tokens create`.",
                {"WWW-Authenticate": 'Bearer error="invalid_token"' if authorization else "Bearer"},
            )
        return token
