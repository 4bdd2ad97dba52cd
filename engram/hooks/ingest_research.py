"""`ingest-research`. Claims are stored as the rules cut them; a model, where allowed, rewords them later."""

from dataclasses import dataclass, field

from pydantic import Field

from engram.base.batching import batched
from engram.base.ids import derive_id
from engram.domain.outcome import Edit, NewWork, Outcome
from engram.domain.payloads import Payload
from engram.domain.record import Record
from engram.domain.text_fields import Label, UserText
from engram.hooks.external import Destination, superseded_elsewhere
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.sources.estimate import CLAIMS_PER_MODEL_CALL
from engram.sources.research import Claim, read_report
from engram.storage.lance import where
from engram.text.redact import redact
from engram.understanding.prompts.reword import reword

_VERSION_MARK = "report:"


class ResearchJob(Payload):
    """Holds a report, or else `reword`."""

    to: Destination
    text: UserText | None = None
    title: UserText | None = None
    reword: list[Label] = Field(default_factory=list)
    """Ids of stored claims, for a model."""


@dataclass
class Split:
    job: ResearchJob
    claims: list[Claim]


@dataclass
class Planned:
    """What the earlier jobs of a run have decided, which is not stored yet."""

    versions: dict[str, str] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    retired: set[str] = field(default_factory=set)


@dataclass
class Progress:
    to: Destination
    outcome: Outcome
    to_reword: list[Record]


def research_work(text: str, title: str | None, to: Destination) -> NewWork:
    """The job for a redacted report. A new version of one record retires the claims that it drops."""
    job = ResearchJob(to=to, text=text, title=title)
    return to.work("ingest-research", job, len(text) // 200, bulk=to.session is None)


def report_record(scope: str, text: str) -> str:
    """The import id of a report that came in an event or a subagent's result."""
    return derive_id("report", scope, text)


def split_report(job: ResearchJob) -> Split:
    return Split(job, read_report(job.text, job.title).claims if job.text else [])


def look_up(engine: Engine, split: Split, planned: Planned) -> Progress:
    job, to, outcome = split.job, split.job.to, Outcome()
    claims = {to.id_of(engine, "claim", claim.text, claim.urls[:1]): claim for claim in split.claims}
    known = engine.memories.get(claims).keys() | planned.added
    outcome.add = [
        to.fact(
            key, "research", redact(claim.text), url=next(iter(claim.urls), None), quote=redact(claim.quote)
        )
        for key, claim in claims.items()
        if key not in known
    ]
    new = [fact.id for fact in outcome.add]
    planned.added.update(new)
    if to.use_model:
        jobs = (ResearchJob(to=to, reword=some) for some in batched(new, CLAIMS_PER_MODEL_CALL))
        outcome.follow_on = [to.work("ingest-research", each, 100) for each in jobs]
    if job.text is not None:
        _change_version(engine, to, set(claims), outcome, planned)
    stored = engine.memories.get(job.reword)
    if not (outcome.add or outcome.edit or stored):
        outcome.skipped = "nothing_new"
    return Progress(to, outcome, [stored[key] for key in job.reword if key in stored])


def _change_version(
    engine: Engine, to: Destination, now: set[str], outcome: Outcome, planned: Planned
) -> None:
    """Records a report's claims. A claim stays current while any report's latest version has it."""
    marks, mark = engine.ledger.marks, _VERSION_MARK + to.id_of(engine, to.record)
    before = set(planned.versions.get(mark, marks.get(mark) or "").split())
    outcome.marks[mark] = planned.versions[mark] = " ".join(sorted(now))
    if dropped := before - now:
        for version in (marks.starting_with(_VERSION_MARK) | planned.versions).values():
            dropped.difference_update(version.split())
    back = set(engine.memories.get(now - before, where.equals(status="superseded")))
    back -= superseded_elsewhere(engine.memories, back, to.record)
    back |= now & planned.retired
    planned.retired = (planned.retired - back) | dropped
    outcome.edit += [Edit(id=key, status="superseded") for key in sorted(dropped)]
    outcome.edit += [Edit(id=key, status="active") for key in sorted(back)]


def reword_claims(models: Models, progress: Progress) -> Outcome:
    facts = progress.to_reword
    if facts and (model := models.language_model("ingest-research", progress.to.agent, bulk=True)):
        wordings = reword(model, [(fact.text, fact.quote or "") for fact in facts])
        made_by = f"reword/1 {model.name}"
        progress.outcome.edit += [
            Edit(id=facts[n].id, text=text, made_by=made_by) for n, text in wordings.items()
        ]
    return progress.outcome
