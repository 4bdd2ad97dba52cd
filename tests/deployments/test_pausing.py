"""Pausing a hook, by command or in Prefect."""

import pytest

from engram.deployments.address import Address
from engram.deployments.api import PrefectApi
from engram.deployments.controls import Controls
from engram.deployments.register import register
from engram.operations.pauses import pause_hook, paused_hooks, resume_hook
from engram.settings import Settings
from tests.support.driver import unique, wait_until
from tests.support.service import run_engram


def hook_states(engram):
    return {hook["name"]: hook for hook in engram.get("/hooks")["results"]}


def test_a_pause_shows_in_status_and_lasts_until_it_is_resumed(world):
    assert world.http.post("/hooks/capture/pause").json() == {"paused": True}
    world.turn("s", "My locker is number 4417.")
    world.restart()
    assert (
        "capture is paused, with 1 waiting. Run `engram hooks resume capture`." in world.status()["problems"]
    )
    assert [name for name, hook in hook_states(world).items() if hook["paused"]] == ["capture"]
    world.http.post("/hooks/capture/resume")
    assert not hook_states(world)["capture"]["paused"]
    assert world.http.post("/hooks/nonsense/pause").status_code == 422


def test_the_commands_work_while_the_service_is_stopped(tmp_path):
    assert run_engram(tmp_path, "hooks", "pause", "observe").returncode == 0
    assert "observe              paused" in run_engram(tmp_path, "hooks").stdout
    assert "Choose one of" in run_engram(tmp_path, "hooks", "resume", "obsrve").stderr


@pytest.fixture
def api(service):
    """That of another home, on the shared server."""
    details = service.details
    api = PrefectApi(Address(details["prefect_url"], details["prefect_auth"], unique("home"), embedded=False))
    yield api
    for deployment in api.deployments():
        api.call("DELETE", f"/deployments/{deployment['id']}")
    api.close()


def test_what_is_turned_off_in_prefect_stays_off_until_it_is_resumed(api, world):
    ledger, controls = world.engine.ledger, Controls(api, world.engine)
    ids = register(api, Settings())
    found = {deployment["name"]: deployment for deployment in api.deployments()}
    trigger = api.automations()[f"{api.address.tag}-observe has work"]
    api.call("PATCH", f"/automations/{trigger['id']}", {"enabled": False})
    api.call("POST", f"/deployments/{ids['capture']}/pause_deployment")
    schedules = {
        hook: f"/deployments/{ids[hook]}/schedules/{one['id']}"
        for hook in ids
        for one in found[hook]["schedules"]
    }
    api.call("PATCH", schedules["ingest-research"], {"active": False})
    api.call("DELETE", schedules["maintain"])
    pause_hook(ledger, "reflect")
    controls.carry_out_requests()
    api.call("DELETE", f"/deployments/{ids['reflect']}")
    api.call("PATCH", f"/deployments/{ids['maintain']}", {"version": "older-3600"})

    register(api, Settings(ingest={"every_minutes": 7}), paused_hooks(ledger))
    controls.read()
    assert controls.off == {
        "deployment": {"capture", "reflect"},
        "trigger": {"observe"},
        "schedule": {"ingest-research", "maintain"},
    }
    assert paused_hooks(ledger) == {"capture", "reflect", "observe"}

    for hook in ("capture", "observe", "ingest-research", "maintain"):
        resume_hook(ledger, hook)
    controls.carry_out_requests()
    api.call("POST", f"/deployments/{register(api, Settings())['reflect']}/resume_deployment")
    controls.read()
    assert not any(controls.off.values()) and not paused_hooks(ledger)


def test_work_waits_while_its_trigger_is_off_and_status_says_so(service):
    user = unique("user")
    triggers = service.ask_prefect("/automations/filter")
    trigger = next(found for found in triggers if found["name"] == "capture has work")
    service.prefect.patch(f"/automations/{trigger['id']}", json={"enabled": False})
    try:
        problems = wait_until(lambda: [p for p in service.status()["problems"] if "capture is paused" in p])
        assert "its trigger is off in Prefect. Run `engram hooks resume capture`." in problems[0]
        service.turn({"id": "s", "user": user}, "My locker is number 4417.")
        service.settle()
        assert hook_states(service)["capture"]["waiting"] == 1
    finally:
        assert service.cli("hooks", "resume", "capture").returncode == 0
    wait_until(lambda: hook_states(service)["capture"]["waiting"] == 0)
