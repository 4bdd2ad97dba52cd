"""Calling a coding agent's model through its command line, with no tools, hooks or saved session.

The user's consent is a file for each agent, read at every call so that it can be withdrawn at once.
"""

import json
import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from pydantic import BaseModel, ValidationError

from engram.base.errors import Unavailable
from engram.base.files import write_atomically
from engram.base.launch import OWN_CALL
from engram.inference.llm.failures import Failure
from engram.inference.llm.gateway import REPLY_TOKENS, Completion, Endpoint

_KEPT_VARIABLES = re.compile(
    r"PATH|CLAUDE_CONFIG_DIR|CODEX_HOME|(?:ANTHROPIC|OPENAI)_BASE_URL|CLAUDE_CODE_USE_[A-Z]+"
)
"""They say which login and provider the user means, and a service started at login lacks them. No key."""
_JOINER = "\u2060"
"""After `@` or `$`, it keeps the program from attaching the file or the skill that a message names."""

_CLAUDE_CODE_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(REPLY_TOKENS),
    "CLAUDE_CODE_MAX_RETRIES": "0",  # The ledger does the retrying.
}
_CODEX_FEATURES = """apps browser_use code_mode code_mode_only computer_use goals hooks image_generation
    memories model_catalog_lookup multi_agent multi_agent_v2 plugins shell_snapshot shell_tool sleep_tool
    tool_suggest unified_exec view_image"""
_CODEX_SETTINGS = """web_search="disabled" tools.experimental_request_user_input.enabled=false
    tools.update_plan.enabled=false skills.include_instructions=false include_environment_context=false
    include_permissions_instructions=false project_doc_max_bytes=0 notify=[]"""
_CODEX_MODEL_WITHOUT_TOOLS: Mapping[str, object] = {
    **dict.fromkeys(["apply_patch_tool_type", "multi_agent_version", "tool_mode"]),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class AgentCommand(BaseModel):
    program: str
    variables: dict[str, str]


@dataclass(frozen=True)
class AgentModels:
    folder: Path

    def allow(self, agent: str, program: str) -> None:
        variables = {name: value for name, value in os.environ.items() if _KEPT_VARIABLES.fullmatch(name)}
        self.folder.mkdir(mode=0o700, exist_ok=True)
        command = AgentCommand(program=os.path.abspath(program), variables=variables)
        write_atomically(self.folder / f"{agent}.json", command.model_dump_json())

    def revoke(self, agent: str) -> None:
        (self.folder / f"{agent}.json").unlink(missing_ok=True)

    def command(self, agent: str) -> AgentCommand | None:
        with suppress(FileNotFoundError, ValidationError):
            if agent in AGENT_CALLS:
                return AgentCommand.model_validate_json((self.folder / f"{agent}.json").read_bytes())
        return None

    def allowed(self) -> list[str]:
        return [agent for agent in AGENT_CALLS if self.command(agent)]

    def endpoint(self, agent: str) -> Endpoint | None:
        command = self.command(agent)
        return Endpoint(agent, command=partial(_complete, agent, command)) if command else None


@dataclass(frozen=True)
class _Program:
    command: AgentCommand
    folder: Path
    """Empty, so that no project's settings or instructions apply."""
    deadline: float

    def run(self, *arguments: str, sent: str = "", variables: Mapping[str, str] | None = None) -> str:
        with subprocess.Popen(
            [self.command.program, *arguments],
            cwd=self.folder,
            env={**os.environ, **self.command.variables, **(variables or {}), OWN_CALL: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # It may quote the conversation.
            start_new_session=True,
        ) as process:
            try:
                printed, _ = process.communicate(sent.encode(errors="replace"), self.deadline - monotonic())
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)  # npm's launchers start the real program as a child.
                raise
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, self.command.program)
        return printed.decode(errors="replace")

    def file(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="utf-8")
        return str(self.folder / name)


