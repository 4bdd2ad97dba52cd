"""Answering a request for context. It reads the stores directly: no flow and no language model."""

import time

from engram.context.copies import keep_copy
from engram.context.query import ContextQuery
from engram.context.recalled import recalled_block
from engram.context.render import Rendered, cut
from engram.context.stable import stable_block
from engram.model import Context
from engram.model.requests import ContextRequest
from engram.runtime.blocks import StableBlocks
from engram.runtime.callers import is_incognito, locate
from engram.runtime.engine import Engine
from engram.runtime.failures import unless_disk_fails
from engram.runtime.periods import active_period


def build_context(engine: Engine, request: ContextRequest) -> Context:
    started = time.monotonic()
    if is_incognito(request.session.id) or not engine.settings.agent(request.session.agent).enabled:
        return Context(stable="", recalled="")
    blocks = engine.cache.of(StableBlocks)
    # One transaction, so that a full disk cannot leave a period without its session.
    with unless_disk_fails(engine.problems), engine.ledger.transaction():
        caller = locate(engine, request.session)
        if not caller.viewer.scopes:
            return Context(stable="", recalled="")
        period = engine.ledger.sessions.new_period(caller.session, caller.scope)
        period = active_period(engine, caller)
        engine.ledger.sessions.save_period(period)
    query = ContextQuery(engine, request, caller, period)
    budgets = engine.settings.context
    stable_chars, recalled_chars = budgets.stable_chars, budgets.recalled_chars
    if request.max_chars is not None:
        recalled_chars = min(recalled_chars, request.max_chars // 3)
        stable_chars = min(stable_chars, request.max_chars - recalled_chars)
    block = stable_block(query)
    stable = cut(block.note.text, stable_chars)
    if request.max_chars is not None:
        recalled_chars = min(budgets.recalled_chars, request.max_chars - len(stable))
    recalled = recalled_block(query, block, stable, recalled_chars)
    engine.ledger.activity.add_later(
        "recalls", route="context", seconds=time.monotonic() - started, ids=recalled.ids
    )
    if len(stable) != block.copied_chars:
        block.copied_chars = len(stable)
        keep_copy(blocks, period, "stable", Rendered(stable, block.note.evidence, block.note.reasons))
    keep_copy(blocks, period, "recalled", recalled)
    return Context(stable=stable, recalled=recalled.text)
