"""What has been spent."""

from typing import Literal

from meshkit.wire._base import ContextField, Maybe, Model, UsageField


class UsageReply(Model):
    usage: UsageField | None
    model: Maybe[str] = None
    context: Maybe[ContextField] = None
    """This and `model` are as the provider last said."""


class UsageRecord(Model):
    name: str
    current: float


class AgentUsage(Model):
    """What an agent's runtimes on this host have spent."""

    agent_name: str
    provider: str
    checked_at: str
    records: list[UsageRecord]
    cost_estimated: Maybe[Literal[True]] = None
    """Set if any of the cost comes from a price list."""


class RuntimeUsage(Model):
    mesh_session_id: str
    session_id: str
    agent_name: str
    provider: str
    usage: UsageField
    model: Maybe[str] = None
    context: Maybe[ContextField] = None


class UsageOverview(Model):
    checked_at: str
    provider_usage: list[AgentUsage]
    session_usage: list[RuntimeUsage]
