"""The links from runs to the memory page."""

from engram.deployments.address import Address
from engram.deployments.api import PrefectApi
from engram.deployments.links import Links
from tests.support.driver import unique


def test_the_links_of_earlier_runs_follow_the_service_to_another_port(service, world):
    details = service.details
    api = PrefectApi(Address(details["prefect_url"], details["prefect_auth"], unique("home"), embedded=False))
    flow = api.call("POST", "/flows/", {"name": unique("flow")})["id"]
    link = "[The facts of this run](http://127.0.0.1:{}/ui/facts?run=1)"

    def artifact(tag):
        run = api.call("POST", "/flow_runs/", {"flow_id": flow, "tags": [tag]})["id"]
        made = api.call(
            "POST", "/artifacts/", {"type": "markdown", "data": link.format(1), "flow_run_id": run}
        )
        return f"/artifacts/{made['id']}"

    paths = [artifact("another-home"), *(artifact(api.address.tag) for _ in range(11))]
    world.engine.url = "http://127.0.0.1:2"
    links = Links(api, world.engine)
    links.mend_some()
    links.mend_some()
    assert [api.call("GET", path)["data"] for path in paths] == [link.format(1), *[link.format(2)] * 11]
    api.call("DELETE", f"/flows/{flow}")
    api.close()
    Links(api, world.engine).mend_some()  # The next start asks nothing, or the closed client would raise.
