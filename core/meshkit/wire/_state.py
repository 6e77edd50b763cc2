"""A session's event log, and the mesh-state stream that follows it."""

from typing import Any, Literal

from meshkit.wire._base import Model
from meshkit.wire._runtimes import MeshSession, PendingApproval


class SessionEvent(Model):
    id: str
    session_id: str
    type: str
    actor_agent_id: str | None = None
    payload: dict[str, Any]
    at: str


class LoginRequirement(Model):
    """An agent whose latest runtime in the session failed because its provider is signed out."""

    mesh_session_id: str
    agent_name: str
    provider: str
    reason: str


class StateSnapshot(Model):
    kind: Literal["snapshot"] = "snapshot"
    cursor: str
    sessions: list[MeshSession]
    login_requirements: list[LoginRequirement]
    approvals: list[PendingApproval]


class StateEvent(Model):
    kind: Literal["event"] = "event"
    event: SessionEvent


StateFrame = StateSnapshot | StateEvent


class Changed(Model):
    """Some record of the host's has changed. Read again what you show."""

    kind: Literal["changed"] = "changed"
