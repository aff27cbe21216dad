"""A real `journal serve --http`, and clients that speak raw HTTP to it."""

import http.client
import itertools
import json
import re
import subprocess
import threading
from dataclasses import dataclass

from server.clients import launch
from tests.support.calls import Calls
from tests.support.wire import PATIENCE, answer_in

LEGACY, MODERN = "2025-06-18", "2026-07-28"


class WebServer:
    def __init__(self, store, *flags, env=None):
        command = launch.command("serve", "--http", "--port", "0", "--store", str(store), *flags)
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", env=env)
        self.output = [self.process.stderr.readline()]
        self._reader = threading.Thread(target=lambda: self.output.extend(self.process.stderr))
        self._reader.start()
        found = re.search(r" at http://\S+:(\d+)/mcp ", self.output[0])
        if not found:
            self.close()
            raise AssertionError("".join(self.output))
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    def close(self):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stderr.close()
        assert "Traceback" not in "".join(self.output), "".join(self.output)


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class WebClient(Calls):
    def __init__(self, port, token=None, version=LEGACY, name="web"):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        self.headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": version,
        } | ({"Authorization": f"Bearer {token}"} if token else {})
        self._info = {"name": name, "version": "1"}
        self._modern = version == MODERN
        self._ids = itertools.count(1)

    def exchange(self, body=None, headers=None, method="POST", path="/mcp"):
        self.connection.request(method, path, body, self.headers | (headers or {}))
        response = self.connection.getresponse()
        return Response(response.status, response.headers, response.read())

    def request(self, method, params=None, headers=None):
        params, headers = dict(params or {}), dict(headers or {})
        if self._modern:
            meta = {"protocolVersion": MODERN, "clientInfo": self._info, "clientCapabilities": {}}
            params["_meta"] = {f"io.modelcontextprotocol/{key}": meta[key] for key in meta}
            headers |= {"Mcp-Method": method, "Mcp-Name": params.get("name", "")}
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return self.exchange(json.dumps(message), headers)

    def hello(self):
        if self._modern:
            return self.request("server/discover").json["result"]
        params = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": self._info}
        response = self.request("initialize", params)
        self.headers["Mcp-Session-Id"] = response.headers["Mcp-Session-Id"]
        return response.json["result"]

    def send(self, tool, arguments):
        response = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert response.status == 200, response.body
        return answer_in(response.json)

    def close(self):
        self.connection.close()
