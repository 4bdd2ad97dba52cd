"""When two projects are the same one. Hooks use this module, so it imports nothing heavy.

A caller may name a project with any text. A coding agent's hook adds where it is, as digests:
`<name>#<folder>`, or `<name>#<folder>-<remote>`. A bare name stands for every project of that name.
"""

import re
from typing import NamedTuple

from engram.base.ids import derive_id

_DIGITS = 12
LOCATION = rf"#([0-9a-f]{{{_DIGITS}}})(?:-([0-9a-f]{{{_DIGITS}}}))?"
_LOCATED = re.compile(rf"(?s)(.+){LOCATION}")


class Project(NamedTuple):
    name: str
    folder: str | None = None
    remote: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Project":
        return cls(*located.groups()) if (located := _LOCATED.fullmatch(text)) else cls(text)


def located_project(name: str, folder: str, remote: str | None = None) -> str:
    digests = (derive_id(part)[:_DIGITS] for part in (folder, remote) if part)
    return f"{name}#{'-'.join(digests)}"


def project_name(project: str | None) -> str | None:
    """What people and models are shown."""
    return project and Project.parse(project).name


def holds_in(its: str | None, ours: str | None) -> bool:
    """Whether a memory of project `its` is one of `ours`. One of no project belongs to all."""
    if its is None or ours is None:
        return its is None
    one, other = Project.parse(its), Project.parse(ours)
    if one.remote and other.remote:
        return one.remote == other.remote
    return one.folder == other.folder if one.folder and other.folder else one.name == other.name


def are_apart(one: str | None, other: str | None) -> bool:
    """Whether they are two projects."""
    return other is not None and not holds_in(one, other)
