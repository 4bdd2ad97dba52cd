"""Who may see what. Every read of the store on behalf of a session goes through a `Viewer`."""

from dataclasses import dataclass

from engram.model.session import MAIN_AGENT, OWNER
from engram.store.where import Where, all_of, any_of, equals, has_any, negate, one_of


def scope_of(user: str, group: str | None = None) -> str:
    return f"group:{group}" if group is not None else f"user:{user}"


def task_scope(child_session: str) -> str:
    return f"task:{child_session}"


OWNER_SCOPE = scope_of(OWNER)
PROJECT_ONLY = "project-only"
"""The tag of a preference that holds for one project."""


@dataclass(frozen=True)
class Viewer:
    scopes: tuple[str, ...] = (OWNER_SCOPE,)
    """What it reads. The first is where it writes."""
    user: str = OWNER
    agent: str = MAIN_AGENT
    project: str | None = None
    isolated_agents: frozenset[str] = frozenset()
    delegated_by: tuple[str, ...] = ()
    """For a child, the agents of its ancestors: it reads what they may."""

    def visible(self) -> Where:
        """What an explicit recall may find."""
        agents = {self.agent, *self.delegated_by}
        shared = equals(type="profile")
        if not agents & self.isolated_agents:
            shared = any_of(shared, negate(one_of("agent", sorted(self.isolated_agents))))
        return all_of(
            one_of("scope", self.scopes),
            any_of(one_of("agent", sorted(agents)), all_of(equals(agent_only=False), shared)),
        )

    def injectable(self) -> Where:
        """What may go into the prompt unasked: of other projects, only the profile and preferences."""
        if self.project is None:
            return self.visible()
        general = all_of(equals(type="preference"), negate(has_any("tags", [PROJECT_ONLY])))
        return all_of(
            self.visible(),
            any_of(equals(project=None), equals(project=self.project), equals(type="profile"), general),
        )
