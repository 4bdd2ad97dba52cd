"""The OpenClaw plugin under plain Node, and a service that validates and records what it sends."""

import itertools
import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import uvicorn
from pydantic import TypeAdapter

from engram.hosts.openclaw.bundle import plugin_folder
from engram.model import Event
from engram.model.requests import ContextRequest
from engram.storage import spool
from tests.support.openclaw import require_node

MAIN = "agent:main:main"
GROUP = "agent:main:telegram:group:-500"
STABLE = "<engram-memory>stable</engram-memory>"
_SHAPES = {"/v1/events": TypeAdapter(Event), "/v1/context": TypeAdapter(ContextRequest)}


class RecordingService:
    def __init__(self, home):
        self.home = home
        self.requests = []
        self.answers = {
            "/v1/context": {"stable": STABLE, "recalled": "recalled"},
            "/hosts/models": {"owner_ids": ["telegram:111"]},
        }
        self.answering = threading.Event()
        self.answering.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.announce()

    def announce(self, **changes):
        address = {
            "url": f"http://127.0.0.1:{self._server.server_port}",
            "token": "token",
            "pid": os.getpid(),
        }
        self.home.service_file.write_text(json.dumps(address | changes))

    def close(self):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def bodies(self, route):
        bodies = [body for path, body in self.requests if path == route]
        for body in bodies if route in _SHAPES else []:
            _SHAPES[route].validate_python(body)
        return bodies

    def events(self, kind=None):
        return [event for event in self.bodies("/v1/events") if kind in (None, event["type"])]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server.service
        service.requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        service.answering.wait()
        body = json.dumps(service.answers.get(self.path, {"ok": True, "text": "done"})).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def served(world):
    """Puts a `World` on loopback, where the plugin finds it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        world.home.service_file.write_text(json.dumps({"url": url, "token": "token", "pid": os.getpid()}))
        server = uvicorn.Server(uvicorn.Config(world.app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield
        finally:
            world.home.service_file.unlink()
            server.should_exit = True
            thread.join()


class PluginError(Exception):
    pass


def said(role, text, **fields):
    return {
        "role": role,
        "content": [{"type": "text", "text": text}],
        "timestamp": time.time() * 1000,
        **fields,
    }


def texts(event):
    return [message["content"] for message in event["messages"]]


def spooled(home):
    return [json.loads(path.read_text()) for path in spool.waiting(home)]


class Plugin:
    """Calls the hooks in OpenClaw's order and with its shapes."""

    _runs = itertools.count()

    def __init__(self, home, config=None, timeout_ms=10_000):
        settings = json.dumps({"config": config or {}, "pluginConfig": {"contextTimeoutMs": timeout_ms}})
        command = [
            require_node(),
            Path(__file__).with_name("plugin_host.mjs"),
            plugin_folder(home) / "index.js",
            settings,
        ]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self.pid = self._process.pid

    def close(self):
        with self._process:
            self._process.kill()

    def do(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise PluginError(answer["error"])
        return answer["result"]

    def hook(self, name, event, ctx=None):
        return self.do("hook", name, event, ctx)

    def ctx(self, key=MAIN, sender="111", chat=None, channel="telegram", **fields):
        ctx = {
            "runId": f"run-{next(self._runs)}",
            "agentId": key.split(":")[1],
            "sessionKey": key,
            "trigger": "user",
        }
        ctx |= {"channel": channel, "senderId": sender, "chatId": chat or sender, **fields}
        return {name: value for name, value in ctx.items() if value is not None}

    def arrive(self, text, ctx):
        where = {"channelId": ctx["channel"], "conversationId": f"{ctx['channel']}:{ctx.get('chatId')}"}
        where |= {name: ctx[name] for name in ("sessionKey", "senderId") if name in ctx}
        self.hook("message_received", {"content": text, "metadata": {"senderName": "Dana"}}, where)

    def prompt(self, text, ctx, history=()):
        return self.hook("before_prompt_build", {"prompt": text, "messages": list(history)}, ctx)

    def end(self, messages, ctx):
        ctx = {name: value for name, value in ctx.items() if name != "inputProvenance"}
        self.hook("agent_end", {"messages": messages, "success": True}, ctx)

    def turn(self, text, ctx=None, reply="Noted.", history=()):
        """Returns what was added to the prompt."""
        ctx = ctx or self.ctx()
        if "senderId" in ctx:
            self.arrive(text, ctx)
        added = self.prompt(text, ctx, history)
        self.end([*history, said("user", text), said("assistant", reply, stopReason="stop")], ctx)
        return added

    def settle(self):
        self.end([], {})
