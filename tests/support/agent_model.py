"""A scripted model on loopback that speaks the streaming APIs of Anthropic, OpenAI and Google.

It is the coding agents' proxy too, and forwards nothing, so that they reach no other address.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict | str
    """A text for OpenAI's custom tools."""
    namespace: str | None = None


@dataclass(frozen=True)
class Request:
    path: str
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


class AgentModel:
    def __init__(self):
        self.requests = []
        self._scripts = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def when(self, phrase, *replies):
        """Requests that hold `phrase` get these replies, one each: a text, a `ToolCall` or its maker."""
        self._scripts.append((phrase, deque(replies)))

    def reply_to(self, request):
        self.requests.append(request)
        left = (replies for phrase, replies in self._scripts if replies and phrase in request.text)
        reply = next(left, deque(["Okay."])).popleft()
        return reply() if callable(reply) else reply


def _anthropic(reply):
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": reply.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": {"input_tokens": 100}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]


def _openai(reply):
    if isinstance(reply, ToolCall):
        item = {"call_id": f"call_{uuid4().hex}", "name": reply.name, "namespace": reply.namespace}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    response = {"id": f"resp_{uuid4().hex}"}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _google(reply):
    is_call = isinstance(reply, ToolCall)
    part = {"functionCall": {"name": reply.name, "args": reply.arguments}} if is_call else {"text": reply}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_APIS = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":streamGenerateContent": _google}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        events = api(self.server.model.reply_to(Request(path, json.loads(sent))))
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
