"""What an HTTP request passes before the SDK sees it: headers, token, rate, size and the guard."""

import asyncio
import json
import os
from collections.abc import Callable
from typing import Any

from mcp import types
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from journal import limits
from server.tools.toolsets import Menu, label
from server.transports import jsonrpc
from server.transports.app import Context
from server.transports.auth import Account, Accounts, TurnedAway
from server.transports.worker import Sender

SESSION_HEADER = "mcp-session-id"
_SENDER = "journal.caller"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_READ_ON_THE_LOOP_BYTES = 64 * 1024
_FOREIGN = {
    421: "This server does not answer to that Host. Its operator can add it with --allow-host.",
    403: "Pages from that Origin may not call. The operator can add it with --allow-origin.",
}

Door = tuple[Menu, ASGIApp]


def sender_of(context: Context) -> Sender:
    request: Any = context.request
    sender: Sender = request.scope[_SENDER]
    return sender


class RequestChecks:
    def __init__(
        self, accounts: Accounts, security: TransportSecuritySettings, door: Callable[[bool], Door]
    ) -> None:
        """`door` gives the menu and the SDK's handler, for a read-only caller or any other."""
        self._accounts = accounts
        self._security = TransportSecurityMiddleware(security)
        self._door = door

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            account = await self._admit(request)
            async with account.room:
                await self._pass_on(account, request, send)
        except TurnedAway as refusal:
            rejection = jsonrpc.Rejection(jsonrpc.INVALID_REQUEST, str(refusal))
            await _response(rejection, refusal.status, refusal.headers)(scope, receive, send)
        except ClientDisconnect:
            await Response(status_code=400)(scope, receive, send)

    async def _admit(self, request: Request) -> Account:
        if foreign := await self._security.validate_request(request):
            raise TurnedAway(foreign.status_code, _FOREIGN[foreign.status_code])
        proxied = any(name in request.headers for name in _PROXY_HEADERS)
        account = self._accounts.admit(request.headers.get("authorization"), proxied=proxied)
        if request.method != "POST":
            raise TurnedAway(405, "This server opens no stream. Send a POST.", {"Allow": "POST"})
        return account

    async def _pass_on(self, account: Account, request: Request, send: Send) -> None:
        raw = await _body(request)
        small = len(raw) <= _READ_ON_THE_LOOP_BYTES
        read = jsonrpc.read(raw) if small else await asyncio.to_thread(jsonrpc.read, raw)
        if isinstance(read, jsonrpc.Rejection):
            await _response(read, 400)(request.scope, request.receive, send)
            return
        session, name = request.headers.get(SESSION_HEADER, ""), _client_name(read.fields)
        if read.fields.get("method") == "initialize":
            session = os.urandom(16).hex()
            send = _with_session(send, session)
        # The newer protocol has no sessions, but names the client in every request.
        client = account.client(session[:64] or name)
        client.name = name or client.name
        menu, handler = self._door(bool(account.token and account.token.read_only))
        body = json.dumps(read.fields).encode()
        headers = [each for each in request.scope["headers"] if each[0] != b"content-length"]
        scope = {**request.scope, "headers": headers, _SENDER: Sender(client, menu, read.arguments)}
        await handler(scope, _replaying(body, request.receive), send)


async def _body(request: Request) -> bytes:
    too_large = TurnedAway(
        413,
        f"A request may have {limits.MESSAGE_BYTES} bytes, and a call {limits.CALL_BYTES}. "
        "Send less.",
    )
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limits.MESSAGE_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(limits.HTTP_BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > limits.MESSAGE_BYTES:
                    raise too_large
    except TimeoutError:
        message = f"The body took over {limits.HTTP_BODY_SECONDS:g} seconds to arrive. Retry."
        raise TurnedAway(408, message, {"Connection": "close"}) from None
    return bytes(body)


def _client_name(fields: dict[str, Any]) -> str:
    for keys in (("clientInfo", "name"), ("_meta", types.CLIENT_INFO_META_KEY, "name")):
        value = fields.get("params")
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str):
            return label(value)
    return ""


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _with_session(send: Send, session: str) -> Send:
    """The SDK keeps no session, so any id is still good after a restart."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], (SESSION_HEADER.encode(), session.encode())]
        await send(message)

    return sending


def _response(
    rejection: jsonrpc.Rejection, status: int, headers: dict[str, str] | None = None
) -> Response:
    return Response(rejection.encode(), status, headers, "application/json")
