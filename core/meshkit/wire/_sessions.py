"""Sessions, and where each came from."""

from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire._base import NO_NUL, AbsolutePath, Label, Maybe, MessageId, Model, UsageField

Surface = Literal["editor", "web", "tui", "im", "api", "automation"]
Transport = Literal["http", "acp", "channel"]
SessionState = Literal["active", "paused", "completed", "cancelled", "failed"]
CheckoutKind = Literal["shared", "own"]
Title = Annotated[str, Field(pattern=NO_NUL, max_length=1000)]


class OriginHint(Model):
    """All that a client may suggest about its `OperationSource`."""

    surface: Maybe[Surface] = None
    client: Maybe[Label] = None
    client_version: Maybe[Annotated[str, Field(pattern=NO_NUL, max_length=100)]] = None


class OperationSource(Model):
    """Where a session came from. The host stamps it, and it never changes."""

    surface: Surface
    client: str
    client_version: Maybe[str] = None
    instance_id: Maybe[str] = None
    transport: Transport


class OldFolder(Model):
    """A member that stays in its old working folder until it is launched with Fresh."""

    session_id: str
    project_member_id: str
    working_path: str
    """Where its conversation began, and still works."""
    message: str


NeedsFresh = Annotated[
    Maybe[list[OldFolder]],
    Field(description="In the reply to a change of folder, the members that it hasn't moved."),
]


class Session(Model):
    id: str
    project_id: Maybe[str] = None
    title: str
    state: SessionState
    agent_ids: list[str] = Field(default_factory=list)
    archived: bool
    restore_count: int = 0
    cwd: Maybe[str] = None
    checkout: Maybe[CheckoutKind] = None
    """What its members get, unless one is given another. By default, `shared`."""
    origin: Maybe[OperationSource] = None
    usage: Maybe[UsageField] = None
    """What its runtimes have spent in the turns that have ended."""
    cost_usd: Maybe[float] = None
    """That of `usage`. It covers only the providers that report a cost."""
    activity_at: Maybe[str] = None
    needs_fresh: NeedsFresh = None
    created_at: str
    updated_at: str


class NewSession(Model):
    title: Title
    cwd: Maybe[AbsolutePath] = None
    origin: Maybe[OriginHint] = None


class NewProjectSession(NewSession):
    checkout: Maybe[CheckoutKind] = None


class SessionChange(Model):
    """A null `cwd` clears it."""

    title: Maybe[Title] = None
    state: Maybe[SessionState] = None
    archived: Maybe[bool] = None
    cwd: AbsolutePath | None = None


class NewBranch(Model):
    title: Maybe[Title] = None
    at_message_id: Maybe[MessageId] = None
    origin: Maybe[OriginHint] = None


class SessionCreated(Model):
    session_id: str


class SessionReply(Model):
    session: Session


class SessionList(Model):
    sessions: list[Session]
    total: int
    limit: int
    offset: int


class Deleted(Model):
    deleted: Literal[True] = True
    warnings: Maybe[list[str]] = None
    """Of members' work that isn't merged."""


class Undone(Model):
    undone: bool
