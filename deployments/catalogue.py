"""Every deployment: its flow, the event that triggers it and its schedule. The runner runs nothing else."""

from datetime import timedelta

from engram.base.hook_names import Hook
from engram.flows.capture import capture
from engram.flows.detect_conflicts import detect_conflicts
from engram.flows.enrich import enrich
from engram.flows.hand_off import hand_off
from engram.flows.hook import HookFlow
from engram.flows.ingest_bookmarks import ingest_bookmarks
from engram.flows.ingest_research import ingest_research
from engram.flows.ingest_transcripts import ingest_transcripts
from engram.flows.learn_correction import learn_correction
from engram.flows.maintain import maintain
from engram.flows.merge_back import merge_back
from engram.flows.observe import observe
from engram.flows.reflect import reflect
from engram.flows.relearn import relearn
from engram.flows.remember_tool_error import remember_tool_error
from engram.flows.session_start import session_start
from engram.flows.summarize_session import summarize_session
from engram.flows.sync_workspace import sync_workspace
from engram.settings import Settings

CATALOGUE: dict[Hook, HookFlow] = {
    flow.hook: flow
    for flow in (
        session_start,
        capture,
        observe,
        reflect,
        summarize_session,
        enrich,
        learn_correction,
        detect_conflicts,
        hand_off,
        merge_back,
        remember_tool_error,
        ingest_transcripts,
        ingest_research,
        ingest_bookmarks,
        sync_workspace,
        relearn,
        maintain,
    )
}


def trigger_of(hook: Hook) -> str:
    """The event that says "there is work for this hook". It carries nothing else."""
    return f"engram.{hook}.due"


def schedule_of(hook: Hook, settings: Settings) -> timedelta | None:
    if not settings.runs(hook):
        return None
    if hook in ("ingest-research", "ingest-bookmarks", "sync-workspace"):
        return timedelta(minutes=settings.ingest.every_minutes)
    return timedelta(hours=1) if hook == "maintain" else None
