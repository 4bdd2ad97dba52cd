"""Putting the catalogue into Prefect. Repeating it changes nothing, and a paused deployment stays paused."""

from engram.base.hook_names import Hook
from engram.base.ids import derive_id
from engram.deployments.api import Json, PrefectApi, PrefectDown
from engram.deployments.catalogue import CATALOGUE, schedule_of, trigger_of
from engram.flows.hook import HookFlow
from engram.settings import Settings

_OLDEST_SERVER = (3, 9)


def register(api: PrefectApi, settings: Settings) -> dict[Hook, str]:
    """Returns the deployments' ids."""
    if not api.address.embedded and not api.address.is_key:
        _check_version(api)
    deployments = {found["name"]: found for found in api.deployments()}
    ours = {"automations": {"tags": {"all_": [api.address.tag]}}}
    automations = {found["name"]: found for found in api.call("POST", "/automations/filter", ours)}
    ids = {}
    for hook, flow in CATALOGUE.items():
        ids[hook] = _deploy(api, flow, settings, deployments.get(hook))
        wanted = _automation(api, hook, ids[hook])
        found = automations.get(wanted["name"])
        if found is None:
            api.call("POST", "/automations/", wanted)
        elif not found["enabled"] or [action.get("deployment_id") for action in found["actions"]] != [
            ids[hook]
        ]:
            api.call("DELETE", f"/automations/{found['id']}")
            api.call("POST", "/automations/", wanted)
    return ids


def _check_version(api: PrefectApi) -> None:
    version = str(api.call("GET", "/admin/version"))
    numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    if not _OLDEST_SERVER <= numbers < (4,):
        raise PrefectDown(
            f"The Prefect server has version {version[:20]}, and Engram needs 3.9 or a later 3.x, so work"
            " waits. Upgrade it, or unset `prefect.api_url`."
        )


def _deploy(api: PrefectApi, flow: HookFlow, settings: Settings, found: Json | None) -> str:
    interval = schedule_of(flow.hook, settings)
    off = "" if settings.runs(flow.hook) else f" Disabled: `engram hooks enable {flow.hook}` turns it on."
    body = {
        "name": flow.hook,
        "description": flow.description + off,
        "tags": ["engram", api.address.tag],
        "schedules": [{"schedule": {"interval": interval.total_seconds()}}] if interval else [],
        "parameter_openapi_schema": {"type": "object", "properties": {}, "additionalProperties": False},
        "enforce_parameter_schema": True,
    }
    version = derive_id(body)[:8]
    if found and found["version"] == version:
        return str(found["id"])
    flow_id = api.call("POST", "/flows/", {"name": api.address.flow_name(flow.hook), "tags": body["tags"]})[
        "id"
    ]
    more = {"flow_id": flow_id, "version": version, "paused": bool(found and found["paused"])}
    return str(api.call("POST", "/deployments/", body | more)["id"])


def _automation(api: PrefectApi, hook: Hook, deployment_id: str) -> Json:
    return {
        "name": f"{api.address.flow_name(hook)} has work",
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
