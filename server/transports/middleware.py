"""What an HTTP request passes before the SDK sees it: headers, token, rate, size and the guard."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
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
_GLANCE_SECONDS = 0.2
_JSON = "application/json"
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
        account = None
        try:
            account = await self._admit(request)
            async with account.room:
                await self._answer(account, request, send)
        except TurnedAway as refusal:
            # The Python SDK's client shows an error's message only if it has an id.
            id_ = None if account else await _id_of_unread(request)
            rejection = jsonrpc.Rejection(jsonrpc.INVALID_REQUEST, str(refusal), id_)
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

    async def _answer(self, account: Account, request: Request, send: Send) -> None:
        raw = await _body(request)
        small = len(raw) <= _READ_ON_THE_LOOP_BYTES
        read = jsonrpc.read(raw) if small else await asyncio.to_thread(jsonrpc.read, raw)
        # A request without the header is of the last revision that had none.
        revision = request.headers.get("mcp-protocol-version", jsonrpc.BATCH_REVISION)
        if isinstance(read, list) and revision != jsonrpc.BATCH_REVISION:
            read = jsonrpc.NO_BATCHES
        if isinstance(read, jsonrpc.Message):
            await self._pass_on(account, request, read, send)
        elif isinstance(read, jsonrpc.Rejection):
            await _response(read, 400)(request.scope, request.receive, send)
        else:
            answers = [await self._one_of_a_batch(account, request, message) for message in read]
            body = jsonrpc.joined(list(filter(None, answers)))
            response = Response(body, 200, None, _JSON) if any(answers) else Response(None, 202)
            await response(request.scope, request.receive, send)

    async def _one_of_a_batch(
        self, account: Account, request: Request, read: jsonrpc.Message | jsonrpc.Rejection
    ) -> bytes:
        """Its answer, which a notification does not have. Each request counts against the rate."""
        if isinstance(read, jsonrpc.Rejection):
            return read.encode()
        if (id_ := jsonrpc.id_of(read.fields)) is not None:
            try:
                self._accounts.charge(account)
            except TurnedAway as refusal:
                return jsonrpc.Rejection(jsonrpc.INVALID_REQUEST, str(refusal), id_).encode()
        pieces = []

        async def keep(message: Message) -> None:
            pieces.append(message.get("body", b""))

        await self._pass_on(account, request, read, keep)
        return b"".join(pieces)

    async def _pass_on(
        self, account: Account, request: Request, read: jsonrpc.Message, send: Send
    ) -> None:
        send = _without_null_id(send, jsonrpc.id_of(read.fields))
        session, name = request.headers.get(SESSION_HEADER, ""), _client_name(read.fields)
        if read.fields.get("method") == "initialize":
            session = os.urandom(16).hex()
            send = _with_session(send, session)
        # The newer protocol has no sessions, but names the client in every request.
        client = account.client(session[:64] or name)
        client.name = name or client.name
        menu, handler = self._door(bool(account.token and account.token.read_only))
        body = json.dumps(read.fields).encode()
        headers = [header for header in request.scope["headers"] if header[0] != b"content-length"]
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


async def _id_of_unread(request: Request) -> int | str | None:
    """From the first piece of the body, if that comes at once."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_GLANCE_SECONDS):
            return jsonrpc.id_in((await request.receive()).get("body", b""))
    return None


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


def _without_null_id(send: Send, id_: int | str | None) -> Send:
    """The SDK's own refusals have a null id, which no revision's schema allows."""
    start: Message = {}

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] >= 400:
            start.update(message)
            return
        if start:
            body = message["body"] = _with_id(message.get("body", b""), id_)
            headers = [header for header in start["headers"] if header[0] != b"content-length"]
            await send({**start, "headers": [*headers, (b"content-length", b"%d" % len(body))]})
        await send(message)

    return sending


def _with_id(body: bytes, id_: int | str | None) -> bytes:
    try:
        answer = json.loads(body)
    except ValueError:
        return body
    if answer.get("id") is None:
        answer.pop("id", None)
        answer |= {} if id_ is None else {"id": id_}
    return json.dumps(answer).encode()


def _response(
    rejection: jsonrpc.Rejection, status: int, headers: dict[str, str] | None = None
) -> Response:
    return Response(rejection.encode(), status, headers, _JSON)
