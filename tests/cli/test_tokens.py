import json

import pytest
from typer.testing import CliRunner

from engram.base.errors import BadInput
from engram.base.home import Home
from engram.cli.app import app
from engram.storage.tokens import Tokens
from engram.text.redact import REDACTED, redact
from tests.support.driver import files_holding


def test_a_token_is_kept_only_as_a_hash_and_ends_when_it_is_revoked(world):
    def tokens(*arguments):
        variables = {"ENGRAM_HOME": str(world.home.path)}
        return CliRunner().invoke(app, ["tokens", *arguments], env=variables, catch_exceptions=False).stdout

    def status(token, **query):
        headers = {"Authorization": f"Bearer {token}"}
        return world.http.get("/v1/facts", params=query, headers=headers).status_code

    made = json.loads(tokens("create", "--user", "ana", "--group", "a", "--group", "b", "--json"))
    other = tokens("create", "--user", "ben", "--read-only").strip()
    assert list(made) == ["id", "token"]
    assert files_holding(world.home.path, made["token"]) == []
    assert [status(made["token"], group=group) for group in "abc"] == [200, 200, 403]
    listed = [
        (each["user"], each["groups"], each["read_only"]) for each in json.loads(tokens("list", "--json"))
    ]
    assert listed == [("ana", ["a", "b"], False), ("ben", [], True)]
    assert f"{made['id']}  ana · group a · group b" in tokens("list")

    tokens("revoke", made["id"])
    assert (status(made["token"]), status(other)) == (401, 200)
    with pytest.raises(BadInput, match="tokens list"):
        tokens("revoke", made["id"])
    with pytest.raises(BadInput, match="empty"):
        tokens("create", "--user", "")

    (world.home.path / "tokens.json").write_text("")
    assert (status(other), status("token")) == (503, 200)


def test_a_token_that_is_pasted_into_a_chat_is_not_remembered(tmp_path):
    secret = Tokens(Home(tmp_path)).create("ana")[1]
    assert redact(f"Here it is: {secret}") == f"Here it is: {REDACTED}"
