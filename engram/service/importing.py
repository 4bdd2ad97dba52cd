"""Importing a library without building pydantic validators that may never be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import pydantic


@contextmanager
def validators_on_first_use() -> Iterator[None]:
    """Makes `defer_build` the default for what the block defines. No other thread may import meanwhile."""
    deferred = pydantic.ConfigDict(defer_build=True)
    with (
        patch.dict(pydantic.BaseModel.model_config, deferred),
        patch.object(pydantic, "validate_call", partial(pydantic.validate_call, config=deferred)),
    ):
        yield
