"""Makes the memories of one workspace file agree with its latest version."""

from dataclasses import dataclass

from engram.base.ids import derive_id
from engram.context.tasks import current_tasks, task_notes
from engram.domain.importance import first_importance
from engram.domain.outcome import Edit, Outcome
from engram.domain.record import Fact, Record
from engram.domain.slots import additive
from engram.hooks.external import Destination, superseded_elsewhere
from engram.hooks.ingest_transcripts import transcript_work
from engram.model.fields import FactType
from engram.runtime.engine import Engine
from engram.settings import Settings
from engram.sources.transcripts import Conversation
from engram.sources.workspace import Line, WorkspaceFile
from engram.storage.lance import where
from engram.text.redact import redact
from engram.understanding.facts.rules import classify
from engram.understanding.types import Findings


@dataclass(frozen=True)
class FileVersion:
    to: Destination
    workspace: str
    content: WorkspaceFile


def follow_file(engine: Engine, version: FileVersion, outcome: Outcome) -> None:
    if version.content.about == "observations":
        _import_log(engine, version, outcome)
        return
    to, content = version.to, version.content
    stored = engine.memories.select(where.equals(record=to.record))
    lines = {derive_id(to.record, line.text): line for line in content.lines}
    present = lines.keys() | {said.id for each in content.conversations for said in each.messages}
    kept = {each.id: each for each in stored if (each.message or each.id) in present}
    was_gone = all(each.status == "superseded" for each in stored)
    back = {key for key, each in kept.items() if each.status == "superseded" and (key in lines or was_gone)}
    back -= superseded_elsewhere(engine.memories, back, to.record)
    gone = [each for each in stored if each.id not in kept and each.status != "superseded"]
    outcome.edit += [Edit(id=each.id, status="superseded") for each in gone]
    for key in back:
        said_at = (lines[key].at or to.at) if key in lines else None
        outcome.edit.append(Edit(id=key, status="active", said_at=said_at))
    taken = [
        each.slot for each in kept.values() if each.slot and (each.status != "superseded" or each.id in back)
    ]
    for key, line in lines.items():
        if key not in kept:
            outcome.add.append(_with_own_slot(_fact(key, line, version), taken))
    if content.conversations:
        outcome.follow_on += transcript_work(
            [_as_owners(engine.settings, to, each) for each in content.conversations], to
        )


def _import_log(engine: Engine, version: FileVersion, outcome: Outcome) -> None:
    """Imports another program's observation log. Removing its lines later supersedes nothing."""
    lines = {derive_id(version.workspace, line.text): line for line in version.content.lines}
    known = engine.memories.get(lines)
    new = [_fact(key, line, version) for key, line in lines.items() if key not in known]
    outcome.add += new
    if new and not current_tasks(engine, version.to.scope, version.to.agent):
        outcome.notes += task_notes(Findings("rules", current_task=version.content.current_task), new)


def _fact(key: str, line: Line, version: FileVersion) -> Fact:
    to, about = version.to, version.content.about
    fact_type, slot = _type_and_slot(line, about)
    priority = "high" if about == "user" else line.priority
    return Fact(
        id=key,
        type=fact_type,
        slot=slot,
        text=redact(line.text),  # Only beside its column's name may a cell look like a secret.
        quote=redact(line.quote),
        scope=to.scope,
        agent=to.agent,
        agent_only=about in ("identity", "notes"),
        project=to.project,
        sender=to.user if about != "identity" else None,
        origin="user" if about == "user" else "agent",
        said_at=line.at or to.at,
        source_kind="workspace",
        record=to.record,
        imported=True,
        made_by="rules",
        priority=priority,
        importance=first_importance(fact_type, priority),
        in_log=about == "observations",
    )


def _type_and_slot(line: Line, about: str) -> tuple[FactType, str | None]:
    if about == "identity":
        return "observation", None
    fact_type, slot = classify(line.quote)
    if about == "user":
        # Under a heading such as "Family", a name is somebody else's.
        return "profile", None if slot == "name" and line.text != line.quote else slot
    return (fact_type if fact_type in ("preference", "decision") else "observation"), None


def _with_own_slot(fact: Record, taken: list[str]) -> Record:
    """Gives the fact a slot of its own if needed, so that lines of one file never replace each other."""
    if fact.slot:
        slot = fact.slot = additive(fact.slot)
        if any(f"{other}/".startswith(f"{slot}/") or slot.startswith(f"{other}/") for other in taken):
            fact.slot = f"{slot}/{fact.id}"
        taken.append(slot)
    return fact


def _as_owners(settings: Settings, to: Destination, conversation: Conversation) -> Conversation:
    """A dump of the main session is the owner's, unless `owner.ids` shows that somebody else was talking."""
    session = conversation.session
    channel = session.user.partition(":")[0]
    owner_is_known = any(each.startswith(f"{channel}:") for each in settings.owner.ids)
    own = conversation.model_copy(update={"key": derive_id(to.record, conversation.key)}, deep=True)
    if session.id.endswith(":main") and not (session.group or owner_is_known):
        own.session.user = to.user
        for said in own.messages:
            said.user = to.user
    return own
