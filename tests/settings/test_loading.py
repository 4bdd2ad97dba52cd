"""Settings come from `config.toml`, overridden by variables, and a wrong one says what to write."""

import pytest

from engram.base.errors import BadInput
from engram.base.home import Home
from engram.settings import change_settings, load_settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text="", **variables):
        (tmp_path / "config.toml").write_text(text, encoding="utf-8")
        for name, value in variables.items():
            monkeypatch.setenv(f"ENGRAM_{name}", value)
        return load_settings(Home(tmp_path))

    return load


def test_the_environment_overrides_the_file(load, tmp_path):
    settings = load(
        "\ufeff[observer]\r\nevery_n_turns = 5\r\nmessages = 7\r\n[agents.work]\r\nisolated = true\r\n",
        OBSERVER__EVERY_N_TURNS="2",
        AGENTS__WORK__ENABLED="false",
        LLM__API_KEY="123",
    )
    assert (settings.observer.every_n_turns, settings.observer.messages) == (2, 7)
    assert settings.agent("work").isolated and not settings.agent("work").enabled
    assert settings.llm.api_key.get_secret_value() == "123"
    assert load_settings(Home(tmp_path), environment=False).observer.every_n_turns == 5


@pytest.mark.parametrize(
    ("text", "paths"), [("a.md, b c.md", ["a.md", "b c.md"]), ('["a,b.md"]', ["a,b.md"]), ("", [])]
)
def test_a_list_is_given_with_commas_or_as_json(load, text, paths):
    assert load(SESSION_START__PATHS=text).session_start.paths == paths


def test_an_empty_variable_restores_the_default(load):
    settings = load("[llm]\nmodel = 'a/b'\ndaily_token_cap = 5", LLM__MODEL="", LLM__DAILY_TOKEN_CAP="")
    assert (settings.llm.model, settings.llm.daily_token_cap) == (None, 200_000)
    assert not load(EMBEDDING__MODEL="").embedding.model_fields_set


def test_a_variable_that_names_no_key_is_not_a_setting(load):
    assert load(OWNER="ana", OWNER__IDS="tg:1").owner.ids == ["tg:1"]


@pytest.mark.parametrize(
    ("text", "variables", "advice"),
    [
        ("[observer]\nevery_n_turn = 5", {}, "did you mean observer.every_n_turns"),
        ("[observe]\nmessages = 5", {}, "did you mean observer"),
        ("[agents.work]\nisolate = true", {}, "did you mean agents.work.isolated"),
        ("[owner]\ntimezone = 'Mars/Olympus'", {}, "IANA"),
        ("[llm\n", {}, "not valid TOML.*line 1"),
        ("[llm]\nmodel = 'a'\nmodel = 'b'\n", {}, "not valid TOML.*line 3"),
        ("", {"OBSERVE__MESSAGES": "5"}, "did you mean observer"),
        ("", {"LLM__MODLE": "a/b"}, "did you mean llm.model"),
        ("", {"OWNER__IDS": "[tg:1"}, "owner.ids is wrong"),
    ],
)
def test_a_bad_setting_says_what_to_write(load, text, variables, advice):
    with pytest.raises(BadInput, match=advice):
        load(text, **variables)


def test_a_change_keeps_comments_and_a_wrong_one_is_not_written(load, tmp_path):
    load("# Mine\n[llm]\nmodel = 'a/b'\n")
    home = Home(tmp_path)
    change_settings(home, {("llm", "model"): None, ("agents", "work", "isolated"): True})
    with pytest.raises(BadInput, match="IANA"):
        change_settings(home, {("owner", "timezone"): "Mars/Olympus"})
    settings = load_settings(home)
    assert settings.llm.model is None and settings.agent("work").isolated
    assert home.config.read_text().startswith("# Mine")
