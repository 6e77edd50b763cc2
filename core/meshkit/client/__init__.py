"""A typed client for a meshkit host. Start with `Client` or `SyncClient`."""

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
from meshkit.wire._access import (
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
from meshkit.wire._agents import AdapterSettings, AuthStatus, Preset, Profile
from meshkit.wire._attachments import Attachment, Upload
from meshkit.wire._audit import (
    AuditEvidence,
    AuditPage,
    AuditRecord,
    AuditSummary,
    AuditVerdict,
    UncertainAction,
)
from meshkit.wire._cleaning import Cleaned, CleanedItem
from meshkit.wire._definitions import (
    AgentDefinition,
    Audience,
    PersonalNote,
    Revision,
    SharedInstructions,
    Skill,
)
from meshkit.wire._deliveries import Delivery, DeliveryList, FanOut
from meshkit.wire._inputs import Input, InputList
from meshkit.wire._launches import Controller, LaunchResult, LaunchStatus, Mismatch
from meshkit.wire._members import ProjectMember, Registration, SessionBinding, SessionMember
from meshkit.wire._messages import (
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
from meshkit.wire._plan import Plan, Todo
from meshkit.wire._projects import MemberSettings, Project, ProjectList, Template
from meshkit.wire._questions import Clarification
from meshkit.wire._runtimes import MeshSession
from meshkit.wire._sessions import OriginHint, Session, SessionList
from meshkit.wire._state import StateEvent, StateSnapshot
from meshkit.wire._usage import AgentUsage, UsageOverview
from meshkit.wire._work import Decision, Mission, MissionReply, Task, TaskHistory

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
