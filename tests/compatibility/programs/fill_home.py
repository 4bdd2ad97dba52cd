"""Runs on the released code. Fills a home, and leaves its export and what it showed in the same folder."""

import json
import sys
from pathlib import Path

from surface import public_surface

from engram.hosts.spool import spool_event
from tests.support.world import World

folder, release = map(Path, sys.argv[1:])
world = World(folder / "home")

event = world.turn("first", "My name is Ana.")
world.turn("first", "I live at 14 Quince Lane.", at="2026-01-05T10:00:00Z")
world.turn("first", "The staging database is on port 5432.")
world.send("tool_result", "first", tool="exec", input="make deploy", ok=False, output="error: no such target")
world.talk("first", "No, the staging database is on port 6543.")
world.remember("The club meets on Fridays", {"id": "chat", "group": "club", "user": "ben"})
for text in ("The standup is at 9:30", "The standup is at 10:15"):
    world.remember(text)
    world.settle()
world.post("/v1/forget", {"matching": "Quince Lane"})
world.context("open")
world.settle()

routes = ["/v1/facts", "/v1/facts?group=club", "/v1/conflicts", "/v1/changes", "/v1/sessions/first"]
shown = {route: world.http.get(route).raise_for_status().json() for route in routes}

# Work is left waiting at several stages: captured but not observed, accepted only, and spooled.
world.turn({"id": "half-done", "user": "cy"}, "I live in Oslo.")
world.end({"id": "half-done", "user": "cy"})
world.run("capture")
di = {"id": "waiting", "user": "di"}
child = {"id": "child", "parent": "waiting", "user": "di"}
world.turn(di, "My sister Ines is allergic to walnuts.")
world.send("tool_result", di, tool="exec", input="cargo build", ok=False, output="error: linker not found")
world.send("agent_spawn", child, task="Compare the ferries.")
world.send("agent_end", child, result="The 7:40 ferry is the fastest one.")
world.send("research_complete", di, text="Heat pumps cut bills by a third ([Ng](https://pumps.example/a)).")
world.send("bookmarks", di, items=[{"url": "https://tides.example/", "title": "Tide tables"}])
world.end(di)
said = [{"role": "user", "content": "I live in Porto."}]
spool_event(world.home, {"id": "spooled", "type": "turn", "session": {**di, "id": "late"}, "messages": said})

(folder / "export.jsonl").write_bytes(world.http.get("/backup/export").raise_for_status().content)
left = {"shown": shown, "event": event, "surface": sorted(public_surface(world.app))}
(folder / "left.json").write_text(json.dumps(left))
world.close()

# An editable install supplies whatever it is asked for from the checkout.
files = [module.__file__ for name, module in sys.modules.items() if name.split(".")[0] in ("engram", "tests")]
assert all(Path(file).is_relative_to(release) for file in files), "today's code took part"