def _claude_code(program: _Program, instructions: str, material: str) -> Completion:
    """Calls Claude Code. Not with `--bare`, which would not read a subscription's login."""
    printed = program.run(
        *("--print", "--output-format=json", "--no-session-persistence"),
        *("--safe-mode", "--tools=", "--strict-mcp-config", "--disable-slash-commands"),
        *("--system-prompt-file", program.file("instructions.md", instructions)),
        sent=material,
        variables=_CLAUDE_CODE_VARIABLES,
    )
    answer = json.loads(printed)
    if isinstance(answer, list):  # With `verbose` in the user's settings, every message is printed.
        answer = answer[-1]
    if answer["is_error"]:
        raise ValueError("The call failed.")
    usage = answer["usage"]
    sent = sum(count for name, count in usage.items() if name.endswith("input_tokens"))
    problem = {"max_tokens": "cut_off", "refusal": "refusal"}.get(answer.get("stop_reason"))
    return Completion(answer["result"], problem, sent, usage["output_tokens"], None)


def _codex(program: _Program, instructions: str, material: str) -> Completion:
    """No one switch removes the tools: they come from features, MCP servers and the model's description."""
    features = [f"--disable={name}" for name in _CODEX_FEATURES.split()]
    models = json.loads(program.run(*features, "debug", "models"))["models"]
    catalogue = json.dumps({"models": [{**model, **_CODEX_MODEL_WITHOUT_TOOLS} for model in models]})
    servers = (
        json.dumps(each["name"]) for each in json.loads(program.run(*features, "mcp", "list", "--json"))
    )
    settings = [
        *_CODEX_SETTINGS.split(),
        f"mcp_servers={{{', '.join(f'{name}={{enabled=false}}' for name in servers)}}}",
        f"model_catalog_json={json.dumps(program.file('models.json', catalogue))}",
        f"model_instructions_file={json.dumps(program.file('instructions.md', instructions))}",
    ]
    printed = program.run(
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
        *features,
        *(f"--config={setting}" for setting in settings),
        "-",
        sent=material,
    )
    events = [json.loads(line) for line in printed.split("\n") if line]
    said = [event["item"]["text"] for event in events if event.get("item", {}).get("type") == "agent_message"]
    usage = [event["usage"] for event in events if event["type"] == "turn.completed"][-1]
    return Completion("".join(said[-1:]), None, usage["input_tokens"], usage["output_tokens"], None)


AGENT_CALLS: dict[str, Callable[[_Program, str, str], Completion]] = {
    "claude-code": _claude_code,
    "codex": _codex,
}


def _complete(
    agent: str, command: AgentCommand, instructions: str, material: str, timeout: float
) -> Completion | Failure:
    way_out = f"or run `engram install {agent}` and decline, so that rules do the work."
    try:
        with TemporaryDirectory(prefix="engram-") as folder:
            program = _Program(command, Path(folder), monotonic() + timeout)
            answer = AGENT_CALLS[agent](program, instructions, re.sub(r"[@$]", rf"\g<0>{_JOINER}", material))
    except subprocess.TimeoutExpired:
        message = f"{command.program} did not answer in time. Raise `llm.timeout_seconds`, {way_out}"
        return Failure(Unavailable("model_timeout", message), may_be_billed=True)
    except OSError as error:
        message = f"{command.program} cannot be run ({error.strerror}). Run `engram install {agent}` again."
        return Failure(Unavailable("model_away", message, persistent=True), may_be_billed=False)
    except (subprocess.CalledProcessError, ValueError, LookupError, TypeError, AttributeError):
        message = (
            f"{command.program} gave no answer. Check that it is signed in and has allowance left, {way_out}"
        )
        return Failure(Unavailable("model_rejected", message, persistent=True), may_be_billed=False)
    text = answer.text.replace(_JOINER, "").replace(json.dumps(_JOINER).strip('"'), "")
    return Completion(text, answer.problem, answer.input_tokens, answer.output_tokens, None)
