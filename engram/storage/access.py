"""Who may see what. Every read of the store on behalf of a session goes through a `Viewer`."""

from dataclasses import dataclass

from engram.domain.project import LOCATION, Project
from engram.domain.scope import OWNER_SCOPE, PROJECT_ONLY, Scope
from engram.model.session import MAIN_AGENT, OWNER
from engram.storage.lance.where import (
    Where,
    all_of,
    any_of,
    equals,
    has_any,
    matches,
    negate,
    one_of,
    starts_with,
)


@dataclass(frozen=True)
class Viewer:
    scopes: tuple[str, ...] = (OWNER_SCOPE,)
    """What it reads. The first is where it writes."""
    user: str = OWNER
    agent: str = MAIN_AGENT
    project: str | None = None
    isolated_agents: frozenset[str] = frozenset()
    reads_as: str | None = None
    """For a child, the agent at the top of its line: it reads what that one may, whichever agent it is."""

    def visible(self) -> Where:
        """What an explicit recall may find."""
        agent = self.reads_as or self.agent
        shared = None  # Each condition costs LanceDB time, even one that is always true.
        if self.isolated_agents:
            shared = equals(type="profile")
            if agent not in self.isolated_agents:
                shared = any_of(shared, negate(one_of("agent", sorted(self.isolated_agents))))
        tasks = [scope for scope in self.scopes if Scope(scope).is_task]
        allowed = any_of(equals(agent=agent), all_of(equals(agent_only=False), shared))
        if tasks:
            allowed = any_of(allowed, one_of("scope", tasks))
        return all_of(one_of("scope", self.scopes), allowed)

    def injectable(self) -> Where:
        """What may go into the prompt unasked: of other projects, only the profile and preferences."""
        if self.project is None:
            return self.visible()
        general = all_of(equals(type="preference"), negate(has_any("tags", [PROJECT_ONLY])))
        return all_of(
            self.visible(),
            any_of(equals(project=None), _of_project(self.project), equals(type="profile"), general),
        )


def _of_project(project: str) -> Where:
    """What `holds_in` says of two projects, as a filter."""
    name, folder, remote = Project.parse(project)
    if folder is None:
        located = all_of(starts_with("project", f"{name}#"), matches("project", f"{LOCATION}$"))
    else:
        located = matches("project", f"(#{folder}|-{remote})$" if remote else f"#{folder}")
    return any_of(equals(project=name), located)
