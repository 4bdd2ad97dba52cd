"""Engram installed into the real OpenClaw, judged by the requests that its model receives.

The tests share one gateway and one service. The last one takes both down.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from engram import Client
from engram.base.home import Home
from engram.base.launch import engram_command
from engram.storage import spool
from tests.support import coding_agents
from tests.support.agent_model import AgentModel
from tests.support.driver import wait_until
from tests.support.openclaw import PATIENCE, Gateway, Outside, require_openclaw

pytestmark = [pytest.mark.openclaw, pytest.mark.slow]

OWNER, GUEST, GROUP = 111, 222, -100500
_NOT_INHERITED = ("ENGRAM_", "OPENCLAW_", "XDG_")
ANSWERS = {
    "main's notes": "y",
    "work's notes": "y",
    "Share memory": "n",
    "telegram:111 you": "y",
    "time zone": "Europe/Lisbon",
    "every login": "n",
    "Start Engram now": "y",
}


class Machine:
    def __init__(self, folder: Path):
        self.outside, self.gateway, self.home = Outside(), Gateway(folder), Home(folder / "engram")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        own = {"ENGRAM_HOME": str(self.home.path), "HF_HUB_CACHE": HF_HUB_CACHE}
        self._environment = inherited | self.gateway.environment | own
        telegram = {
            "botToken": "123:fake",
            "apiRoot": self.outside.url,
            "dmPolicy": "allowlist",
            "allowFrom": [str(OWNER), str(GUEST)],
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": True}},
        }
        defaults = {"model": "scripted/one", "skipBootstrap": True, "heartbeat": {"every": "0m"}}
        entries = {
            "main": {"workspace": str(folder / "main")},
            "work": {"workspace": str(folder / "work"), "model": "scripted/two"},
        }
        self.gateway.configure(
            self.outside.url,
            agents={"ownership": "explicit", "defaults": defaults, "entries": entries},
            bindings=[{"agentId": "main", "match": {"channel": "telegram"}}],
            channels={"telegram": {"enabled": True, **telegram}},
            commands={"ownerAllowFrom": [f"telegram:{OWNER}"]},
        )

    def engram(self, *arguments, stdin="", status=0):
        done = subprocess.run(
            engram_command(*arguments),
            env=self._environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def doctor(self, status):
        return {
            check["name"]: check
            for check in json.loads(self.engram("doctor", "--json", status=status))["checks"]
        }

    def config(self):
        return json.loads(self.gateway.config.read_text())

    def change_entry(self, **changes):
        config = self.config()
        config["plugins"]["entries"]["engram"] |= changes
        self.gateway.config.write_text(json.dumps(config))

    def client(self):
        service = self.home.service()
        return Client(service["url"], service["token"])

    def wait_for_fact(self, words, **filters):
        with self.client() as client:
            wait_until(lambda: any(words in fact.text for fact in client.facts(**filters).results))
            wait_until(lambda: not client.status().busy)

    def start_anew(self):
        assert "New session" in self.outside.tell(OWNER, "/new")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    require_openclaw()
    machine = Machine(tmp_path_factory.mktemp("openclaw"))
    machine.original_config = machine.gateway.config.read_text()
    try:
        machine.installation = machine.engram("install", "openclaw", stdin="\n".join([*ANSWERS.values(), ""]))
        # On a busy machine the default deadline would make these tests depend on speed.
        machine.change_entry(config={"contextTimeoutMs": 14_000})
        machine.gateway.start()
        machine.gateway.wait_until_ready()
        wait_until(machine.home.host_models.exists)
        yield machine
    finally:
        machine.gateway.stop()
        machine.engram("stop")
        machine.outside.close()


@pytest.fixture
def outside(machine):
    return machine.outside


def test_the_installer_asks_says_what_it_grants_and_keeps_a_backup(machine):
    positions = [machine.installation.index(question) for question in ANSWERS]
    [backup] = machine.gateway.state.glob("openclaw.json.engram-*.bak")

    assert positions == sorted(positions)
    assert "access to your agents' conversations" in machine.installation
    assert "spends your tokens" in machine.installation and "use_host_model = false" in machine.installation
    assert backup.read_text() == machine.original_config


def test_a_fact_from_before_a_reset_is_there_after_it(machine, outside):
    outside.chat(OWNER, "My sister Ines is allergic to walnuts.")
    machine.start_anew()
    [prompt] = outside.chat(OWNER, "What should I bake for Ines?")

    assert "allergic to walnuts" in prompt.memory
    assert "assistant" not in [message["role"] for message in prompt.body["messages"]]


def test_the_system_prompt_is_the_same_over_five_turns_in_which_the_agents_own_model_observes(
    machine, outside
):
    outside.observer.when("I row on Tuesdays", "The user rows on Tuesdays")
    outside.chat(OWNER, "My name is Dana.")
    machine.start_anew()
    prompts = []
    for text in ("I row on Tuesdays.", "How do tides work?", "Suggest a novel."):
        prompts += outside.chat(OWNER, text)
    machine.wait_for_fact("The user rows on Tuesdays")
    for text in ("Which day do I row?", "Explain compound interest."):
        prompts += outside.chat(OWNER, text)

    assert [prompt.system for prompt in prompts] == [prompts[0].system] * 5
    assert "Dana" in prompts[0].system.partition("<engram-memory")[2]
    assert "[llm]" not in machine.home.config.read_text()
    assert outside.observed("I row on Tuesdays") == {"one"}


def test_a_group_a_second_sender_and_an_isolated_agent_get_nothing_private(machine, outside):
    outside.observer.when("interviewing at Northwind", "The user has a job interview at Northwind")
    outside.chat(OWNER, "Between us, I am interviewing at Northwind.")
    machine.start_anew()
    machine.wait_for_fact("job interview at Northwind")

    def what_engram_gives(send):
        question, earlier = "Where is the job interview?", len(outside.prompts)
        outside.on(
            question, tools={"memory_recall": {"query": question}, "memory_get_context": {"query": question}}
        )
        send(question)
        asked, answered = outside.prompts[earlier:]
        assert len(answered.tool_outputs) == 2 and "not available" not in str(answered.tool_outputs)
        return [asked.memory, *answered.tool_outputs]

    for send in (
        lambda text: outside.tell(OWNER, text, group=GROUP),
        lambda text: outside.tell(GUEST, text),
        lambda text: machine.gateway.run("agent", "--agent", "work", "--message", text),
    ):
        given = str(what_engram_gives(send))
        assert "Northwind" not in given and "walnuts" not in given
    assert all("Northwind" in given for given in what_engram_gives(lambda text: outside.tell(OWNER, text)))


def test_each_agent_lends_its_own_model(machine, outside):
    session = {"id": "agent:work:other", "agent": "work"}
    message = {"role": "user", "content": "The audit starts on the ninth of March."}
    with machine.client() as client:
        client.send({"id": "audit", "type": "turn", "session": session, "messages": [message]})
        client.send({"id": "audit-end", "type": "session_end", "session": session})

    assert wait_until(lambda: outside.observed("The audit starts")) == {"two"}


def test_a_child_gets_its_handoff_and_the_parent_its_findings(machine, outside):
    task, finding = "Find out which port staging uses.", "The staging cluster listens on port 8443."
    outside.observer.when("listens on port 8443", finding)
    machine.start_anew()
    outside.chat(OWNER, "Our staging cluster is called Heron.")
    outside.on("Delegate that", tools={"sessions_spawn": {"task": task}})
    outside.on(task, reply=finding)
    outside.chat(OWNER, "Delegate that port question.")
    machine.wait_for_fact("8443")
    wait_until(lambda: (OWNER, finding) in outside.sent)
    machine.start_anew()
    [prompt] = outside.chat(OWNER, "Which port does staging listen on?")

    child = next(prompt for prompt in outside.prompts if "[Subagent Task]" in prompt.turn)
    assert "Heron" in child.memory and task in child.memory
    assert "8443" in prompt.memory


def test_a_failed_shell_command_is_remembered(machine, outside):
    outside.on("Make the folder", tools={"exec": {"command": "mkdir /no/such/releases"}})
    outside.chat(OWNER, "Make the folder.")
    machine.wait_for_fact("/no/such/releases", type="error")
    machine.start_anew()
    [prompt] = outside.chat(OWNER, "Good morning.")

    assert "/no/such/releases" in prompt.memory and "No such file" in prompt.memory


def test_turns_while_the_service_is_stopped_are_answered_and_learned_afterwards(machine, outside):
    outside.observer.when("locker code is on the fridge", "The user keeps the locker code on the fridge")
    machine.engram("stop")
    assert outside.chat(OWNER, "The locker code is on the fridge.")
    assert "not running" in outside.tell(OWNER, "/engram")
    machine.start_anew()
    wait_until(lambda: len(spool.waiting(machine.home)) >= 2)

    machine.engram("start", "--port", "0")
    machine.wait_for_fact("The user keeps the locker code")
    [prompt] = outside.chat(OWNER, "Where did I leave the locker code?")

    assert "on the fridge" in prompt.memory
    assert outside.observed("locker code is on the fridge") == {"one"}
    assert spool.waiting(machine.home) == []


def test_the_chat_command_shows_the_owner_the_status_and_spend(outside):
    assert "Spent today" in outside.tell(OWNER, "/engram")
    assert "Spent today" not in outside.tell(OWNER, "/engram", group=GROUP)


def test_the_doctor_finds_the_chain_sound_and_warns_of_the_shared_session(machine, outside):
    outside.chat(OWNER, "Hello again.")
    checks = machine.doctor(status=0)

    assert {name for name, check in checks.items() if check["result"] != "ok"} == {"Shared sessions"}
    assert checks.keys() >= {"Service", "Prefect", "Embedder", "Language model", "Plugin", "Last turn"}
    assert "dmScope" in checks["Shared sessions"]["fix"]


def test_openclaw_and_a_coding_agent_know_what_the_other_was_told(machine, outside, tmp_path):
    with AgentModel() as model:
        laptop = coding_agents.Machine(tmp_path, model)
        laptop.connect(machine.home, "claude-code")
        outside.chat(OWNER, "My cousin Odile keeps her kayak in Leith.")
        laptop.say("claude-code", tmp_path, "My bicycle is a green Brompton.")
        with machine.client() as client:
            wait_until(lambda: "Brompton" in repr(client.recall("bicycle")) and not client.status().busy)
        [request] = laptop.say("claude-code", tmp_path, "Where does Odile keep her kayak?")
    [prompt] = outside.chat(OWNER, "What is my bicycle?")

    assert "Leith" in request.text
    assert "Brompton" in prompt.memory


def test_lost_access_fails_the_doctor_whose_fix_works_and_uninstall_undoes_the_install(machine):
    machine.gateway.stop()
    machine.change_entry(hooks={"allowConversationAccess": False})
    denied = machine.gateway.config.read_text()
    assert "denies the plugin access" in machine.engram("install", "openclaw", "--yes")
    assert machine.gateway.config.read_text() == denied

    machine.change_entry(hooks={})
    permission = machine.doctor(status=1)["Permission"]
    assert permission["result"] == "failed"
    machine.gateway.run(*shlex.split(permission["fix"].partition(" && ")[0])[1:])
    assert machine.config()["plugins"]["entries"]["engram"]["hooks"] == {"allowConversationAccess": True}

    machine.engram("uninstall", "openclaw", "--yes")
    assert machine.config()["plugins"] == json.loads(machine.original_config.partition("\n")[2])["plugins"]
    assert not machine.home.host_models.parent.exists()
