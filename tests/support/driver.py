"""Talking to Engram as a host does. `World` and `RunningService` share these methods."""

import time
import uuid
from pathlib import Path


def wait_until(condition, seconds=120, what=None):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never happened: {what() if what else condition}"
        time.sleep(0.1)
    return value


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def as_session(session):
    return {"id": session} if isinstance(session, str) else session


def files_holding(folder, text, *, any_case=False):
    """Every file under `folder` that has these bytes."""
    fold, found = bytes.lower if any_case else bytes, []
    for path in Path(folder).rglob("*"):
        try:
            if path.is_file() and fold(text.encode()) in fold(path.read_bytes()):
                found.append(path)
        except FileNotFoundError:
            pass  # A running service has just replaced it.
    return found


class Driver:
    """A session is its id or a dictionary. `http` is an httpx client that carries the token."""

    def post(self, path, body=None):
        response = self.http.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def get(self, path, **query):
        response = self.http.get(path, params=query)
        assert response.is_success, response.text
        return response.json()

    def send(self, type, session, **fields):
        event = {"id": unique("event"), "type": type, "session": as_session(session), **fields}
        self.post("/v1/events", event)
        return event

    def turn(self, session, said, answer="Noted.", **fields):
        messages = [{"role": "user", "content": said}, {"role": "assistant", "content": answer}]
        return self.send("turn", session, messages=messages, **fields)

    def end(self, session, **fields):
        return self.send("session_end", session, **fields)

    def talk(self, session, *said):
        """A whole conversation, learned by the time this returns."""
        for text in said:
            self.turn(session, text)
        self.end(session)
        self.settle()

    def context(self, session, query=None, **fields):
        return self.post("/v1/context", {"session": as_session(session), "query": query, **fields})

    def told(self, session, query=None, **fields):
        """Both blocks as one text."""
        return "\n".join(self.context(session, query, **fields).values())

    def recall(self, query, session=None, **fields):
        return self.post(
            "/v1/recall", {"query": query, "session": session and as_session(session), **fields}
        )["results"]

    def remember(self, text, session=None, **fields):
        return self.post("/v1/facts", {"text": text, "session": session and as_session(session), **fields})

    def facts(self, **query):
        return self.get("/v1/facts", limit=1000, **query)["results"]

    def status(self):
        return self.get("/v1/status")
