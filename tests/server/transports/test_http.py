"""A real `journal serve --http`, spoken to in raw HTTP."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import journal
from journal import limits
from server.transports.auth import Allowance
from server.transports.tokens import Tokens
from tests.support import postgres
from tests.support.calls import UUID, step
from tests.support.web import LEGACY, MODERN, WebClient, WebServer

PAGE = "https://app.example.com"
both_protocols = pytest.mark.parametrize("version", [LEGACY, MODERN])


class Team(WebServer):
    """One server for the tests that do not stop it. Each makes tokens of its own."""

    def __init__(self, folder):
        self.store = folder / "store"
        self.tokens = Tokens(self.store)
        self.tokens.create("first", read_only=False)
        flags = ["--allow-host", "journal.example.com", "--allow-origin", PAGE, "--rate", "1000"]
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "REASONING_"))}
        super().__init__(self.store, *flags, env=clean | {"HOME": str(folder)})

    def events_of(self, client):
        return [e for e in journal.read(self.store) if e.head.actor == client.token.actor]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with closing(Team(tmp_path_factory.mktemp("team"))) as server:
        yield server


@pytest.fixture
def member(team, cleanup):
    def join(version=LEGACY, read_only=False):
        token, secret = team.tokens.create(os.urandom(4).hex(), read_only=read_only)
        client = cleanup.enter_context(closing(WebClient(team.port, secret, version)))
        client.token, client.secret = token, secret
        return client

    return join


@pytest.fixture
def serve(store, cleanup):
    return lambda *flags, at=store: cleanup.enter_context(closing(WebServer(at, *flags)))


@pytest.fixture
def connect(cleanup):
    return lambda to, *more, **options: cleanup.enter_context(
        closing(WebClient(to.port, *more, **options))
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_python_sdk_works_the_cycle_and_the_token_names_the_actor(team, member, mode):
    holder = member()
    place = {"workspace_path": f"/srv/{mode}"}

    async def work():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {holder.secret}"}) as web,
            Client(streamable_http_client(team.url, http_client=web), mode=mode) as client,
        ):

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            opened = await call(
                "set_reasoning_budget", **place, task_description="Ship", token_budget=99
            )
            ticket = {"reasoning_ticket_id": UUID.search(opened)[0]}
            await call("search_learnings", **place, query="ship")
            await call("think", **step())
            lesson = {"outcome": "success", "learning": "Ship small"}
            await call("log_reasoning_reflection", **place, **ticket, **lesson)
            return ticket["reasoning_ticket_id"]

    ticket = asyncio.run(work())
    assert member().found("ship", **place) == ["Ship small"]
    assert [(e.head.ticket, e.body["user"], e.body["client"]) for e in team.events_of(holder)] == [
        (ticket, holder.token.name, "mcp")
    ] * 4


@both_protocols
def test_no_token_a_wrong_one_and_a_revoked_one_are_turned_away(team, member, connect, version):
    revoked = member(version)
    assert not revoked.think().failed
    team.tokens.revoke(revoked.token.name)
    before = journal.verify(team.store).events
    secrets = [None, "rjt_" + "0" * 64, "é", member().token.sha256]
    for client in [revoked, *(connect(team, secret, version) for secret in secrets)]:
        response = client.request("tools/call", {"name": "think", "arguments": step()})
        assert response.status == 401
        assert response.headers["WWW-Authenticate"].startswith("Bearer")
        assert "journal tokens create" in response.json["error"]["message"]
    assert journal.verify(team.store).events == before


@both_protocols
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": f"{PAGE}.elsewhere.example"}, 403),
        ({"Host": "elsewhere.example"}, 421),
        ({"Origin": PAGE, "Host": "journal.example.com"}, 200),
        ({"Host": "journal.example.com:8443"}, 200),
    ],
)
def test_only_known_hosts_and_origins_pass_even_with_a_token(member, version, headers, status):
    assert member(version).request("tools/list", headers=headers).status == status


def test_a_browser_may_call_from_an_allowed_origin_only(member):
    client = member()
    asks = {"Access-Control-Request-Method": "POST"}
    for origin, allowed in ((PAGE, PAGE), ("https://elsewhere.example", None)):
        preflight = client.exchange(method="OPTIONS", headers=asks | {"Origin": origin})
        assert preflight.headers["Access-Control-Allow-Origin"] == allowed
    answer = client.request("tools/list", headers={"Origin": PAGE})
    assert answer.headers["Access-Control-Allow-Origin"] == PAGE


@both_protocols
def test_a_read_only_token_reads_and_cannot_write(team, member, version):
    place = {"workspace_path": f"/srv/read-{version}"}
    writer, reader = member(version), member(version, read_only=True)
    ticket = writer.learn("Readers see this", **place)
    assert reader.hello()["instructions"] != writer.hello()["instructions"]
    offered = reader.request("tools/list").json["result"]["tools"]
    assert all(tool["annotations"]["readOnlyHint"] for tool in offered)
    for tool in writer.request("tools/list").json["result"]["tools"]:
        if tool not in offered:
            given = place | {"reasoning_ticket_id": ticket}
            assert "read-only" in reader.refused("unknown_tool", tool["name"], **given)
    assert reader.found("readers", **place) == ["Readers see this"]
    facts = {fact["type"] for event in team.events_of(reader) for fact in event.facts}
    assert facts == {"items.shown"}


@both_protocols
def test_the_library_the_ticket_and_the_lane_belong_to_the_token(team, member, connect, version):
    first, second = member(version), member(version)
    library = f"of_{first.token.name}"
    first.ok("create_memory_library", library_name=library)
    tickets = [first.start("One task"), second.start("Another, at the same path")]
    again = connect(team, first.secret, version)
    again.hello()
    assert again.ok("get_current_library_info")["currentLibrary"] == library
    assert second.ok("get_current_library_info")["currentLibrary"] == "cognitive_memory"
    assert tickets[0] in again.think().text
    assert tickets[1] in second.think().text


def test_a_workspace_path_is_text_whatever_lies_there_on_the_server(member, tmp_path):
    repository = tmp_path / "repository"
    (repository / ".git").mkdir(parents=True)
    (repository / "sub").mkdir()
    (tmp_path / "link").symlink_to(repository)
    client = member()
    for path in (repository / "sub", tmp_path / "link", "~/app", "github.com/acme/app"):
        assert client.ok("journal_status", workspace_path=str(path))["workspace"] == str(path)


@both_protocols
def test_what_the_sdk_cannot_read_is_answered_and_journalled(team, member, version):
    client = member(version)
    assert "half \ufffd" in client.think("half \ud83d").text
    assert client.think("x" * (limits.CALL_BYTES + 1)).value["code"] == "too_large"
    for body in (b"{", b"[]", b"", b"\xff\xfe", b"[" * 100_000, b'{"jsonrpc":"2.0","id":1}'):
        response = client.exchange(body)
        assert response.status == 400
        assert "error" in response.json
    assert [event.head.outcome for event in team.events_of(client)] == ["ok", "invalid"]


def test_deep_nesting_is_refused_by_name(member):
    call = {"name": "create_system_json", "arguments": {"data": "HERE"}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    response = member().exchange(message.replace('"HERE"', "[" * 50_000 + "]" * 50_000))
    assert response.json["result"]["isError"]
    assert str(limits.DEPTH) in response.json["result"]["content"][0]["text"]


def test_a_body_past_the_limit_is_refused_whether_declared_or_not(member):
    declared = member().exchange(b"", {"Content-Length": str(limits.MESSAGE_BYTES + 1)})
    streamed = member().exchange(iter([b" " * limits.MESSAGE_BYTES, b" "]))
    for response in (declared, streamed):
        assert response.status == 413
        assert str(limits.MESSAGE_BYTES) in response.json["error"]["message"]


def test_a_caller_that_stalls_or_hangs_up_holds_up_nobody(team, member):
    client = member()
    with socket.create_connection(("127.0.0.1", team.port)) as stalled:
        lines = ["POST /mcp HTTP/1.1", "Host: localhost", "Content-Length: 99"]
        stalled.sendall(
            "\r\n".join([*lines, f"Authorization: Bearer {client.secret}", "", "{"]).encode()
        )
        assert not client.think().failed
    assert not client.think().failed


def test_callers_at_once_each_get_their_own_answers(team, member):
    clients = [member(version) for version in (LEGACY, MODERN) * 4]

    def work(client):
        texts = [f"{client.token.name}-{n}" for n in range(10)]
        assert all(text in client.think(text).text for text in texts)
        return texts

    with ThreadPoolExecutor(8) as pool:
        for client, texts in zip(clients, list(pool.map(work, clients)), strict=True):
            assert [event.body["args"]["thought"] for event in team.events_of(client)] == texts


def test_there_is_no_stream_to_get(member):
    response = member().exchange(method="GET")
    assert (response.status, response.headers["Allow"]) == (405, "POST")


def test_an_allowance_gives_two_seconds_at_once_and_then_its_rate():
    allowance = Allowance(5, now=0)
    for now, expected in ((0, 10), (1, 5), (1.5, 2), (1000, 10)):
        assert sum(allowance.take(now) for _ in range(50)) == expected


def test_a_public_address_keeps_its_checks_and_each_token_has_its_rate(store, serve, connect):
    eager, patient = (Tokens(store).create(name, read_only=False)[1] for name in "ab")
    server = serve("--host", "0.0.0.0", "--rate", "1")
    client = connect(server, eager)
    assert client.request("ping", headers={"Host": "elsewhere.example"}).status == 421
    assert client.request("ping", headers={"Origin": "http://elsewhere.example"}).status == 403
    assert connect(server).request("ping").status == 401
    responses = (client.request("ping") for _ in range(1000))
    limited = next(each for each in responses if each.status != 200)
    assert (limited.status, limited.headers["Retry-After"]) == (429, "1")
    assert connect(server, patient).request("ping").status == 200


@pytest.mark.parametrize("flags", [["--host", "0.0.0.0"], ["--allow-host", "journal.example.com"]])
def test_serving_beyond_this_machine_refuses_to_start_without_a_live_token(cli, store, flags):
    Tokens(store).create("gone", read_only=False)
    Tokens(store).revoke("gone")
    assert "journal tokens create" in cli("serve", "--http", "--port", 0, *flags, code=1).err


def test_loopback_needs_no_token_until_there_is_one(store, serve, connect, cli):
    server = serve()
    assert "at http://127.0.0.1:" in server.output[0]
    assert "Pass another" in cli("serve", "--http", "--port", server.port, code=1).err
    for version in (LEGACY, MODERN):
        first, second = (connect(server, version=version, name=name) for name in "ab")
        first.hello(), second.hello()
        first.ok("create_memory_library", library_name=version)
        assert first.ok("get_current_library_info")["currentLibrary"] == version
        assert second.ok("get_current_library_info")["currentLibrary"] == "cognitive_memory"
    assert first.request("tools/list", headers={"X-Forwarded-For": "192.0.2.1"}).status == 401
    tokens = Tokens(store)
    holder = connect(server, tokens.create("first", read_only=False)[1])
    assert first.request("tools/list").status == 401
    tokens.path.write_text("{")
    assert holder.request("ping").status == 503
    tokens.path.unlink()
    assert holder.request("ping").status == 401
    assert first.request("tools/list").status == 401


def test_over_postgres_health_follows_the_database_and_calls_go_on(serve, connect, cli):
    url = postgres.database().url()
    secret = cli("tokens", "create", "ci", store=url).out.strip()
    server = serve(at=url)
    client, anyone = connect(server, secret), connect(server)
    client.learn("Pin the compiler")

    def health_becomes(status):
        responses = (anyone.exchange(method="GET", path="/health") for _ in range(200_000))
        return next(each.json for each in responses if each.status == status)

    postgres.cluster().kill()
    try:
        assert health_becomes(503) == {"status": "unavailable"}
        assert client.think().value["code"] == "connection_lost"
    finally:
        postgres.cluster().start()
    assert client.found("compiler") == ["Pin the compiler"]
    assert health_becomes(200) == {"status": "ok"}
    assert journal.verify(url).events == 4
    assert postgres.PASSWORD not in "".join(server.output)


def test_stdio_loads_neither_the_database_driver_nor_the_http_transport(store):
    command = [sys.executable, "-X", "importtime", "-m", "cli", "serve", "--store", store]
    imported = subprocess.run(command, input="", capture_output=True, text=True).stderr
    assert "server.transports.stdio" in imported
    assert "psycopg" not in imported
    assert "server.transports.http" not in imported


def test_only_the_revision_that_has_batches_may_send_one(team, member):
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    call = notice | {"method": "tools/call", "params": {"name": "think", "arguments": step()}}
    batch = json.dumps([call | {"id": 1}, notice, 7, call | {"id": "two"}])
    client = member("2025-03-26")
    del client.headers["MCP-Protocol-Version"]
    answers = client.exchange(batch).json
    assert [(each.get("id"), "result" in each) for each in answers] == [
        (1, True),
        (None, False),
        ("two", True),
    ]
    assert client.exchange(json.dumps([notice])).status == 202
    refused = client.exchange(batch, {"MCP-Protocol-Version": LEGACY})
    assert refused.status == 400
    assert "2025-03-26" in refused.json["error"]["message"]
    assert len(team.events_of(client)) == 2


@both_protocols
def test_an_error_has_the_id_of_its_request_or_none_at_all(member, version):
    client = member(version)
    for body in ("not json", "7", "{}", '{"jsonrpc":"2.0","id":null,"method":7}'):
        assert set(client.exchange(body).json) == {"jsonrpc", "error"}
    assert client.exchange('{"id":5}').json["id"] == 5
    whole = b'{"jsonrpc":"2.0","id":6,"method":"ping"}'
    refused = client.exchange(whole, {"Authorization": "Bearer wrong"})
    assert (refused.status, refused.json["id"]) == (401, 6)
