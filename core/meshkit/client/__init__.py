"""A typed client for a meshkit host. Start with `Client` or `SyncClient`."""

from meshkit._wire.access import (
    AccessRequest,
    AdoptionReview,
    ConversationGrant,
    Delegation,
    Identity,
    IssuedToken,
    MemberAccess,
    RegistrationResult,
    Role,
    Token,
)
from meshkit._wire.agents import AdapterSettings, AuthStatus, Preset, Profile
from meshkit._wire.attachments import Attachment, Upload
from meshkit._wire.audit import (
    AuditEvidence,
    AuditPage,
    AuditRecord,
    AuditSummary,
    AuditVerdict,
    UncertainAction,
)
from meshkit._wire.cleaning import Cleaned, CleanedItem
from meshkit._wire.definitions import (
    AgentDefinition,
    Audience,
    PersonalNote,
    Revision,
    SharedInstructions,
    Skill,
)
from meshkit._wire.deliveries import Delivery, DeliveryList, FanOut
from meshkit._wire.inputs import Input, InputList
from meshkit._wire.launches import Controller, LaunchResult, LaunchStatus, Mismatch
from meshkit._wire.members import ProjectMember, Registration, SessionBinding, SessionMember
from meshkit._wire.messages import (
    ApprovalItem,
    ClarificationItem,
    Message,
    MessageItem,
    MessagePage,
    SystemItem,
    UiRemove,
    UiSnapshot,
    UiUpsert,
)
from meshkit._wire.plan import Plan, Todo
from meshkit._wire.projects import MemberSettings, Project, ProjectList, Template
from meshkit._wire.questions import Clarification
from meshkit._wire.runtimes import MeshSession
from meshkit._wire.sessions import OriginHint, Session, SessionList
from meshkit._wire.state import StateEvent, StateSnapshot
from meshkit._wire.usage import AgentUsage, UsageOverview
from meshkit._wire.work import Decision, Mission, MissionReply, Task, TaskHistory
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
    "AccessRequest",
    "AdapterSettings",
    "AdoptionReview",
    "AgentDefinition",
    "AgentUsage",
    "ApprovalItem",
    "Attachment",
    "Audience",
    "AuditEvidence",
    "AuditPage",
    "AuditRecord",
    "AuditSummary",
    "AuditVerdict",
    "AuthStatus",
    "Clarification",
    "ClarificationItem",
    "Cleaned",
    "CleanedItem",
    "Client",
    "Conflict",
    "Controller",
    "ConversationGrant",
    "Decision",
    "Delegation",
    "Delivery",
    "DeliveryList",
    "FanOut",
    "HostError",
    "HostUnreachable",
    "Identity",
    "Input",
    "InputList",
    "InvalidReply",
    "IssuedToken",
    "LaunchResult",
    "LaunchStatus",
    "MemberAccess",
    "MemberSettings",
    "MeshSession",
    "Message",
    "MessageItem",
    "MessagePage",
    "Mismatch",
    "Mission",
    "MissionReply",
    "NotFound",
    "OriginHint",
    "PersonalNote",
    "Plan",
    "Preset",
    "Profile",
    "Project",
    "ProjectList",
    "ProjectMember",
    "Registration",
    "RegistrationResult",
    "RemoteAgent",
    "Revision",
    "Role",
    "Session",
    "SessionBinding",
    "SessionList",
    "SessionMember",
    "SharedInstructions",
    "Skill",
    "StateEvent",
    "StateSnapshot",
    "SyncClient",
    "SyncRemoteAgent",
    "SystemItem",
    "Task",
    "TaskHistory",
    "Template",
    "Todo",
    "Token",
    "UiRemove",
    "UiSnapshot",
    "UiUpsert",
    "UncertainAction",
    "Upload",
    "UsageOverview",
]
