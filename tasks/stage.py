"""What all tasks share: their retry policy, and that Prefect learns nothing of a user's text."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from engram.base.errors import Unavailable, WorkError
from engram.runtime.failures import as_work_error

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def stage(step: Callable[Arguments, Result]) -> Task[Arguments, Result]:
    """One stage of a flow, for a whole batch.

    A single job's failure is the ledger's to retry, with a back-off that outlasts the run. Prefect retries a
    stage that failed as a whole because something was briefly unavailable.
    """

    @wraps(step)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return step(*args, **kwargs)
        except Exception as caught:
            error = as_work_error(caught)
        # Outside the `except`, so that the first exception, which may quote its input, is not attached.
        raise for_prefect(error)

    return task(
        name=step.__name__.replace("_", " "),
        retries=2,
        retry_delay_seconds=[0.5, 2],
        retry_condition_fn=_is_retried_at_once,
        cache_policy=NO_CACHE,
        persist_result=False,
    )(guarded)


def for_prefect(error: WorkError) -> WorkError:
    """A complaint about input may name a user's file, so only status shows it."""
    if isinstance(error, Unavailable):
        return Unavailable(error.code, error.message, error.persistent, error.retry_after)
    if error.code == "bad_input":
        return WorkError(error.code, "Some input could not be used. `engram status` says why.")
    return type(error)(error.code, error.message)


def _is_retried_at_once(_: Any, __: Any, state: State[Any]) -> bool:
    """Where a provider has named a wait, the ledger keeps to it."""
    return isinstance(state.data, Unavailable) and not (state.data.persistent or state.data.retry_after)
