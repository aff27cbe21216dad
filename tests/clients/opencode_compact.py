"""Compact OpenCode's last session, which only its terminal or its server can be asked to do."""

import json
import subprocess
import sys
import time
from urllib.request import Request, urlopen

_SECONDS_FOR_THE_HOOK = 4
"""OpenCode does not wait for a plugin to handle an event."""

program, model = sys.argv[1:]
with subprocess.Popen([program, "serve"], stdout=subprocess.PIPE, text=True) as server:
    try:
        address = next(line for line in server.stdout if "http://" in line).split()[-1]

        def ask(path, body=None):
            data = None if body is None else json.dumps(body).encode()
            request = Request(address + path, data, {"Content-Type": "application/json"})
            with urlopen(request, timeout=120) as answer:
                return json.load(answer)

        session = ask("/session")[0]["id"]
        ask(f"/session/{session}/summarize", {"providerID": "anthropic", "modelID": model})
        time.sleep(_SECONDS_FOR_THE_HOOK)
    finally:
        server.kill()
