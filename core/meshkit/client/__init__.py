"""A typed client for a meshkit host. Start with `Client` or `SyncClient`."""

from meshkit._wire.agents import AdapterSettings, AuthStatus, Preset, Profile
from meshkit._wire.attachments import Attachment
from meshkit._wire.inputs import Input, InputList
from meshkit._wire.messages import (
    ApprovalItem,
    Message,
    MessageItem,
    MessagePage,
    UiRemove,
    UiSnapshot,
    UiUpsert,
)
from meshkit._wire.plan import Plan, Todo
from meshkit._wire.runtimes import MeshSession
from meshkit._wire.sessions import OriginHint, Session, SessionList
from meshkit._wire.state import StateEvent, StateSnapshot
from meshkit._wire.usage import AgentUsage, UsageOverview
from meshkit.client._agent import RemoteAgent, SyncRemoteAgent
from meshkit.client._client import Client, SyncClient
from meshkit.client._errors import (
    AccessDenied,
    Conflict,
    HostError,
    HostUnreachable,
    InvalidReply,
    NotFound,
)

__all__ = [
    "AccessDenied",
    "AdapterSettings",
    "AgentUsage",
    "ApprovalItem",
    "Attachment",
    "AuthStatus",
    "Client",
    "Conflict",
    "HostError",
    "HostUnreachable",
    "Input",
    "InputList",
    "InvalidReply",
    "MeshSession",
    "Message",
    "MessageItem",
    "MessagePage",
    "NotFound",
    "OriginHint",
    "Plan",
    "Preset",
    "Profile",
    "RemoteAgent",
    "Session",
    "SessionList",
    "StateEvent",
    "StateSnapshot",
    "SyncClient",
    "SyncRemoteAgent",
    "Todo",
    "UiRemove",
    "UiSnapshot",
    "UiUpsert",
    "UsageOverview",
]
