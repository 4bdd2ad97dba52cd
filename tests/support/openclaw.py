"""A real OpenClaw in a temporary folder, with a scripted model and a fake Telegram API on loopback."""

import itertools
import json
import os
import queue
import shlex
import shutil
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.driver import wait_until
from tests.support.scripted_model import Request, ScriptedModel

VARIABLE = "ENGRAM_TEST_OPENCLAW"
PATIENCE = 600
BOT = "engram_test_bot"
_ANSWER = "Noted, number"
_HOST_CONTEXT = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"


def search_path():
    return os.pathsep.join(filter(None, [os.environ.get(VARIABLE), os.environ["PATH"]]))


def require_node():
    node = shutil.which("node", path=search_path())
    if node is None:
        (pytest.fail if os.environ.get(VARIABLE) else pytest.skip)(
            "Node is not installed: see docs/openclaw.md."
        )
    return node


def require_openclaw():
    """Never the user's own OpenClaw, whose version is unknown."""
    folder = os.environ.get(VARIABLE)
    if not folder:
        pytest.skip(f"Needs Node 24 and OpenClaw: run with {VARIABLE}=$(scripts/setup-openclaw).")
    if not all(shutil.which(program, path=folder) for program in ("node", "openclaw")):
        pytest.fail(f"{VARIABLE} is set, but {folder} lacks node or openclaw. Run scripts/setup-openclaw.")


class Answers:
    """Takes the default unless a question holds one of the given phrases."""

    def __init__(self, answers=None):
        self.answers = answers or {}
        self.said = ""

    def say(self, text):
        self.said += f"{text}\n"

    def confirm(self, question, *, default):
        return next((answer for phrase, answer in self.answers.items() if phrase in question), default)

    ask = confirm


def stand_in(folder, config_text, answers, *, version="2026.9.6", issues=()):
    """An `openclaw` command for faults that the real one cannot be made to show, or only slowly.

    It prints `answers` by their first two arguments. Anything else damages the config and fails.
    """
    config, program = folder / "openclaw.json", folder / "openclaw"
    config.write_text(config_text)
    report = {"valid": not issues, "path": str(config), "issues": issues}
    printed = {"--version": f"OpenClaw {version}", "config validate": report, **answers}
    cases = [f'"{name}"*) echo {shlex.quote(json.dumps(answer))};;' for name, answer in printed.items()]
    failure = f'*) echo {{}} > {shlex.quote(str(config))}; echo "The disk is full." >&2; exit 1;;'
    program.write_text("\n".join(["#!/bin/sh", 'case "$*" in', *cases, failure, "esac"]))
    program.chmod(0o700)


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


@dataclass(frozen=True)
class Prompt:
    """One request that the model received."""

    body: dict

    @property
    def system(self):
        return _text(self.body["messages"][0])

    @property
    def latest(self):
        """The messages after the model's last one."""
        messages = self.body["messages"]
        start = max(
            (index for index, message in enumerate(messages) if message["role"] == "assistant"), default=0
        )
        return messages[start + 1 :]

    @property
    def turn(self):
        texts = [_text(message) for message in self.latest if message["role"] == "user"]
        return "\n".join(text for text in texts if not text.startswith(_HOST_CONTEXT))

    @property
    def tool_outputs(self):
        return [_text(message) for message in self.latest if message["role"] == "tool"]

    @property
    def memory(self):
        """Engram's blocks."""
        parts = f"{self.system}\n{self.turn}".split("<engram-memory")[1:]
        return "\n".join(
            part.partition("</engram-memory>")[0] for part in parts if "</engram-memory>" in part
        )

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]


