"""A real server process, spoken to in raw JSON-RPC lines."""

import itertools
import json
import queue
import subprocess
import threading
from contextlib import suppress

from server.clients import launch
from tests.support.calls import Answer, Calls

PATIENCE = 120


class Wire(Calls):
    def __init__(self, store, *flags):
        self.process = subprocess.Popen(
            launch.command("serve", "--store", str(store), *flags),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._ids = itertools.count(1)
        self._lines = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._hello = None

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def hello(self):
        """The handshake's result. It waits for first use, so that servers can start together."""
        if self._hello is None:
            client = {"name": "wire", "version": "1"}
            params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            self.write_json({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
            self._hello = self.receive()["result"]
            self.write_json({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return self._hello

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def write_json(self, message):
        self.write(json.dumps(message).encode() + b"\n")

    def post(self, method, params=None):
        """Sends a request without waiting. Returns its id."""
        self.hello()
        id_ = next(self._ids)
        self.write_json({"jsonrpc": "2.0", "id": id_, "method": method, "params": params or {}})
        return id_

    def post_call(self, tool, arguments):
        return self.post("tools/call", {"name": tool, "arguments": arguments})

    def receive(self):
        """The next message. Raises EOFError once the server has gone."""
        line = self._lines.get(timeout=PATIENCE)
        if line is None:
            self._lines.put(None)
            raise EOFError
        return json.loads(line)

    def request(self, method, params=None):
        id_ = self.post(method, params)
        message = self.receive()
        assert message["id"] == id_
        return message

    def send(self, tool, arguments):
        return answer_in(self.request("tools/call", {"name": tool, "arguments": arguments}))

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()


def answer_in(message):
    result = message["result"]
    return Answer([block["text"] for block in result["content"]], result.get("isError", False))
