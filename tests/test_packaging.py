"""The product as it is installed, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("engram", "flows", "tasks", "deployments")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "."], cwd=folder, check=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file(wheel):
    files = [p for name in FOLDERS for p in (ROOT / name).rglob("*") if p.is_file() and p.suffix != ".pyc"]
    wanted = {f"engram/{path.relative_to(ROOT).as_posix().removeprefix('engram/')}" for path in files}
    assert wanted == {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("engram/")}


def test_the_demo_runs_from_the_wheel(wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv" / "bin" / "python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel], check=True
    )
    # The dependencies are borrowed. A folder named in a .pth file does not bring the editable install along.
    site = next((tmp_path / "venv").glob("lib/*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}, "text": True}
    where = subprocess.check_output([python, "-c", "import engram.flows as f; print(f.__file__)"], **options)
    assert where.startswith(str(site))

    printed = subprocess.check_output([python.with_name("engram"), "demo"], **options)
    told = printed.partition("is told:")[2]
    for words in ("Sam", "walnuts", "6543", "These two memories conflict", "single core", "psycopg2-binary"):
        assert words in told
    assert "10am" in told and "in 4 days" in told and "3pm" not in told
    assert all("6543" in line for line in told.splitlines() if "5432" in line) and "\n! " not in told
    assert not list(tmp_path.glob("engram-demo-*"))
