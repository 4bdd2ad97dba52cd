"""A language model for tests: an OpenAI-compatible server on loopback, reached through the real LiteLLM.

    with ScriptedModel() as model:
        settings = model.settings()                      # the `llm` section
        model.when("allergic to walnuts", "Ines is allergic to walnuts", entities=["Ines"])
        model.queue(http_error(429, retry_after=1), cut_off({"facts": []}))

Queued replies go first. Then `model.always(reply, prompt=...)` applies, and then `model.default`, which
answers our own prompts from the `when` rules. A reply is a `Reply`, a string, JSON data, or a function from
the `Request` to one of these.
"""

import json
import math
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pkgutil import iter_modules

from engram.understanding import prompts


@dataclass(frozen=True)
class Reply:
    content: str | None = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    message: dict = field(default_factory=dict)
    """Further fields of the message, such as `refusal` or `reasoning_content`."""
    usage: bool = True
    delay: float = 0
    body: bytes | None = None
    """Sent as it is, in place of a completion."""


def text_of(data):
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def fenced(data):
    return Reply(
        f"Sure! I kept to {{the format}} [as asked]:\n```json\n{text_of(data)}\n```\nAnything {{else}}?"
    )


def cut_off(data, keep=0.85, finish_reason="length"):
    return Reply(text_of(data)[: int(len(text_of(data)) * keep)], finish_reason)


def empty():
    return Reply("")


def refusal():
    return Reply("I'm sorry, but I can't help with that.")


def slow(data, seconds):
    return Reply(text_of(data), delay=seconds)


def http_error(status, message="The scripted model fails.", retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply(status=status, headers=headers, body=json.dumps({"error": {"message": message}}).encode())


def fact(quote, text=None, type="observation", **fields):
    """One item of the `facts` that `observe` and `findings` ask for."""
    return {"quote": quote, "text": text or quote, "type": type, **fields}


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def instructions(self):
        return text_of(self.body.get("messages", [{}])[0].get("content", ""))

    @property
    def material(self):
        return self.body.get("messages", [{}])[-1].get("content", "")

    @property
    def prompt(self):
        """The name of the module in `engram.understanding.prompts` whose instructions these are, or None."""
        for module in iter_modules(prompts.__path__):
            values = vars(import_module(f"{prompts.__name__}.{module.name}")).values()
            texts = (value for value in values if isinstance(value, str) and len(value) > 100)
            if any(self.instructions.startswith(text[:100]) for text in texts):
                return module.name
        return None

    def section(self, tag):
        found = re.search(rf"<{tag}>\n(.*?)\n</{tag}>", self.material, re.S)
        return found[1] if found else ""


class ScriptedModel:
    name = "openai/scripted"
    key = "scripted-key"
    dimensions = 32

    def __init__(self):
        self.requests = []
        self.default = self.answer
        self._replies = deque()
        self._always = {}
        self._rules = []
        self._closing = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **more):
        return {"model": self.name, "api_base": self.url, "api_key": self.key, **more}

    def queue(self, *replies):
        self._replies.extend(replies)

    def always(self, reply, prompt=None):
        """Answers one prompt, or all, with `reply` from now on. None ends that."""
        self._always[prompt] = reply

    def when(self, phrase, text=None, **fields):
        """Reports a fact whenever `phrase` is in a new line. The phrase is its quote, unless one is given."""
        self._rules.append((phrase, fact(fields.pop("quote", phrase), text, **fields)))

    def asked(self, prompt):
        return [request for request in self.requests if request.prompt == prompt]

    def answer(self, request):
        """A valid answer to any of our prompts: by the rules, or else the least that its shape allows."""
        said = request.section("new") or request.section("conversation")
        facts = [found for phrase, found in self._rules if phrase in said]
        match request.prompt:
            case "observe" | "findings":
                return {"facts": facts}
            case "summarize":
                noted = re.findall(r"(?m)^- (.*)", request.section("facts"))
                first_words = re.findall(r"(?m)^user[^:]*: (.{1,200})", said)[:1]
                return {"statements": noted or [found["text"] for found in facts] or first_words}
            case "reflect":
                return {"merged": _merged_pairs(re.findall(r"(?m)^\d+\. (.*)", request.section("entries")))}
        schema = request.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        return _least(schema, schema.get("$defs", {}))

    def _reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            if request.path.endswith("/embeddings"):
                reply = self._always.get("embeddings") or self._embeddings
            elif self._replies:
                reply = self._replies.popleft()
            else:
                choices = (self._always.get(request.prompt), self._always.get(None), self.default)
                reply = next(choice for choice in choices if choice is not None)
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(text_of(reply))
        self._closing.wait(reply.delay)
        return reply if reply.body is not None else replace(reply, body=_completion(request, reply))

    def _embeddings(self, request):
        texts = request.body["input"]
        rows = [
            {"object": "embedding", "index": index, "embedding": _bag_of_words(text, self.dimensions)}
            for index, text in enumerate([texts] if isinstance(texts, str) else texts)
        ]
        usage = {"prompt_tokens": len(rows), "total_tokens": len(rows)}
        answer = {"object": "list", "data": rows, "model": request.body["model"], "usage": usage}
        return Reply(body=json.dumps(answer).encode())


def _merged_pairs(entries):
    """Joins neighbours, leaving out the words that the second repeats."""
    merged = []
    for number, (first, second) in enumerate(zip(entries[::2], entries[1::2], strict=False)):
        rest = " ".join(word for word in second.split() if word not in first.split())
        merged.append({"replaces": [2 * number + 1, 2 * number + 2], "text": f"{first}; {rest}".rstrip("; ")})
    return merged


def _least(schema, definitions):
    if "$ref" in schema:
        return _least(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "default" in schema or "enum" in schema:
        return schema["default"] if "default" in schema else schema["enum"][-1]
    if "anyOf" in schema:
        return _least(schema["anyOf"][-1], definitions)
    if "properties" in schema:
        return {name: _least(part, definitions) for name, part in schema["properties"].items()}
    return {"array": [], "string": "", "boolean": False, "integer": 0, "number": 0}.get(schema.get("type"))


def _bag_of_words(text, dimensions):
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


def _completion(request, reply):
    message = {"role": "assistant", "content": reply.content, **reply.message}
    choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
    answer = {"id": "scripted", "object": "chat.completion", "created": 0, "model": request.body["model"]}
    if reply.usage:
        sent, written = len(request.instructions + request.material) // 4, len(reply.content or "") // 4
        answer["usage"] = {
            "prompt_tokens": sent,
            "completion_tokens": written,
            "total_tokens": sent + written,
        }
    return json.dumps({**answer, "choices": [choice]}).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.model._reply_to(Request(self.path, dict(self.headers), body))
        headers = {"Content-Type": "application/json", "Content-Length": len(reply.body), **reply.headers}
        try:
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)
        except ConnectionError:
            pass  # The client gave up on a slow reply.

    def log_message(self, *_):
        pass
