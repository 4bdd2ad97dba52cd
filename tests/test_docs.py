"""The manual says what the product does: its references are current, and its examples run."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from engram.cli.app import app
from engram.settings import Settings
from tests.support.service import environment_for

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language, pages=PAGES):
    return [
        code for page in pages for code in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())
    ]


def test_the_generated_references_are_current():
    for name, page in runpy.run_path(ROOT / "scripts" / "references.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == page(), "run scripts/references.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_settings_in_examples_are_valid():
    found = examples("toml")
    assert found
    for example in found:
        Settings.model_validate(tomllib.loads(example))


def test_commands_in_examples_exist_with_their_options():
    lines = [
        line for example in examples("sh") for line in example.splitlines() if line.startswith("engram ")
    ]
    assert lines
    for line in lines:
        command, words = get_command(app), shlex.split(line, comments=True)[1:]
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        assert command.name != "engram" and command.callback, line
        options = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options, line


def test_the_examples_of_the_api_and_the_analytics_run(make_service):
    engram = make_service()
    variables = environment_for(engram.home.path)
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    pages = [ROOT / "README.md", ROOT / "docs" / "api.md"]
    runs = [[sys.executable, "-c", example] for example in examples("python", pages)]
    runs += [["sh", "-ec", example] for example in examples("sh", [pages[1], ROOT / "docs" / "analytics.md"])]
    printed = ""
    for command in runs:
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stderr)
        printed += done.stdout
    assert "<engram-memory>" in printed and '"accepted":1' in printed
