"""A scripted model behind the three vendors' APIs, which keeps every request that it gets."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_ids = count(1)


@dataclass(frozen=True)
class Use:
    """The model calls a tool."""

    tool: str
    arguments: dict
    namespace: str | None = None


def _anthropic(step):
    if isinstance(step, Use):
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(_ids)}", "role": "assistant", "content": [], "usage": usage}
    ending = {"stop_reason": "tool_use" if isinstance(step, Use) else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"type": "message", "model": "stand-in"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step):
    call = {"call_id": f"call_{next(_ids)}"}
    if not isinstance(step, Use):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif "input" in step.arguments:
        item = {"type": "custom_tool_call", "name": step.tool, **step.arguments, **call}
    else:
        item = {"type": "function_call", "name": step.tool, "namespace": step.namespace, **call}
        item["arguments"] = json.dumps(step.arguments)
    response = {"id": f"resp_{next(_ids)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _google(step):
    used = isinstance(step, Use)
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if used else {"text": step}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


_STREAMS = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":streamGenerateContent": _google}


def _offers_tools(request):
    """Codex puts a new model's tools among its messages."""
    messages = request["input"] if isinstance(request.get("input"), list) else []
    none = (None, [], [{"functionDeclarations": []}])
    return any(each.get("tools") not in none for each in (request, *messages))


class StandIn(ThreadingHTTPServer):
    """Answers each turn of a conversation with the script's next step: a `Use`, or text."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.turns = []
        """The body of each request that took a step."""
        self.requests = []
        """Every request, with tools or without."""
        self.aside = "A summary."
        """The answer to a request without tools. A number is an HTTP error."""
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def step_for(self, request):
        self.requests.append(request)
        # A request without tools is `journal learn`'s, or the client's own for a title or summary.
        if not _offers_tools(request):
            return self.aside
        self.turns.append(json.dumps(request, ensure_ascii=False))
        return self.script.pop(0) if self.script else "Done."

    def close(self):
        self.shutdown()
        self.server_close()


def _of_github(path, url):
    """What Copilot CLI asks GitHub before it asks a model."""
    limits = {"max_prompt_tokens": 200_000, "max_output_tokens": 32_000}
    can = {"type": "chat", "supports": {"tool_calls": True, "streaming": True}, "limits": limits}
    model = {"id": "claude-sonnet-4.5", "name": "Stand-in", "model_picker_enabled": True}
    model |= {"supported_endpoints": ["/v1/messages"], "capabilities": can}
    user = {"login": "pat", "copilot_plan": "individual", "is_mcp_enabled": True}
    user["endpoints"] = {"api": url}
    return {"/user": user, "/copilot_internal/user": user, "/models": {"data": [model]}}.get(path)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        answer = _of_github(self.path.partition("?")[0], self.server.url)
        if answer is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        stream = next((_STREAMS[each] for each in _STREAMS if path.endswith(each)), None)
        step = self.server.step_for(json.loads(body)) if stream else 404
        if isinstance(step, int):
            self.send_error(step)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass
