"""Where the service listens, and under which names it answers. Every address here is a loopback one."""

import httpx
import pytest
from fastapi.testclient import TestClient
from pydantic import ValidationError

from engram.base.errors import EngramError
from engram.base.remote import tls_context
from engram.service.instance import free_port, listen
from engram.settings import ServiceSettings
from engram.storage.tokens import Tokens
from tests.support.remote import certificate_in


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"host": "192.0.2.1", "public_url": "http://localhost"},
        {"host": "memory.example", "public_url": "https://memory.example"},
        {"public_url": "http://memory.example"},
        {"public_url": "https://name:password@memory.example"},
        {"key_file": "/key.pem"},
    ],
)
def test_no_setting_offers_plain_http_to_other_machines(settings):
    with pytest.raises(ValidationError):
        ServiceSettings(**settings)


def test_behind_a_proxy_it_answers_under_its_public_name_but_shows_no_page(make_world):
    world = make_world(service={"public_url": "https://Memory.example/"})

    def status(path, host, **headers):
        return world.http.get(path, headers={"Host": host, **headers}).status_code

    hosts = [
        "memory.example",
        "MEMORY.example:443",
        "localhost:1",
        "[::1]:1",
        "memory.example.org",
        "0.0.0.0",
        "",
    ]
    assert [status("/v1/facts", host) for host in hosts] == [200, 200, 200, 200, 403, 403, 403]
    assert status("/v1/facts", "memory.example", Origin="https://elsewhere.example") == 403
    assert [status("/ui/static/base.css", host, Authorization="") for host in hosts[1:3]] == [401, 200]


def test_the_page_is_for_this_machine_whatever_host_another_one_names(world):
    def status(peer, headers=None):
        visitor = TestClient(world.app, "http://localhost", client=(peer, 1), follow_redirects=False)
        return visitor.get(
            f"/ui/sign-in?code={world.app.state.visitors.new_link()}", headers=headers
        ).status_code

    assert {status(peer) for peer in ("127.0.0.1", "::1", "::ffff:127.0.0.1")} == {303}
    assert {status(peer) for peer in ("192.0.2.1", "2001:db8::1", "::ffff:192.0.2.1")} == {401}
    assert {status("127.0.0.1", {name: "192.0.2.1"}) for name in ("X-Forwarded-For", "X-Real-IP")} == {401}


def test_a_port_that_others_rely_on_never_moves(monkeypatch):
    with listen(ServiceSettings(), 0) as taken:
        monkeypatch.setattr("engram.service.instance.DEFAULT_PORT", taken.local.getsockname()[1])
        with listen(ServiceSettings(), None) as moved:
            assert moved.public is None
        with (
            pytest.raises(EngramError, match="--port"),
            listen(ServiceSettings(public_url="https://m.example"), None),
        ):
            pass


def test_a_certificate_that_cannot_be_used_is_named(tmp_path):
    files = certificate_in(tmp_path)
    for change in ({"key_file": None}, {"certificate_file": str(tmp_path / "missing")}):
        with (
            pytest.raises(EngramError, match="certificate_file"),
            listen(ServiceSettings(**files | change), 0),
        ):
            pass


@pytest.mark.slow
def test_a_real_service_speaks_tls_to_others_and_plain_http_to_its_own_commands(make_service, tmp_path):
    files, port = certificate_in(tmp_path), free_port(0)
    running = make_service(port=port, service={**files, "public_url": f"https://127.0.0.1:{port}"})
    token = Tokens(running.home).create("ana")[1]
    trusting = tls_context((tmp_path / "certificate.pem").read_text())
    with httpx.Client(
        verify=trusting, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=120
    ) as http:
        assert http.post(f"https://127.0.0.1:{port}/v1/facts", json={"text": "I keep bees."}).is_success
        with pytest.raises(httpx.TransportError):
            http.get(f"http://127.0.0.1:{port}/health")
        assert "bees" in running.cli("facts", "--user", "ana").stdout
        running.stop()
    assert running.process.returncode == 0
