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
from engram.deployments.catalogue import CATALOGUE, schedule_of
from engram.settings import Settings
from tests.support.listening import listening
from tests.support.service import environment_for

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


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


def run_example(command, world, **options):
    variables = environment_for(world.home.path)
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    done = subprocess.run(command, env=variables, capture_output=True, text=True, **options)
    assert done.returncode == 0, (command, done.stderr)
    return done.stdout


def test_the_examples_of_the_api_and_the_analytics_run(world):
    world.engine.analytics.append()
    pages = [ROOT / "README.md", ROOT / "docs" / "api.md"]
    runs = [[sys.executable, "-c", example] for example in examples("python", pages)]
    runs += [["sh", "-ec", example] for example in examples("sh", [pages[1], ROOT / "docs" / "analytics.md"])]
    with listening(world):
        printed = "".join(run_example(command, world) for command in runs)
    assert "<engram-memory>" in printed and '"accepted":1' in printed


def test_the_picture_of_the_hooks_has_every_deployment_and_schedule():
    [picture] = examples("mermaid", [ROOT / "docs" / "hooks.md"])
    not_hooks = set(re.findall(r"(\w+)\(\[", picture))
    arrows = re.sub(r"\(\[.*?\]\)|\|.*?\||flowchart LR", "", picture)
    assert set(re.findall(r"[a-z][a-z-]*", arrows)) - not_hooks == set(CATALOGUE)
    scheduled = re.search(r"-\.-> (.*)", arrows)[1].split(" & ")
    assert set(scheduled) == {hook for hook in CATALOGUE if schedule_of(hook, Settings())}


def test_the_tutorial_prints_what_it_says(world, tmp_path):
    """Its first and last sections start and stop a service, for which the world stands in."""
    steps = "".join((ROOT / "docs" / "tutorial.md").read_text().split("\n## ")[2:-1])
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", steps)
    assert {language for language, _ in blocks} == {"python", "sh", "text"}
    with listening(world):
        for language, code in blocks:
            if language == "python":
                (tmp_path / "say.py").write_text(code)
            elif language == "sh":
                printed = run_example(["sh", "-ec", code], world, cwd=tmp_path)
                world.settle()
            else:
                assert all(part.strip() in printed for part in re.split("[…\n]", code)), printed


def test_only_the_platforms_with_wheels_are_promised():
    """ONNX Runtime has no wheel for Python 3.15, and LanceDB has none for Intel Macs."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == ">=3.11,<3.15"
    assert "Python 3.11 to 3.14 on Linux or an Apple-silicon Mac" in (ROOT / "README.md").read_text()
