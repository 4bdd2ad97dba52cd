"""Whose memory a record is: a user's, a group's or a delegated task's."""

from typing import Any

from pydantic_core import CoreSchema, core_schema

from engram.model.session import OWNER


class Scope(str):
    """It is stored and compared as its text: `user:<id>`, `group:<id>` or `task:<child session>`."""

    __slots__ = ()

    @property
    def kind(self) -> str:
        return self.partition(":")[0]

    @property
    def name(self) -> str:
        return self.partition(":")[2]

    @property
    def user(self) -> str | None:
        """Whose private scope it is."""
        return self.name if self.kind == "user" else None

    @property
    def is_group(self) -> bool:
        return self.kind == "group"

    @property
    def is_task(self) -> bool:
        return self.kind == "task"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


def scope_of(user: str, group: str | None = None) -> Scope:
    return Scope(f"group:{group}" if group is not None else f"user:{user}")


def task_scope(child_session: str) -> Scope:
    return Scope(f"task:{child_session}")


OWNER_SCOPE = scope_of(OWNER)
PROJECT_ONLY = "project-only"
"""The tag of a preference that holds for one project."""
