"""`ingest-research`. Claims are stored as the rules cut them; a model, where allowed, rewords them later."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from pydantic import Field

from engram.engine import Engine
from engram.extract.prompts.reword import reword
from engram.ids import derive_id
from engram.models import Models
from engram.sources.research import Claim, Report, read_report
from engram.steps.external import Destination
from engram.store import where
from engram.store.record import Record
from engram.text.redact import redact
from engram.work.outcome import Edit, NewWork, Outcome
from engram.work.payloads import Payload

_CLAIMS_PER_JOB = 500
_CLAIMS_PER_MODEL_CALL = 20
_VERSION_MARK = "report:"


class ResearchJob(Payload):
    to: Destination
    text: str | None = None
    """A report that is not parsed yet."""
    title: str | None = None
    claims: list[Claim] = Field(default_factory=list)
    version: list[str] | None = None
    """In a report's last job, the keys of all its claims."""
    reword: list[str] = Field(default_factory=list)
    """Ids of stored claims, for a model."""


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


def research_work(
    report: Report,
    *,
    scope: str,
    agent: str,
    project: str | None = None,
    record: str,
    use_model: bool = False,
    at: datetime | None = None,
) -> list[NewWork]:
    """For a file. Give every version of it the same `record`, and claims that it drops are retired.

    Pass `read_report` redacted text: a secret that spans lines cannot be recognised once it is cut up.
    """
    at = at or datetime.now(UTC)
    to = Destination(scope=scope, agent=agent, project=project, record=record, at=at, use_model=use_model)
    claims = [
        Claim(text=redact(claim.text), quote=redact(claim.quote), urls=list(map(redact, claim.urls[:1])))
        for claim in report.claims
    ]
    starts = range(0, max(1, len(claims)), _CLAIMS_PER_JOB)
    jobs = [ResearchJob(to=to, claims=claims[start : start + _CLAIMS_PER_JOB]) for start in starts]
    jobs[-1].version = list(map(_key, claims))
    return [_work(job, len(job.claims)) for job in jobs]


def report_work(
    text: str,
    title: str | None = None,
    *,
    scope: str,
    agent: str,
    project: str | None = None,
    session: str | None = None,
    at: datetime | None = None,
) -> NewWork:
    """For an event or a subagent's result, already redacted. Parsing is left to the flow."""
    record = derive_id("report", scope, text)
    at = at or datetime.now(UTC)
    to = Destination(scope=scope, agent=agent, project=project, session=session, record=record, at=at)
    job = ResearchJob(to=to, text=text, title=title)
    return NewWork.of("ingest-research", job, scope=scope, weight=len(text) // 200 + 1)


def _work(job: ResearchJob, weight: int) -> NewWork:
    return NewWork.of("ingest-research", job, scope=job.to.scope, bulk=True, weight=max(1, weight))


def _key(claim: Claim) -> str:
    return derive_id(claim.text, claim.urls[:1])


def split_report(job: ResearchJob) -> ResearchJob:
    if job.text is None:
        return job
    claims = read_report(job.text, job.title).claims
    return ResearchJob(to=job.to, claims=claims, version=list(map(_key, claims)))


def look_up(engine: Engine, job: ResearchJob, planned: Planned) -> Progress:
    to, outcome = job.to, Outcome()
    claims = {to.id_of(engine, "claim", _key(claim)): claim for claim in job.claims}
    known = engine.memories.get(claims).keys() | planned.added
    outcome.add = [
        to.fact(key, "research", claim.text, url=next(iter(claim.urls), None), quote=claim.quote)
        for key, claim in claims.items()
        if key not in known
    ]
    new = [fact.id for fact in outcome.add]
    planned.added.update(new)
    if to.use_model:
        starts = range(0, len(new), _CLAIMS_PER_MODEL_CALL)
        jobs = (ResearchJob(to=to, reword=new[start : start + _CLAIMS_PER_MODEL_CALL]) for start in starts)
        outcome.follow_on = [_work(each, 100) for each in jobs]
    if job.version is not None:
        _change_version(engine, to, {to.id_of(engine, "claim", key) for key in job.version}, outcome, planned)
    stored = engine.memories.get(job.reword)
    if not (outcome.add or outcome.edit or stored):
        outcome.skipped = "nothing_new"
    return Progress(to, outcome, [stored[key] for key in job.reword if key in stored])


def _change_version(
    engine: Engine, to: Destination, now: set[str], outcome: Outcome, planned: Planned
) -> None:
    """A claim is current while some report's latest version makes it."""
    marks, mark = engine.ledger.marks, _VERSION_MARK + to.id_of(engine, to.record)
    before = set(planned.versions.get(mark, marks.get(mark) or "").split())
    outcome.marks[mark] = planned.versions[mark] = " ".join(sorted(now))
    if dropped := before - now:
        for version in (marks.starting_with(_VERSION_MARK) | planned.versions).values():
            dropped.difference_update(version.split())
    back = set(engine.memories.get(now - before, where.equals(status="superseded")))
    if back:  # What the user corrected stays corrected.
        correctors = engine.memories.select(where.has_any("supersedes", back))
        back.difference_update(key for fact in correctors for key in fact.supersedes)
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
