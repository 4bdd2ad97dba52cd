"""Which folders are one project, and what a session in each is told."""

import subprocess

import pytest

from engram.sources.project import project_of, repository_of

DECISION = "We decided to use CockroachDB for the orders database."


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *map(str, arguments)], check=True, capture_output=True)


def repository(folder, remote=None):
    git("init", "--initial-branch=main", folder)
    git("-C", folder, "commit", "--allow-empty", "--message=Start")
    if remote:
        git("-C", folder, "remote", "add", "origin", remote)
    return folder


def session(folder, name):
    return {"id": name, "agent": "claude-code", "project": project_of(str(folder))}


def is_told(world, folder):
    return "CockroachDB" in world.told(session(folder, f"in {folder}"), "Which database holds the orders?")


@pytest.mark.parametrize("make", [repository, lambda folder: folder], ids=["repositories", "folders"])
def test_projects_of_one_name_are_told_nothing_of_each_other(world, tmp_path, make):
    ours, theirs = make(tmp_path / "clientA" / "api"), make(tmp_path / "clientB" / "api")
    world.turn(session(ours, "first"), DECISION)
    world.settle()
    assert not is_told(world, theirs), "while the conversation goes on"
    world.talk(session(ours, "first"), "Now migrate the orders tables to CockroachDB.")
    assert "CockroachDB" not in world.told(session(theirs, "later"), "Which database holds the orders?")
    assert is_told(world, ours)
    asked = {"session": session(theirs, "later"), "arguments": {"query": "orders database"}}
    assert "In another project named api: " in world.post("/hosts/tools/memory_recall", asked)["text"]


def test_a_bare_name_and_a_repository_of_that_name_share_their_memory(world, tmp_path):
    folder = repository(tmp_path / "api")
    world.talk({"id": "old", "agent": "claude-code", "project": "api"}, DECISION)
    told = world.told(session(folder, "new"))
    assert ("CockroachDB" in told, "In project" in told, "in project" in told) == (True, False, False)
    world.talk(session(folder, "new"), "We decided to use Flyway for migrations.", DECISION)
    assert "Flyway" in world.told({"id": "by name", "project": "api"})
    assert "Flyway" not in world.told({"id": "by another name", "project": "ap"})
    decisions = world.facts(type="decision")
    assert sorted((fact["project"], fact["count"]) for fact in decisions) == [("api", 1), ("api", 2)]


def test_worktrees_of_a_bare_clone_are_one_project(world, tmp_path):
    for name in ("shop", "blog"):
        git("clone", "--bare", repository(tmp_path / "upstream" / name), tmp_path / name / ".bare")
        git("-C", tmp_path / name / ".bare", "worktree", "add", "../main", "main")
    git("-C", tmp_path / "shop" / ".bare", "worktree", "add", "../feat")
    world.talk(session(tmp_path / "shop" / "main", "first"), DECISION)
    assert {fact["project"] for fact in world.facts()} == {"shop"}
    assert [is_told(world, tmp_path / each) for each in ("shop/feat", "shop", "blog/main")] == [1, 1, 0]


def test_a_repository_is_known_by_its_remote_and_from_before_it_had_one(world, tmp_path):
    first = repository(tmp_path / "api")
    world.talk(session(first, "first"), "We decided to use Flyway for migrations.")
    git("-C", first, "remote", "add", "origin", "git@example.org:acme/api.git")
    assert "Flyway" in world.told(session(first, "second"))
    world.talk(session(first, "second"), DECISION)
    assert is_told(world, repository(tmp_path / "copy", "https://me:secret@example.org/Acme/api/"))
    assert not is_told(world, repository(tmp_path / "other" / "api", "git@example.org:other/api.git"))
    git("-C", first, "remote", "set-url", "origin", "git@example.org:other/api.git")
    assert not is_told(world, first), "containers put every repository at one path"


def test_what_is_said_in_one_project_changes_no_fact_of_another(world, tmp_path):
    ours, theirs = tmp_path / "clientA" / "api", tmp_path / "clientB" / "api"
    world.talk(session(ours, "first"), DECISION)
    (decision,) = world.facts(type="decision")
    world.talk(session(theirs, "second"), "We decided to use MySQL for the orders database.")
    world.turn(session(theirs, "third"), "Which one is it?", "We use CockroachDB for the orders database.")
    world.talk(session(theirs, "third"), "No, the orders database is MySQL, not CockroachDB.")
    assert [fact["status"] for fact in world.facts() if fact["id"] == decision["id"]] == ["active"]
    assert "MySQL" not in world.told(session(ours, "fourth"), "Which database holds the orders?")


def test_folders_worktrees_and_links_of_a_repository_are_one_project(tmp_path):
    harbor = repository(tmp_path / "harbor")
    git("-C", harbor, "worktree", "add", "../fix")
    (tmp_path / "link").symlink_to(harbor)
    assert len({project_of(f"{tmp_path}/{each}") for each in ("harbor/src/api", "fix", "link")}) == 1
    assert repository_of(tmp_path / "fix") == project_of(str(harbor))
    assert repository_of(tmp_path) is None
    assert project_of("C:\\code\\quay").startswith("quay#")
    assert project_of("") is None
