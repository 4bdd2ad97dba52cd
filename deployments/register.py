"""Putting the catalogue into Prefect. Repeating it changes nothing, and what is off there stays off."""

from collections.abc import Container

from engram.base.hook_names import Hook
from engram.base.ids import derive_id
from engram.deployments.api import Json, PrefectApi, PrefectDown
from engram.deployments.catalogue import CATALOGUE, schedule_of, trigger_of
from engram.flows.hook import HookFlow
from engram.settings import Settings

_OLDEST_SERVER = (3, 9)


def register(api: PrefectApi, settings: Settings, paused: Container[Hook] = ()) -> dict[Hook, str]:
    """Returns the deployments' ids. Those that Prefect lacks are made paused if they are in `paused`."""
    if not api.address.embedded and not api.address.is_key:
        _check_version(api)
    deployments = {found["name"]: found for found in api.deployments()}
    automations = api.automations()
    ids = {}
    for hook, flow in CATALOGUE.items():
        ids[hook] = _deploy(api, flow, settings, deployments.get(hook), paused=hook in paused)
        wanted = _automation(api, hook, ids[hook])
        found = automations.get(wanted["name"])
        if found is None:
            api.call("POST", "/automations/", wanted)
        elif ids[hook] not in [action.get("deployment_id") for action in found["actions"]]:
            api.call("DELETE", f"/automations/{found['id']}")
            api.call("POST", "/automations/", wanted | {"enabled": found["enabled"]})
    return ids


def trigger_name(api: PrefectApi, hook: Hook) -> str:
    return f"{api.address.flow_name(hook)} has work"


def _check_version(api: PrefectApi) -> None:
    version = str(api.call("GET", "/admin/version"))
    numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    if not _OLDEST_SERVER <= numbers < (4,):
        raise PrefectDown(
            f"The Prefect server has version {version[:20]}, and Engram needs 3.9 or a later 3.x, so work"
            " waits. Upgrade it, or unset `prefect.api_url`."
        )


def _deploy(api: PrefectApi, flow: HookFlow, settings: Settings, found: Json | None, *, paused: bool) -> str:
    interval = schedule_of(flow.hook, settings)
    off = "" if settings.runs(flow.hook) else f" Disabled: `engram hooks enable {flow.hook}` turns it on."
    body = {
        "name": flow.hook,
        "description": flow.description + off,
        "tags": ["engram", api.address.tag],
        "parameter_openapi_schema": {"type": "object", "properties": {}, "additionalProperties": False},
        "enforce_parameter_schema": True,
    }
    seconds = interval.total_seconds() if interval else 0
    version = f"{derive_id(body)[:8]}-{seconds:g}"
    if found and found["version"] == version:
        return str(found["id"])
    flow_id = api.call("POST", "/flows/", {"name": api.address.flow_name(flow.hook), "tags": body["tags"]})[
        "id"
    ]
    more = {
        "flow_id": flow_id,
        "version": version,
        "paused": found["paused"] if found else paused,
        "schedules": _schedules(seconds, found),
    }
    return str(api.call("POST", "/deployments/", body | more)["id"])


def _schedules(seconds: float, found: Json | None) -> list[Json]:
    """Those that Prefect has stay as the user left them, until the interval in the settings changes."""
    present = found["schedules"] if found else []
    if found and (found["version"] or "").endswith(f"-{seconds:g}"):
        return [{"schedule": one["schedule"], "active": one["active"]} for one in present]
    is_active = not present or any(one["active"] for one in present)
    return [{"schedule": {"interval": seconds}, "active": is_active}] if seconds else []


def _automation(api: PrefectApi, hook: Hook, deployment_id: str) -> Json:
    return {
        "name": trigger_name(api, hook),
        "description": f"Runs {hook} when Engram's ledger has work for it.",
        "tags": ["engram", api.address.tag],
        "trigger": {
            "type": "event",
            "posture": "Reactive",
            "expect": [trigger_of(hook)],
            "match": {"prefect.resource.id": f"engram.{api.address.instance}"},
            "threshold": 1,
            "within": 0,
        },
        "actions": [{"type": "run-deployment", "source": "selected", "deployment_id": deployment_id}],
        "owner_resource": f"prefect.deployment.{deployment_id}",
    }
