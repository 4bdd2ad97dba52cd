"""Which token goes where, and answers that are not Engram's."""

import httpx
import pytest

from engram import Client, EngramError
from engram.base.remote import Remote
from tests.support.listening import listening
from tests.support.web import serve_site


@pytest.fixture
def tokens_sent(world, monkeypatch):
    """No request leaves the process."""
    monkeypatch.setenv("ENGRAM_HOME", str(world.home.path))
    sent = []

    def answer(_, request):
        sent.append(request.headers["Authorization"].removeprefix("Bearer "))
        return httpx.Response(200, json={"results": []})

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    return sent


def test_the_administrators_token_stays_on_its_machine(world, tokens_sent):
    with listening(world):
        for url in ("https://memory.invalid", "http://localhost.invalid", "http://localhost@memory.invalid"):
            with pytest.raises(EngramError, match="needs a token"):
                Client(url).conflicts()
        Client(world.home.service()["url"]).conflicts()
        assert tokens_sent == [world.home.service()["token"]]


def test_a_joined_homes_token_goes_only_to_its_service(world, tokens_sent):
    Remote("https://memory.invalid", "joined").save(world.home)
    Client("https://memory.invalid/").conflicts()
    with pytest.raises(EngramError, match="needs a token"):
        Client("https://other.invalid").conflicts()
    Client("https://other.invalid", "from-a-file\n").conflicts()
    assert tokens_sent == ["joined", "from-a-file"]


@pytest.mark.parametrize("page", ["<p>Sign in.</p>", (302, {"Location": "/sign-in"}, b"{}")])
def test_a_proxys_page_is_an_error_of_ours(page):
    with serve_site() as site, pytest.raises(EngramError, match="is not Engram's"):
        site.pages["/v1/conflicts"] = page
        Client(site.url(""), "token").conflicts()


def test_whatever_else_answers_with_200_is_an_error_of_ours():
    pages = [
        "{}",
        "[]",
        "null",
        '{"results": [1]}',
        "[" * 100_000,
        (200, {"Content-Encoding": "gzip"}, b"{}"),
    ]
    with serve_site() as site, Client(site.url(""), "token") as client:
        for page in pages:
            site.pages = dict.fromkeys(["/v1/conflicts", "/v1/status"], page)
            for ask in (client.conflicts, client.status):
                with pytest.raises(EngramError, match="Check the address"):
                    ask()


def test_plain_http_to_another_machine_works_with_a_warning(tokens_sent, caplog):
    for url in ("https://memory.invalid", "http://localhost:7437", "http://[::1]:7437/"):
        Client(url, "token")
    assert caplog.messages == []
    Client("HTTP://memory.invalid", "token").conflicts()
    assert (len(caplog.messages), "unencrypted" in caplog.text, tokens_sent) == (1, True, ["token"])


def test_an_address_that_cannot_be_parsed_is_an_error_of_ours():
    with pytest.raises(EngramError, match="address is not valid"):
        Client("http://127.0.0.1:port", "token").conflicts()
