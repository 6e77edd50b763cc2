"""The tables of projects."""

from sqlalchemy import BigInteger

from meshkit.wire import SessionState
from meshkit_host._store.schema import Json, Row, column, declare


class ProjectRow(Row):
    """A project, which has members and sessions."""

    id: str = column(primary_key=True)
    title: str
    state: SessionState
    archived: bool
    cwd: str | None
    model: str | None
    origin: Json | None
    member_templates: list[Json]
    auto_invite_project_members: bool | None
    require_gating: bool | None
    position: int = column(BigInteger)
    deleted_at: str | None
    created_at: str
    updated_at: str


projects = declare("projects", ProjectRow)


class ProjectOrderRow(Row):
    """The one row that counts changes to the projects' order, so that such writers take turns."""

    id: int = column(primary_key=True, autoincrement=False)
    revision: int = column(BigInteger)


project_order = declare("project_order", ProjectOrderRow)
