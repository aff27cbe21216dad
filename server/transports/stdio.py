"""MCP over standard input and output."""

import asyncio
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError

from journal import child
from server.pipeline.call import Client
from server.pipeline.pipeline import Pipeline
from server.tools.toolsets import Menu
from server.transports import app, jsonrpc
from server.transports.jsonrpc import Batch, Message, Rejection
from server.transports.worker import Sender, Worker

_CALLS_IN_FLIGHT = 64
"""Input waits in its pipe beyond this, which bounds memory."""
_DRAIN_SECONDS = 60


def serve(pipeline: Pipeline, menu: Menu) -> None:
    """Until standard input closes and every call that came before has been answered."""
    source, sink = _claim_standard_streams()
    client = Client()
    with closing(Worker(pipeline)) as worker, closing(_Output(sink)) as output:
        server = app.build(worker, menu, lambda context: Sender(client, menu, context.request))
        asyncio.run(_StdioConnection(server, output).run(source))


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Whatever else prints, in this process or a child, goes to standard error from here on."""
    source, sink = os.fdopen(child.detach_stdin(), "rb"), os.fdopen(os.dup(1), "wb")
    sys.stdout.flush()
    os.dup2(2, 1)
    # Nothing is lost by dying at once: an answered call is already on the disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return source, sink


class _Output:
    """A thread of its own, so that a client that is slow to read stops nothing else."""

    def __init__(self, sink: BinaryIO) -> None:
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=(sink,), daemon=True)
        self._thread.start()

    def send(self, line: bytes) -> None:
        self._lines.put(line + b"\n")

    def _run(self, sink: BinaryIO) -> None:
        with suppress(OSError), sink:  # The client has gone.
            while line := self._lines.get():
                sink.write(line)
                sink.flush()

    def close(self) -> None:
        self._lines.put(None)
        self._thread.join(_DRAIN_SECONDS)


@dataclass(eq=False)
class _Gathering:
    """The answers to a batch, which go out together."""

    due: list[int | str]
    answers: list[bytes]


class _StdioConnection:
    def __init__(self, server: Server[Any], output: _Output) -> None:
        self._server = server
        self._output = output
        self._room = threading.Semaphore(_CALLS_IN_FLIGHT)
        self._unanswered: list[int | str] = []
        self._batches: list[_Gathering] = []
        self._discoveries: set[asyncio.Task[None]] = set()
        self._to_server, self._inbox = anyio.create_memory_object_stream[
            SessionMessage | Exception
        ](float("inf"))
        self._outbox, self._from_server = anyio.create_memory_object_stream[SessionMessage](
            float("inf")
        )

    async def run(self, source: BinaryIO) -> None:
        post = asyncio.get_running_loop().call_soon_threadsafe
        threading.Thread(target=self._read, args=(source, post), daemon=True).start()
        writing = asyncio.create_task(self._write())
        with self._outbox:
            options = self._server.create_initialization_options()
            await self._server.run(self._inbox, self._outbox, options)
        await writing

    def _read(self, source: BinaryIO, post: Callable[..., object]) -> None:
        try:
            revision = None
            for read in jsonrpc.messages(source):
                if isinstance(read, list) and revision != jsonrpc.BATCH_REVISION:
                    read = jsonrpc.NO_BATCHES
                if isinstance(read, Message) and read.fields.get("method") == "initialize":
                    params = read.fields.get("params")
                    revision = params.get("protocolVersion") if isinstance(params, dict) else None
                for message in self._accepted(read, post):
                    if _is_awaited(message):
                        self._room.acquire()
                    post(self._deliver, message)
            # The SDK would cancel the calls that are still running.
            all(self._room.acquire(timeout=_DRAIN_SECONDS) for _ in range(_CALLS_IN_FLIGHT))
        finally:
            post(self._to_server.close)

    def _accepted(
        self, read: Message | Rejection | Batch, post: Callable[..., object]
    ) -> list[SessionMessage]:
        """Those for the SDK. The rest are answered here."""
        given = read if isinstance(read, list) else [read]
        checked = [
            _validated(message) if isinstance(message, Message) else message for message in given
        ]
        valid = [message for message in checked if isinstance(message, SessionMessage)]
        answers = [message.encode() for message in checked if isinstance(message, Rejection)]
        if isinstance(read, list):
            due = [s.message.id for s in valid if isinstance(s.message, types.JSONRPCRequest)]
            post(self._gather, _Gathering(due, answers))
        elif answers:
            self._output.send(answers[0])
        return valid

    def _gather(self, batch: _Gathering) -> None:
        """Wait for the rest of a batch's answers, or send them if none is due."""
        if batch.due:
            self._batches.append(batch)
        elif batch.answers:
            self._output.send(jsonrpc.joined(batch.answers))

    def _deliver(self, message: SessionMessage) -> None:
        request, metadata = message.message, message.metadata
        if _is_awaited(message) and isinstance(request, types.JSONRPCRequest):
            self._unanswered.append(request.id)

            async def cancelled() -> None:
                self._settle(request.id, [])

            if isinstance(metadata, ServerMessageMetadata):
                metadata.on_request_unanswered = cancelled
        if isinstance(request, types.JSONRPCRequest) and request.method == "server/discover":
            task = asyncio.create_task(self._discover(message))
            self._discoveries.add(task)
            task.add_done_callback(self._discoveries.discard)
        else:
            self._to_server.send_nowait(message)

    async def _discover(self, message: SessionMessage) -> None:
        """Answer it on a connection of its own.

        The SDK fixes a connection's protocol at its first request. It would refuse the `initialize`
        of a client that gave up waiting for this answer while the server was starting.
        """
        to_server, inbox = anyio.create_memory_object_stream[SessionMessage | Exception](1)
        outbox, from_server = anyio.create_memory_object_stream[SessionMessage](1)
        options = self._server.create_initialization_options()
        serving = asyncio.create_task(self._server.run(inbox, outbox, options))
        with to_server, from_server:
            to_server.send_nowait(message)
            self._outbox.send_nowait(await from_server.receive())
        await serving

    def _settle(self, id_: int | str | None, answer: list[bytes]) -> None:
        """A request that was cancelled has no answer."""
        batch = next((waiting for waiting in self._batches if id_ in waiting.due), None)
        if batch and id_ is not None:
            self._batches.remove(batch)
            batch.due.remove(id_)
            batch.answers += answer
            self._gather(batch)
        elif answer:
            self._output.send(answer[0])
        if id_ is not None and id_ in self._unanswered:
            self._unanswered.remove(id_)
            self._room.release()

    async def _write(self) -> None:
        with self._from_server:
            async for sent in self._from_server:
                message = sent.message
                line = message.model_dump_json(by_alias=True, exclude_unset=True).encode()
                if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                    self._settle(message.id, [line])
                else:
                    self._output.send(line)


def _is_awaited(sent: SessionMessage) -> bool:
    """A request whose answer is due. A subscription's comes only when it ends."""
    message = sent.message
    return isinstance(message, types.JSONRPCRequest) and message.method != "subscriptions/listen"


def _validated(read: Message) -> SessionMessage | Rejection:
    fields = read.fields
    try:
        if "method" in fields and fields.get("id") is not None:
            message: types.JSONRPCMessage = types.JSONRPCRequest.model_validate(fields)
        else:
            message = types.jsonrpc_message_adapter.validate_python(fields, by_name=False)
    except ValidationError:
        cause = 'Not a JSON-RPC message. Send "jsonrpc": "2.0", an id, a method and object params.'
        return Rejection(jsonrpc.INVALID_REQUEST, cause, jsonrpc.id_of(fields))
    return SessionMessage(message, ServerMessageMetadata(request_context=read.arguments))
