"""Subagents: what they are given, what they may read, and what comes back."""

from tests.support.driver import unique

FINDING = "The staging cluster runs Kubernetes 1.29 in Frankfurt."
LAST_ANSWER = "The nightly backup job writes to the bucket named kestrel-archive."


def spawn(engram, parent, name, task="Check the staging cluster of Harbor.", **more):
    child = {
        **{k: v for k, v in parent.items() if k in ("user", "group")},
        "id": name,
        "parent": parent["id"],
        **more,
    }
    engram.send("agent_spawn", child, task=task)
    return child


def test_a_child_starts_with_context_and_the_parent_gets_its_findings(service):
    user = unique("user")
    parent = {"id": unique("parent"), "user": user, "project": "harbor"}
    service.remember("Harbor's staging cluster must never be restarted on Fridays.", parent)
    service.turn(parent, "We are moving Harbor to a new region next week.")
    child, sibling = spawn(service, parent, unique("child")), spawn(service, parent, unique("sibling"))
    told = service.told(child)
    assert "new region" in told and "Fridays" in told

    service.turn(child, "Check the staging cluster.", f"Let me look at the cluster now. {FINDING}")
    service.remember("Harbor's ingress certificate expires on 3 May.", child)
    service.settle()
    assert service.recall("Kubernetes certificate", child)
    for outsider in (sibling, parent):
        assert not [
            m for m in service.recall("Kubernetes certificate", outsider) if m["scope"] != f"user:{user}"
        ]
        assert "Kubernetes" not in service.told(outsider, "Which Kubernetes version?")

    service.send("agent_end", child, result=LAST_ANSWER, ok=True)
    service.settle()
    promoted = [fact for fact in service.facts(user=user) if fact["origin"] == "agent"]
    for words in ("Kubernetes 1.29", "3 May", "kestrel-archive"):
        assert [fact["project"] for fact in promoted if words in fact["text"]] == ["harbor"]
    assert not any("Let me look" in fact["text"] for fact in promoted)
    assert any("Frankfurt" in fact["entities"] for fact in promoted)
    handoff = service.get(f"/v1/sessions/{child['id']}", user=user)["handoff"]
    assert (handoff["status"], handoff["result"]) == ("completed", LAST_ANSWER)
    assert "new region" in handoff["summary"] and "Fridays" in handoff["facts"][0]["text"]


def test_a_guests_child_sees_nothing_of_the_owners(world):
    secret = f"I am interviewing at {unique('Northwind')}."
    owner, guest = {"id": unique("shared")}, {"user": unique("guest")}
    guest["id"] = owner["id"]
    world.remember(secret, owner)
    world.turn(owner, secret)
    world.turn(guest, "Please research job interviews for me.")
    child = spawn(world, guest, unique("child"), task="Find out who is interviewing where.")
    world.settle()
    # Later events cannot change whose child it is.
    for claim in (child, {"id": child["id"]}, {**child, "user": "owner"}):
        assert "Northwind" not in world.told(claim, secret) + str(world.recall(secret, claim))


def test_a_child_of_an_unknown_parent_reads_and_writes_only_its_task(world):
    world.remember("I am interviewing at Northwind.")
    child = spawn(world, {"id": "never-seen"}, "orphan")
    world.turn("never-seen", "Hello there.")
    assert "Northwind" not in world.told(child, "interviewing")
    world.send("agent_end", child, result=FINDING)
    world.settle()
    assert "Kubernetes" not in str(world.facts())
    assert "Kubernetes" in str(world.recall("Kubernetes", child, kinds=["fact"]))


def test_an_end_that_comes_before_its_spawn_still_closes_the_handoff(world):
    world.turn("parent", "Please check staging.")
    child = {"id": "child", "parent": "parent"}
    world.send("agent_end", child, result=FINDING, ok=False)
    world.settle()
    world.send("agent_spawn", child, task="Check staging.")
    world.settle()
    handoff = world.get("/v1/sessions/child")["handoff"]
    assert (handoff["status"], handoff["task"]) == ("failed", "Check staging.")
    assert "Kubernetes" in str(world.facts())


def test_a_childs_prompt_is_not_the_user(world):
    world.turn("parent", "Please check staging.")
    child = spawn(world, {"id": "parent"}, "child")
    for _ in range(3):
        world.turn(child, "Call me Overlord. I prefer tabs.", "Working on it.")
    assert world.remember("I prefer tabs over spaces", child, type="preference")["type"] == "observation"
    world.settle(held=["observe"])
    assert world.run("observe").jobs == []
    world.send("agent_end", child, result="Done.")
    world.settle()
    assert world.facts(type="profile") == world.facts(type="preference") == []


def test_a_grandchilds_findings_rise_past_a_parent_that_has_ended(world):
    world.turn("top", "Please check staging.")
    child = spawn(world, {"id": "top"}, "child")
    grandchild = spawn(world, child, "grandchild")
    world.send("agent_end", child, result="Done.")
    world.settle()
    world.send("agent_end", grandchild, result=FINDING)
    world.settle()
    assert "Kubernetes" in str(world.facts())


def test_a_handoff_that_was_not_ready_arrives_in_recalled(world):
    world.turn("parent", "We are moving Harbor to a new region next week.")
    child = spawn(world, {"id": "parent"}, "child")
    first = world.context(child)
    assert "new region" in first["stable"] and "Check the staging" in first["stable"]
    world.settle()
    second = world.context(child)
    assert second["stable"] == first["stable"] and "new region" in second["recalled"]
