"""`forget`, `export` and `import` as a user runs them, against a real service."""

import json

from tests.support.driver import wait_until
from tests.support.service import run_engram
from tests.support.traces import traces


def test_forget_export_and_import_end_to_end(make_service, service, tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    own = make_service(agents={"main": {"workspace": str(workspace)}})
    said = [
        {"role": "user", "id": "1", "content": "I live at 14 Quince Lane. My cat is called Biscuit."},
        {"role": "assistant", "id": "2", "content": "Noted: 14 Quince Lane."},
    ]
    events = [own.send("turn", "s", messages=said), own.end("s")]
    wait_until(lambda: own.facts(type="session_summary"))
    assert "Quince" in own.told("next")
    own.settle()

    declined = own.cli("forget", "--matching", "quince lane", input="")
    assert declined.returncode == 1 and "--yes" in declined.stderr
    assert "this stays: My cat is called Biscuit." in declined.stdout and own.recall("Quince")
    unknown = own.cli("forget", "no-such-id", "--yes")
    assert unknown.returncode == 1 and "Nothing was forgotten" in unknown.stderr
    assert "transcripts" in own.cli("forget", "--matching", "quince lane", input="y\n").stdout

    assert traces("quince", own.home, workspace, service.home.prefect) == []
    own.post("/v1/events", [{**event, "id": f"again-{event['id']}"} for event in events])
    own.settle()
    assert traces("quince", own.home, workspace, service.home.prefect) == []

    file = tmp_path / "memory.jsonl"
    assert json.loads(own.cli("export", file, "--json").stdout)["facts"] == len(own.facts())
    assert file.stat().st_mode & 0o777 == 0o600
    assert "is not empty" in own.cli("import", file).stderr
    assert "left alone" in own.cli("export", workspace / "OBSERVATIONS.md").stderr

    stopped = tmp_path / "stopped"
    assert "cut off" in run_engram(stopped, "import", "-", input=file.read_text()[:-20]).stderr
    assert not stopped.exists()
    assert run_engram(stopped, "import", file).returncode == 0

    def memories(text):
        return sorted(line for line in text.splitlines() if json.loads(line)["kind"] in ("fact", "episode"))

    assert memories(run_engram(stopped, "export").stdout) == memories(file.read_text()) != []
