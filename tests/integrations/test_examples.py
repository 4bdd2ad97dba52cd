"""The programs of docs/python-programs.md, with their real libraries."""

import json
import re
from pathlib import Path

import litellm
import pytest

from engram.operations.backlog import take_up_spool
from tests.support.driver import wait_until
from tests.support.listening import listening

PAGE = Path(__file__).parents[2] / "docs" / "python-programs.md"
EXAMPLES = dict(re.findall(r"(?ms)^## (.*?)$.*?^```python\n(.*?)^```", PAGE.read_text()))


@pytest.mark.parametrize("name", ["LiteLLM", "The OpenAI SDK", "pydantic-ai"])
def test_an_example_has_memory_and_works_without_it(world, model, monkeypatch, capsys, name):
    variables = {"ENGRAM_HOME": world.home.path, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": model.key}
    for variable, value in variables.items():
        monkeypatch.setenv(variable, str(value))
    for callbacks in ("callbacks", "input_callback", "success_callback", "_async_success_callback"):
        monkeypatch.setattr(litellm, callbacks, [])
    patient = EXAMPLES[name].replace("timeout=2", "timeout=120").replace("Memory()", "Memory(timeout=120)")
    model.always("Lemon cake.")
    world.remember("My sister Ines is allergic to walnuts.")

    def remembered():
        take_up_spool(world.engine)
        world.settle()
        return {episode.text for episode in world.engine.memories.select("kind = 'episode'")}

    with listening(world):
        exec(patient, {})
        assert "walnuts" in json.dumps(model.requests[-1].body)
        assert wait_until(remembered) == {"What should I bake for my sister?", "Lemon cake."}
    exec(patient, {})
    assert "walnuts" not in json.dumps(model.requests[-1].body)
    assert capsys.readouterr().out.count("Lemon cake.") == 2
