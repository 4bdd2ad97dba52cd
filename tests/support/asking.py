"""Asking a model through the real gateway, with no ledger behind it."""

from datetime import UTC, datetime

from engram.inference.llm.gateway import Endpoint, Gateway
from engram.settings import LlmSettings
from engram.understanding.types import Line

SAID_AT = datetime(2026, 3, 9, 18, 30, tzinfo=UTC)


class ListMeter:
    def __init__(self):
        self.calls = []

    def tokens_today(self, *, bulk_only=False):
        return sum(
            call.input_tokens + call.output_tokens for call in self.calls if call.bulk or not bulk_only
        )

    def record_call(self, call):
        self.calls.append(call)


def connect(server, meter=None, **settings):
    gateway = Gateway(LlmSettings(**settings), meter or ListMeter(), UTC)
    return gateway.model(Endpoint(server.name, server.url, server.key), hook="observe")


def user(text, **fields):
    return Line("user", text, SAID_AT, **fields)


def assistant(text, **fields):
    return Line("assistant", text, SAID_AT, **fields)
