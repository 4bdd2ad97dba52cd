"""The plugin as OpenClaw loads it: the JavaScript, the files it shares with Python, and its manifests."""

import hashlib
import json
from pathlib import Path
from typing import Any

from engram.base.files import write_atomically
from engram.base.home import Home

PLUGIN_ID = "engram"
ENTRY = f"plugins.entries.{PLUGIN_ID}"
_HERE = Path(__file__).parent
_SHARED = (_HERE.parent / "tools.json", _HERE.parents[1] / "text" / "secret_patterns.json")
_SETTINGS = {
    "contextTimeoutMs": {
        "type": "integer",
        "minimum": 1,
        "maximum": 14_000,
        "description": "How long a turn waits for its memory. Default 500.",
    }
}


def openclaw_folder(home: Home) -> Path:
    return home.path / "openclaw"


def plugin_folder(home: Home) -> Path:
    return openclaw_folder(home) / "plugin"


def plugin_state(home: Home) -> dict[str, Any]:
    """What the running plugin has noted: see `Notes` in plugin/state.js."""
    return read_object(openclaw_folder(home) / "state.json")


def read_object(path: Path) -> dict[str, Any]:
    """Empty when the file is absent or damaged."""
    try:
        value = json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def plugin_files(home: Home) -> dict[str, str]:
    sources = [*sorted((_HERE / "plugin").glob("*.js")), *_SHARED]
    files = {path.name: path.read_text(encoding="utf-8") for path in sources}
    tools = [tool["name"] for tool in json.loads(files["tools.json"])]
    manifest = {
        "id": PLUGIN_ID,
        "name": "Engram",
        "description": "Long-term memory that the agent does not have to remember to use.",
        "activation": {"onStartup": True},
        "contracts": {"tools": tools},
        "toolMetadata": {name: {"profiles": ["coding", "messaging"]} for name in tools},
        "configSchema": {"type": "object", "additionalProperties": False, "properties": _SETTINGS},
    }
    files["openclaw.plugin.json"] = json.dumps(manifest, indent=2)
    digest = hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]
    package = {
        "name": PLUGIN_ID,
        "version": f"1.0.0+{digest}",
        "private": True,
        "type": "module",
        "openclaw": {"extensions": ["./index.js"]},
        "engram": {"home": str(home.path)},
    }
    return files | {"package.json": json.dumps(package, indent=2)}


def plugin_version(home: Home) -> str:
    return str(json.loads(plugin_files(home)["package.json"])["version"])


def is_current(home: Home) -> bool:
    folder = plugin_folder(home)
    return all(
        (folder / name).is_file() and (folder / name).read_bytes() == text.encode()
        for name, text in plugin_files(home).items()
    )


def write_plugin(home: Home) -> None:
    """Into the home, so that moving or upgrading the Python package cannot break the gateway."""
    home.create()
    folder, files = plugin_folder(home), plugin_files(home)
    openclaw_folder(home).mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    for name, text in files.items():
        write_atomically(folder / name, text)
    for stale in folder.glob("*.js"):
        if stale.name not in files:
            stale.unlink()
