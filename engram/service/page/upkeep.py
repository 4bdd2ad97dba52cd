"""The hooks, and relearning."""

import threading
from typing import Annotated

from fastapi import Form
from fastapi.responses import Response

from engram.base.hook_names import Hook
from engram.hooks.relearn.plan import check_possible
from engram.hooks.relearn.report import Update
from engram.operations.pauses import pause_hook, resume_hook
from engram.service.page.pulse import Relearning
from engram.service.page.view import TheView, screens
from engram.service.page.wording import counted
from engram.service.routes import relearning
from engram.service.status import Service

router = screens()


@router.get("/hooks")
def hooks(view: TheView) -> Response:
    troubles = view.engine.ledger.work.troubles()
    return view.render("hooks.html", hooks=view.service.hooks(), troubles=troubles)


@router.post("/hooks/{hook}")
def pause(view: TheView, hook: Hook, paused: Annotated[bool, Form()]) -> Response:
    (pause_hook if paused else resume_hook)(view.engine.ledger, hook)
    notice = f"Paused {hook}. Its work is kept until you resume it." if paused else f"Resumed {hook}."
    return view.go(f"{view.link('hooks')}#m-{hook}", notice)


@router.post("/retry")
def retry(view: TheView) -> Response:
    retried = view.engine.ledger.work.retry(failed_too=True)
    return view.go(view.link("hooks"), f"Trying {counted(retried, 'piece')} of work again.")


@router.get("/relearn")
def relearn(view: TheView) -> Response:
    return view.render(
        "relearn.html", preview=view.engine.cache.of(Relearning), applying=relearning.progress(view.service)
    )


@router.post("/relearn")
def start_preview(view: TheView) -> Response:
    """A large home takes minutes to read, so the screen shows how far that is."""
    check_possible(view.engine.ledger, view.engine.settings)
    if not (preview := view.engine.cache.of(Relearning)).is_reading:
        preview.latest, preview.is_applied = Update(), False
        threading.Thread(target=_read, args=(view.service, preview), name="relearn", daemon=True).start()
    return view.go(view.link("relearn"))


def _read(service: Service, preview: Relearning) -> None:
    for update in relearning.planning(service):
        preview.latest = update


@router.post("/relearn/{plan_id}")
def apply(view: TheView, plan_id: str) -> Response:
    relearning.apply_plan(view.service, plan_id)
    preview = view.engine.cache.of(Relearning)
    preview.latest, preview.is_applied = None, True
    return view.go(view.link("relearn"))
