"""What `engram relearn` asks: a plan, then that it be applied, then how far that is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from engram.base.errors import AlreadyDone
from engram.hooks.relearn.plan import Plan, check_possible, fill_plan
from engram.hooks.relearn.report import Applying, Update
from engram.runtime.failures import as_work_error
from engram.service.status import Service, TheService, explain, explain_pause

router = APIRouter(prefix="/relearn", include_in_schema=False)


@dataclass
class _Shown:
    plan: Plan | None = None
    """The one that `engram relearn` showed last, until it is confirmed."""


@router.post("/plans")
def make_plan(service: TheService) -> StreamingResponse:
    """A large home takes minutes to read, so the answer is lines of progress, and then the plan."""
    check_possible(service.engine.ledger, service.engine.settings)
    lines = (update.model_dump_json(exclude_defaults=True) + "\n" for update in planning(service))
    return StreamingResponse(lines, media_type="application/jsonl")


def planning(service: Service) -> Iterator[Update]:
    shown, plan = service.engine.cache.of(_Shown), Plan()
    try:
        yield from fill_plan(service.engine, plan)
    except Exception as error:  # The status line has been sent already.
        yield Update(error=f"Nothing was changed. {as_work_error(error)}")
        return
    shown.plan = plan
    yield Update(plan=plan.id, report=plan.report)


@router.post("/plans/{plan_id}/apply", status_code=202)
def apply_plan(service: TheService, plan_id: str) -> Applying:
    engine = service.engine
    with engine.writing:
        check_possible(engine.ledger, engine.settings)
        shown = engine.cache.of(_Shown)
        plan = shown.plan
        if plan is None or plan.id != plan_id:
            raise AlreadyDone(
                "What was shown is out of date, so nothing was changed. Run `engram relearn` again."
            )
        with engine.ledger.transaction():
            for batch in plan.batches:
                engine.queue(batch.as_work())
        shown.plan = None
    return progress(service)


@router.get("/progress")
def progress(service: TheService) -> Applying:
    work, runner = service.engine.ledger.work, service.runner
    left = work.waiting_by_hook().get("relearn", 0)
    problems = [explain(trouble) for trouble in work.troubles() if trouble.hook == "relearn"]
    if left:
        problems += filter(None, (explain_pause(hook) for hook in service.hooks() if hook.name == "relearn"))
    if left and runner and runner.problem:
        problems.append(runner.problem)
    state: Literal["done", "working", "held"] = "held" if problems else "working" if left else "done"
    return Applying(state=state, batches=left, problems=problems)