class Outside:
    """What OpenClaw talks to. Requests with tools are an agent's turns; the rest are Engram's, on loan."""

    def __init__(self):
        self.prompts = []
        self.borrowed = []
        self.sent = []
        self.observer = ScriptedModel()
        self._updates = queue.SimpleQueue()
        self._script = []
        self._ids = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.outside = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def on(self, phrase, *, reply=None, tools=None):
        """Scripts the agent's next turn whose message holds `phrase`."""
        self._script.append((phrase, reply, tools))

    def observed(self, words):
        """The models that Engram's observer has shown `words` to."""
        asked = [(model, request) for model, request in self.borrowed if request.prompt == "observe"]
        return {model for model, request in asked if words in request.section("new")}

    def tell(self, sender, text, *, group=None):
        """Sends a Telegram message and returns the bot's answer."""
        chat = (
            {"id": group, "type": "supergroup", "title": "Team"}
            if group
            else {"id": sender, "type": "private"}
        )
        if group:
            text = f"{text}@{BOT}" if text.startswith("/") else f"@{BOT} {text}"
        number, earlier = next(self._ids), len(self.sent)
        person = {"id": sender, "is_bot": False, "first_name": f"Person{sender}"}
        message = {"message_id": number, "date": int(time.time()), "from": person, "chat": chat, "text": text}
        if kind := {"@": "mention", "/": "bot_command"}.get(text[0]):
            message["entities"] = [{"type": kind, "offset": 0, "length": len(text.split()[0])}]
        self._updates.put({"update_id": number, "message": message})

        def answers():
            # While tools run, OpenClaw sends progress notes, which are not the model's words.
            sent = [said for to, said in self.sent[earlier:] if to == chat["id"]]
            return [said for said in sent if text.startswith("/") or said.startswith(_ANSWER)]

        return wait_until(answers, PATIENCE, lambda: f"an answer to {text!r}")[0]

    def chat(self, sender, text, **where):
        """Returns the model's requests in that turn."""
        earlier = len(self.prompts)
        self.tell(sender, text, **where)
        return self.prompts[earlier:]

    def telegram(self, method, body):
        if method == "getUpdates":
            try:
                return [self._updates.get(timeout=1)]
            except queue.Empty:
                return []
        if method == "sendMessage":
            self.sent.append((int(body["chat_id"]), body["text"]))
            chat = {"id": int(body["chat_id"]), "type": "private"}
            return {
                "message_id": 10_000 + next(self._ids),
                "date": int(time.time()),
                "chat": chat,
                "text": body["text"],
            }
        me = {"id": 9, "is_bot": True, "first_name": "Bot", "username": BOT}
        return {"getMe": me, "getWebhookInfo": {"url": "", "pending_update_count": 0}}.get(method, True)

    def complete(self, body):
        """The assistant's message."""
        prompt = Prompt(body)
        if not prompt.tools:
            request = Request(
                "", {}, {"messages": [{"content": _text(message)} for message in body["messages"]]}
            )
            self.borrowed.append((body["model"], request))
            # No schema comes this way, and only the doctor's probe is none of our prompts.
            return {"content": json.dumps(self.observer.answer(request) if request.prompt else {"ok": True})}
        self.prompts.append(prompt)
        said = prompt.turn.rpartition("</engram-memory>")[2]
        step = next((step for step in self._script if step[0] in said), None)
        if step is None:
            return {"content": f"{_ANSWER} {next(self._ids)}."}
        self._script.remove(step)
        _, reply, tools = step
        if reply:
            return {"content": reply}
        calls = [self._call(prompt, index, *call) for index, call in enumerate(tools.items())]
        return {"tool_calls": calls}

    def _call(self, prompt, index, tool, arguments):
        if tool not in prompt.tools:
            tool, arguments = "tool_call", {"id": tool, "args": arguments}
        function = {"name": tool, "arguments": json.dumps(arguments)}
        return {"index": index, "id": f"call{next(self._ids)}", "type": "function", "function": function}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(raw) if raw.startswith(b"{") else {}
        outside = self.server.outside
        if self.path.startswith("/bot"):
            result = outside.telegram(self.path.partition("?")[0].rpartition("/")[2], body)
            self._answer("application/json", json.dumps({"ok": True, "result": result}))
        elif "messages" in body:
            message = outside.complete(body)
            finish = "tool_calls" if "tool_calls" in message else "stop"
            choice = {"index": 0, "delta": {"role": "assistant", **message}, "finish_reason": finish}
            usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
            chunk = {"id": "1", "object": "chat.completion.chunk", "choices": [choice], "usage": usage}
            self._answer("text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")
        else:
            self.send_error(404)

    do_GET = do_POST

    def _answer(self, kind, text):
        try:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:
            pass  # The gateway stopped in the middle of a poll.

    def log_message(self, *_):
        pass


class Gateway:
    """OpenClaw's state folder, its command and its gateway process."""

    def __init__(self, folder: Path):
        self.state = folder / "openclaw-state"
        self.config = self.state / "openclaw.json"
        self.log = folder / "gateway.log"
        self.state.mkdir()
        (folder / "user").mkdir()
        self.environment = {
            "PATH": search_path(),
            "HOME": str(folder / "user"),
            "OPENCLAW_STATE_DIR": str(self.state),
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_NO_RESPAWN": "1",
            "OPENCLAW_DISABLE_BONJOUR": "1",
            "DO_NOT_TRACK": "1",
        }
        self._process = None

    def configure(self, outside_url, **sections):
        """A config that keeps OpenClaw off the internet."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        models = [
            {"id": name, "name": name, "contextWindow": 128_000, "maxTokens": 8192} for name in ("one", "two")
        ]
        provider = {
            "baseUrl": f"{outside_url}/v1",
            "apiKey": "unused",
            "api": "openai-completions",
            "models": models,
        }
        config = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.state / "openclaw.log")},
            "memory": {"search": {"provider": "none"}},
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"scripted": provider},
            },
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": port,
                "auth": {"mode": "token", "token": "gateway-token"},
                "controlUi": {"enabled": False},
            },
            "plugins": {
                "allow": ["memory-core", "telegram"],
                "entries": {"memory-core": {"config": {"dreaming": {"enabled": False}}}},
            },
        }
        self.config.write_text(f"// Written for a test.\n{json.dumps(config | sections, indent=1)}")

    def run(self, *arguments):
        result = subprocess.run(
            ["openclaw", *arguments], env=self.environment, capture_output=True, text=True, timeout=PATIENCE
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def start(self):
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                ["openclaw", "gateway", "run"],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self):
        def is_ready():
            assert self._process.poll() is None, self.log.read_text()
            return "[gateway] ready" in self.log.read_text()

        wait_until(is_ready, PATIENCE, self.log.read_text)

    def stop(self):
        if self._process is not None:
            self._process.terminate()
            try:
                self._process.wait(60)
            except subprocess.TimeoutExpired:
                self._process.kill()
