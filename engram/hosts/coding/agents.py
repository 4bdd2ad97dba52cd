"""What differs between the coding agents. Hooks use this module, so it imports nothing heavy."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from engram.hosts.coding import payloads
from engram.hosts.coding.payloads import Fields, ToolOutcome

Action = Literal[
    "brief", "reset", "prompt", "answer", "delegate", "tool", "spawn", "child_end", "compact", "end"
]


class HookEntry(NamedTuple):
    action: Action
    matcher: str | None = None
    options: Mapping[str, object] = {}
    """Further keys of the hook in the agent's settings."""


class CodingAgent(NamedTuple):
    name: str
    """On the command line, and as the agent of its sessions."""
    title: str
    program: str
    folder_variable: str
    """Moves its folder, or the folder above it."""
    default_folder: str
    hooks_file: str
    """This and `sessions` are in its folder."""
    sessions: str
    hooks: Mapping[str, HookEntry]
    """By the agent's name for the event."""
    timeout: int
    """In the agent's own unit."""
    off_switch: tuple[tuple[str, ...], bool]
    """The setting, and its value, that turns all hooks off."""
    mcp_add: str
    """How its command line adds a server. `{home}` is the assignment of `ENGRAM_HOME`."""
    tool_outcome: Callable[[Fields], ToolOutcome | None]
    answer_field: str = "last_assistant_message"
    turn_field: str = "prompt_id"
    project_variable: str = ""
    """Stays where the session began, while `cwd` follows the agent's `cd`."""
    command_ending: str = ""
    lacks: Callable[[Fields, str], bool] | None = None
    """Whether a briefing is gone, for an agent whose conversation can lose it without a hook saying so."""
    last_answer: Callable[[Fields], str] | None = None
    """Reads it from the transcript, for an agent that kills background hooks when it exits."""
    needs_trust: bool = False
    """Whether it skips a hook until the user has reviewed it."""
    variable_names_parent: bool = False
    config_file: str | None = None
    """Its general settings, in TOML, where `hooks_file` does not hold them."""
    allows_comments: bool = False
    sessions_pattern: str = ""
    """For the shell, where `sessions` holds other files too."""

    @property
    def folder(self) -> Path:
        if not (chosen := os.environ.get(self.folder_variable)):
            return Path.home() / self.default_folder
        return Path(chosen, self.default_folder if self.variable_names_parent else "").expanduser()


_BACKGROUND = {"async": True}
# Codex puts longer output into a file. Its default, 2,500 tokens, is about 3,300 Chinese characters.
_ROOMY = {"additionalContextLimit": 10_000}

CLAUDE_CODE = CodingAgent(
    name="claude-code",
    title="Claude Code",
    program="claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    default_folder=".claude",
    hooks_file="settings.json",
    sessions="projects",
    hooks={
        "SessionStart": HookEntry("brief"),
        "UserPromptSubmit": HookEntry("prompt"),
        "Stop": HookEntry("answer", options=_BACKGROUND),
        "PreToolUse": HookEntry("delegate", "Agent|Task"),
        "PostToolUse": HookEntry("tool", "^(Bash|Edit|Write|WebFetch|mcp__.*)$", _BACKGROUND),
        "PostToolUseFailure": HookEntry("tool"),
        "SubagentStart": HookEntry("spawn"),
        "SubagentStop": HookEntry("child_end"),
        "PreCompact": HookEntry("compact"),
        "SessionEnd": HookEntry("end"),
    },
    timeout=10,
    off_switch=(("disableAllHooks",), True),
    mcp_add="claude mcp add --scope user engram -e {home} -- {python} {arguments}",
    tool_outcome=payloads.claude_code_tool,
    project_variable="CLAUDE_PROJECT_DIR",
    last_answer=payloads.claude_code_answer,
)

CODEX = CodingAgent(
    name="codex",
    title="Codex",
    program="codex",
    folder_variable="CODEX_HOME",
    default_folder=".codex",
    hooks_file="hooks.json",
    sessions="sessions",
    hooks={
        "SessionStart": HookEntry("brief", options=_ROOMY),
        "UserPromptSubmit": HookEntry("prompt", options=_ROOMY),
        "Stop": HookEntry("answer"),
        "PostToolUse": HookEntry("tool", "^Bash$", _ROOMY),
        "SubagentStart": HookEntry("spawn", options=_ROOMY),
        "SubagentStop": HookEntry("child_end"),
        "PreCompact": HookEntry("compact"),
        "SessionEnd": HookEntry("end", options={"timeout": 3}),  # The most that Codex allows.
    },
    timeout=10,
    off_switch=(("features", "hooks"), False),
    mcp_add="codex mcp add engram --env {home} -- {python} {arguments}",
    tool_outcome=payloads.codex_tool,
    turn_field="turn_id",
    needs_trust=True,
    config_file="config.toml",
)

GEMINI = CodingAgent(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    folder_variable="GEMINI_CLI_HOME",
    default_folder=".gemini",
    variable_names_parent=True,
    hooks_file="settings.json",
    allows_comments=True,
    sessions="tmp",
    sessions_pattern="/*/chats",
    hooks={
        # With --prompt, this hook's text would go before the user's, and --resume drops such a message.
        "SessionStart": HookEntry("reset"),
        "BeforeAgent": HookEntry("prompt"),
        "AfterAgent": HookEntry("answer"),
        "AfterTool": HookEntry("tool", "^(run_shell_command|replace|write_file|web_fetch|mcp_.*)$"),
        # "auto" fires before every request to the model, whether or not anything is compressed.
        "PreCompress": HookEntry("compact", "manual"),
        "SessionEnd": HookEntry("end"),
    },
    timeout=10_000,
    off_switch=(("hooksConfig", "enabled"), False),
    mcp_add="gemini mcp add --scope user -e {home} engram {python} -- {arguments}",
    tool_outcome=payloads.gemini_tool,
    answer_field="prompt_response",
    command_ending=" || exit 1",  # Any other failure, such as 127 for a deleted Python, blocks the prompt.
    lacks=payloads.gemini_lacks,
)

AGENTS = {agent.name: agent for agent in (CLAUDE_CODE, CODEX, GEMINI)}
