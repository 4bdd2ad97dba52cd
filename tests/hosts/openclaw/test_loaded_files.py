"""A workspace file's facts are withheld only when OpenClaw puts all of the file into the prompt."""

import pytest

FILLER = "".join(f"<!-- {'x' * 90} -->\n" for _ in range(170))
OWN_RUNTIME = {"defaults": {"models": {"openai/*": {"agentRuntime": {"id": "openclaw"}}}}}


@pytest.mark.parametrize(
    ("sizes", "agents", "provider", "left_out"),
    [
        ({"MEMORY.md": 20_000}, {}, "anthropic", []),
        ({"MEMORY.md": 20_001}, {}, "anthropic", ["MEMORY.md"]),
        ({"USER.md": 4_001}, {}, "anthropic", ["USER.md"]),
        ({"MEMORY.md": 600}, {"entries": {"main": {"bootstrapMaxChars": 500}}}, "anthropic", ["MEMORY.md"]),
        (
            {"SOUL.md": 900, "MEMORY.md": 200},
            {"defaults": {"bootstrapTotalMaxChars": 1_000}},
            "",
            ["MEMORY.md"],
        ),
        ({}, {"defaults": {"contextInjection": "never"}}, "", ["IDENTITY.md", "MEMORY.md", "USER.md"]),
        ({"MEMORY.md": 10}, {}, "openai", ["MEMORY.md"]),
        ({"MEMORY.md": 10}, OWN_RUNTIME, "openai", []),
    ],
)
def test_the_plugin_names_only_the_files_that_are_loaded_whole(
    load, recorder, tmp_path, sizes, agents, provider, left_out
):
    for name, size in sizes.items():
        (tmp_path / name).write_text("x" * size)
    plugin = load(agents=agents)
    plugin.turn("Hello", plugin.ctx(workspaceDir=str(tmp_path), modelProviderId=provider, modelId="m"))
    (asked,) = recorder.bodies("/v1/context")
    assert sorted({"IDENTITY.md", "USER.md", "MEMORY.md"} - set(asked["already_loaded"])) == left_out


def test_a_fact_of_a_file_that_the_host_cuts_is_still_recalled(make_world, tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    world = make_world(agents={"main": {"workspace": str(workspace)}})
    told = []
    for filler in ("", FILLER):
        (workspace / "MEMORY.md").write_text(f"{filler}\n- The boiler code is 4471.\n\n{filler}")
        world.run("sync-workspace", triggered=False)
        world.settle()
        told.append(
            "4471" in world.told(f"s{len(told)}", "What is the boiler code?", already_loaded=["MEMORY.md"])
        )
    assert told == [False, True]
