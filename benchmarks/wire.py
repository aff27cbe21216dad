"""The lightest possible client, so that a figure is the server's and not the client's."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any, Self

from server.clients import launch


class Wire:
    def __init__(self, command: list[str], **variables: str) -> None:
        start = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            env=os.environ | variables,
        )  # fmt: skip
        self.seconds = 0.0
        """Of the last request."""
        client = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.request("tools/list")
        self.start_seconds = time.perf_counter() - start

    def _send(self, message: dict[str, Any]) -> None:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, /, **params: Any) -> dict[str, Any]:
        start = time.perf_counter()
        self._send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        while "id" not in (message := json.loads(self.process.stdout.readline())):
            pass
        self.seconds = time.perf_counter() - start
        return message["result"]

    def call(self, tool: str, /, **arguments: Any) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {text}")
        return text

    def timed(self, tool: str, /, **arguments: Any) -> float:
        self.call(tool, **arguments)
        return self.seconds

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()


def journal(store: Path, *flags: str) -> Wire:
    return Wire(launch.command("serve", "--store", str(store), *flags))


def step(thought: str, **more: Any) -> dict[str, Any]:
    numbers = {"thoughtNumber": 1, "totalThoughts": 2, "nextThoughtNeeded": True}
    return {"thought": thought} | numbers | more
