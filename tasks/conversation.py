"""The stages of the hooks that follow a conversation."""

from functools import partial

from engram.domain.outcome import Outcome
from engram.domain.payloads import Capture, Observe, Reflect, SessionStart, Summarize
from engram.hooks import capture, observe, reflect, session_start
from engram.hooks import summarize_session as summarize
from engram.hooks.imported_copies import imported_copies
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def write_session_file(run: Run) -> Batch[Outcome]:
    return run.claim(SessionStart).read(session_start.note_start)


@stage
def index_messages(run: Run) -> Batch[Outcome]:
    turns = run.claim(Capture)
    around = capture.surroundings(run.engine.memories, [turn for _, turn in turns.items])
    copies = imported_copies(run.engine, [turn for _, turn in turns.items])
    is_few = sum(len(turn.episodes) for _, turn in turns.items) <= capture.EMBEDDED_AT_ONCE
    return turns.compute(lambda models, turn: capture.plan_live_turn(models, turn, around, copies, is_few))


@stage
def read_messages(run: Run) -> Batch[observe.Window]:
    return run.claim(Observe).read(partial(observe.read_window, scopes={}))


@stage
def extract_facts(windows: Batch[observe.Window]) -> Batch[Outcome]:
    return windows.ask(observe.Observer().observe, in_order=True)


@stage
def read_logs(run: Run) -> Batch[reflect.Log]:
    return run.claim(Reflect).read(reflect.read_log)


@stage
def consolidate(logs: Batch[reflect.Log]) -> Batch[Outcome]:
    return logs.ask(reflect.consolidate)


@stage
def read_periods(run: Run) -> Batch[summarize.Conversation]:
    return run.claim(Summarize).read(partial(summarize.read_conversation, scopes={}))


@stage
def write_summaries(conversations: Batch[summarize.Conversation]) -> Batch[Outcome]:
    return conversations.ask(summarize.summarize_conversation, in_order=True)
