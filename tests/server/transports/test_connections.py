"""Connections to a server of the test's own that never finish a request."""

import asyncio
import socket
import sys
from contextlib import closing

import pytest
import uvicorn
from starlette.responses import Response

from server.transports import connections
from tests.support.web import WebClient, WebServer

UNFINISHED = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nX-Slow: "


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n\r\n",
    ],
    ids=["the first request", "a later request", "the body of an answered request"],
)
def test_a_trickle_is_cut_off_at_the_deadline_but_a_slow_answer_is_not(monkeypatch, before):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.3)

    async def slowly(scope, receive, send):
        await asyncio.sleep(0.5)
        await Response(b"answered")(scope, receive, send)

    async def trickle(port):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        if before:
            writer.write(before)
            await reader.readuntil(b"answered")
        writer.write(UNFINISHED)
        while not (reader.at_eof() or writer.is_closing()):
            writer.write(b"x")
            await asyncio.sleep(0.02)
        writer.close()

    async def serve():
        protocol = connections.protocol(8)
        config = uvicorn.Config(slowly, http=protocol, lifespan="off", ws="none", log_config=None)
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            serving = asyncio.create_task(server.serve([listener]))
            try:
                await asyncio.wait_for(trickle(listener.getsockname()[1]), 30)
            finally:
                server.should_exit = True
                await serving

    asyncio.run(serve())


@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's limit on descriptors")
def test_more_stalled_connections_than_descriptors_lock_nobody_out(store, cleanup):
    import resource

    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        server = cleanup.enter_context(closing(WebServer(store)))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    regular = cleanup.enter_context(closing(WebClient(server.port)))
    assert not regular.think().failed
    for number in range(400):
        stalled = cleanup.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        stalled.sendall(b"\0\r\n\r\n" if number % 10 == 0 else UNFINISHED)
        if number % 20 == 0:
            assert not regular.think().failed
    assert not cleanup.enter_context(closing(WebClient(server.port))).think().failed
    assert len(server.output) <= 3, server.output
