"""What has been spent."""

from meshkit.wire._base import Model, UsageField


class UsageReply(Model):
    usage: UsageField | None


class UsageRecord(Model):
    name: str
    current: float


class AgentUsage(Model):
    """What an agent's runtimes on this host have spent."""

    agent_name: str
    provider: str
    checked_at: str
    records: list[UsageRecord]


class RuntimeUsage(Model):
    mesh_session_id: str
    session_id: str
    agent_name: str
    provider: str
    usage: UsageField


class UsageOverview(Model):
    checked_at: str
    provider_usage: list[AgentUsage]
    session_usage: list[RuntimeUsage]
