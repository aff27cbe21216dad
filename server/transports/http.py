"""MCP over the SDK's Streamable HTTP."""

import asyncio
import ipaddress
import logging
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, replace

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from journal import limits
from journal.errors import JournalError
from server.pipeline.pipeline import Pipeline
from server.tools.toolsets import Menu
from server.transports import app, connections, middleware
from server.transports.auth import Accounts
from server.transports.tokens import Tokens
from server.transports.worker import Worker

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_HEALTH_SECONDS = 1.0
_HEALTH_PATIENCE_SECONDS = 5.0
_DRAIN_SECONDS = 30
# Longer than a proxy or a client keeps an idle connection, or it would send into a closing one.
_KEEP_ALIVE_SECONDS = 125


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    rate: int = limits.HTTP_REQUESTS_A_SECOND

    @property
    def exposed(self) -> bool:
        """A further Host or Origin means a proxy or a foreign page, even on loopback."""
        return bool(self.allowed_hosts or self.allowed_origins) or not _is_loopback(self.host)

    @property
    def host_in_url(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host


def serve(
    pipeline: Pipeline, menu: Menu, listening: Listening, ready: Callable[[str, bool], None]
) -> None:
    """Until a signal. `ready` is told the URL, and whether it takes a token."""
    tokens = Tokens(pipeline.store.folder)
    accounts = Accounts(tokens, exposed=listening.exposed, rate=listening.rate)
    with _listen(listening) as listener, closing(Worker(pipeline)) as worker:
        listening = replace(listening, port=listener.getsockname()[1])
        most_idle = connections.most_idle()
        connections.quieten()
        config = uvicorn.Config(
            _application(worker, menu, listening, accounts),
            http=connections.protocol(most_idle),
            # A whole backlog is accepted at once, before any connection can be closed for it.
            backlog=most_idle // 2,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="on",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        ready(f"http://{listening.host_in_url}:{listening.port}/mcp", accounts.asks_for_tokens)
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _listen(listening: Listening) -> socket.socket:
    family = socket.AF_INET6 if ":" in listening.host else socket.AF_INET
    try:
        listener = socket.create_server((listening.host, listening.port), family=family)
    except (OSError, TypeError) as error:
        raise JournalError(
            f"Cannot listen on {listening.host_in_url}:{listening.port}: {error}. "
            "Pass another --host or --port."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _security(listening: Listening) -> TransportSecuritySettings:
    """Always given: left to itself, the SDK checks neither header on a public address."""
    own = [*_LOOPBACK_HOSTS, listening.host_in_url]
    if not _is_loopback(listening.host):
        own.append(socket.gethostname())
    hosts = [*own, *listening.allowed_hosts]
    return TransportSecuritySettings(
        allowed_hosts=[*hosts, *(f"{host}:*" for host in hosts)],
        allowed_origins=[
            *(f"http://{host}:{listening.port}" for host in own),
            *listening.allowed_origins,
        ],
    )


def _application(worker: Worker, menu: Menu, listening: Listening, accounts: Accounts) -> Starlette:
    security = _security(listening)
    # Each menu has instructions of its own, which the SDK fixes for a server.
    menus = {False: menu, True: replace(menu, read_only=True)}
    handlers = {
        read_only: StreamableHTTPSessionManager(
            app.build(worker, offered, middleware.sender_of),
            json_response=True,
            stateless=True,
            security_settings=security,
        )
        for read_only, offered in menus.items()
    }

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for handler in handlers.values():
                await stack.enter_async_context(handler.run())
            yield

    mcp = middleware.RequestChecks(
        accounts, security, lambda only: (menus[only], handlers[only].handle_request)
    )
    cors = Middleware(
        CORSMiddleware,
        allow_origins=listening.allowed_origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=[middleware.SESSION_HEADER, "retry-after", "www-authenticate"],
    )
    # A redirect from the second path would lose a proxy's https, and with it the token.
    routes = [Route("/mcp", mcp), Route("/mcp/", mcp), Route("/health", _Health(worker).answer)]
    return Starlette(routes=routes, middleware=[cors], lifespan=lifespan)


class _Health:
    """Anyone may ask, so the answer is one word, and one look at the log serves all who ask."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._look: asyncio.Task[bool] | None = None
        self._again = 0.0

    async def answer(self, _: Request) -> Response:
        if self._look is None or (self._look.done() and time.monotonic() > self._again):
            self._look = asyncio.create_task(self._check())
        done, _pending = await asyncio.wait([self._look], timeout=_HEALTH_PATIENCE_SECONDS)
        well = any(look.result() for look in done)
        return JSONResponse({"status": "ok" if well else "unavailable"}, 200 if well else 503)

    async def _check(self) -> bool:
        health_problem = await self._worker.health_problem()
        if health_problem:
            logging.getLogger("journal").warning("Not healthy: %s", health_problem)
        self._again = time.monotonic() + _HEALTH_SECONDS
        return health_problem is None
