"""The tables of members and their bindings."""

from typing import Literal

from sqlalchemy import BigInteger, PrimaryKeyConstraint, UniqueConstraint

from meshkit.wire import (
    CheckoutKind,
    MemberLifecycle,
    MemberRole,
    MemberType,
)
from meshkit_host._store.schema import Document, Json, Row, column, declare
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions


class MemberRow(Row):
    """An agent's registration in a project."""

    id: str = column(primary_key=True)
    project_id: str = column(owner=projects.c.id)
    seq: int = column(BigInteger)
    """Its place in the roster, from 1."""
    template_id: str | None
    agent_name: str
    type: MemberType
    display_name: str
    custom_prompt: str | None = column(Document)
    launch_overrides: Json
    working_directory_override: str | None
    lifecycle: MemberLifecycle
    role: MemberRole
    without: list[str] | None
    """The permissions that are taken away from its role, here and in a binding."""
    created_at: str
    updated_at: str


members = declare("members", MemberRow, UniqueConstraint("project_id", "template_id"))


class BindingRow(Row):
    """A member's part in one session."""

    session_id: str = column(owner=sessions.c.id)
    member_id: str = column(owner=members.c.id, index=True)
    lifecycle: Literal["active", "left"]
    without: list[str] | None
    last_delivered_seq: int = column(BigInteger, default=0)
    last_visible_seq: int = column(BigInteger, default=0)
    runtime_id: str | None = column(unique=True)
    """Its current runtime, running or not. Deliveries go to this one, and Resume carries it on."""
    concurrency: int = column(server_default="1")
    """How many runtimes it may have. One place is always kept for the current one."""
    replacing_until: str | None
    """Until when Fresh holds it. A host that dies meanwhile must not hold it for ever."""
    replacing_host_id: str | None
    checkout: CheckoutKind | None
    """What was chosen for it, in place of the session's."""
    read_only: bool | None
    created_at: str
    updated_at: str


bindings = declare("bindings", BindingRow, PrimaryKeyConstraint("session_id", "member_id"))
