"""Bad input on a real server's standard input."""

import json

import journal
from journal import limits
from tests.support.calls import step
from tests.support.web import MODERN
from tests.support.wire import answer_in


def call(arguments, id_=b"77"):
    params = b'{"name":"verify","arguments":%s}' % arguments
    return b'{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":%s}\n' % (id_, params)


def test_every_bad_message_is_answered_and_the_server_goes_on(new_server, store):
    server = new_server()
    server.hello()

    def reply_to(line):
        server.write(line)
        return server.receive()

    def error_of(line):
        reply = reply_to(line)
        assert reply.get("id", "left out") is not None
        return reply.get("id"), reply["error"]["code"]

    assert error_of(b"not json\n") == (None, -32700)
    assert error_of(b"\xff\xfe\x00\n") == (None, -32700)
    assert error_of(call(b'{"concern":"cut')) == (77, -32700)
    assert error_of(b"[" * 100_000 + b"\n") == (None, -32700)
    assert error_of(b"[1]\n") == (None, -32600)
    assert error_of(b'{"id":5}\n') == (5, -32600)
    assert error_of(b'{"jsonrpc":"2.0","id":6,"method":"\\ud83d"}\n')[0] == 6
    assert reply_to(b'\r\n\n\xef\xbb\xbf{"jsonrpc":"2.0","id":7,"method":"ping"}\r\n')["id"] == 7

    assert answer_in(reply_to(call(b'{"concern":"a \\ud83d"}'))).value == "a \ufffd"
    assert answer_in(reply_to(call(b'{"concern":"a \xff"}'))).value == "a \ufffd"
    refused = [
        (b'{"concern":NaN}', "invalid_arguments"),
        (b'{"concern":%s}' % (b"9" * 5000), "too_large"),
        (b'{"concern":%s}' % (b"[" * 100_000 + b"]" * 100_000), "too_large"),
        (b'{"concern":"%s"}' % (b"x" * limits.MESSAGE_BYTES), "too_large"),
    ]
    for arguments, code in refused:
        reply = reply_to(call(arguments))
        assert reply["id"] == 77
        assert answer_in(reply).value["code"] == code

    assert not server.think().failed
    outcomes = [event.head.outcome for event in journal.read(store)]
    assert outcomes == ["ok", "ok", *["invalid"] * len(refused), "ok"]


def test_a_line_that_does_not_end_is_answered_meanwhile(new_server):
    server = new_server()
    server.hello()
    server.write(call(b'{"concern":"').rstrip(b"}\n"))
    for _ in range(9):
        server.write(b"x" * limits.MESSAGE_BYTES)
    reply = server.receive()
    assert reply["id"] == 77
    assert answer_in(reply).value["code"] == "too_large"
    server.write(b"\n")
    assert not server.think().failed


def test_when_input_closes_every_call_is_answered_and_the_server_exits(new_server, store):
    server = new_server()
    ids = [server.post_call("think", step()) for _ in range(20)]
    server.write(call(json.dumps({"concern": "no newline"}).encode()).rstrip())
    server.process.stdin.close()
    assert [server.receive()["id"] for _ in range(21)] == [*ids, 77]
    assert server.process.wait(120) == 0
    assert journal.verify(store).events == 21


def test_the_revision_that_has_batches_gets_their_answers_together(new_server, store):
    def message(method, params=None, **id_):
        return {"jsonrpc": "2.0", "method": method, "params": params or {}, **id_}

    server, client = new_server(), {"name": "old", "version": "1"}
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client}
    server.write_json(message("initialize", hello, id=0))
    assert server.receive()["result"]["protocolVersion"] == "2025-03-26"
    server.write_json([message("notifications/initialized")])
    calls = [
        message("tools/call", {"name": "verify", "arguments": {"concern": f"c{n}"}}, id=n)
        for n in range(80)
    ]
    server.write_json([*calls, 7, message("initialize", hello, id="again"), message("no", id="no")])
    answers = {each.get("id"): each for each in server.receive()}
    assert [answer_in(answers.pop(n)).value for n in range(80)] == [f"c{n}" for n in range(80)]
    codes = {id_: each["error"]["code"] for id_, each in answers.items()}
    assert codes == {None: -32600, "again": -32600, "no": -32601}
    for refused in ([], calls * 2):
        server.write_json(refused)
        assert "A batch holds 1 to 100" in server.receive()["error"]["message"]
    said = [event.body["args"]["concern"] for event in journal.read(store)]
    assert said == [f"c{n}" for n in range(80)]


def test_a_client_that_gives_up_on_discover_can_initialize(new_server):
    server = new_server()
    meta = {"protocolVersion": MODERN, "clientCapabilities": {}}
    envelope = {"_meta": {f"io.modelcontextprotocol/{key}": meta[key] for key in meta}}
    server.write_json(
        {"jsonrpc": "2.0", "id": "d", "method": "server/discover", "params": envelope}
    )
    assert MODERN in server.receive()["result"]["supportedVersions"]
    assert server.hello()["protocolVersion"] == "2025-06-18"
    assert server.request("tools/list")["result"]["tools"]
