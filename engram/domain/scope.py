"""Whose memory a record is: a user's, a group's or a delegated task's."""

from engram.model.session import OWNER


def scope_of(user: str, group: str | None = None) -> str:
    return f"group:{group}" if group is not None else f"user:{user}"


def task_scope(child_session: str) -> str:
    return f"task:{child_session}"


def is_task_scope(scope: str) -> bool:
    return scope.startswith("task:")


OWNER_SCOPE = scope_of(OWNER)
PROJECT_ONLY = "project-only"
"""The tag of a preference that holds for one project."""
