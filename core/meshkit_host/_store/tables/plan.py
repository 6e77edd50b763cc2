"""The table of tasks."""

from sqlalchemy import UniqueConstraint, false

from meshkit.wire import TaskStatus
from meshkit_host._store.schema import Document, Json, Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class TaskRow(Row):
    """A task. The Plan's routes show it as a todo."""

    id: str = column(primary_key=True)
    session_id: str = column(owner=sessions.c.id)
    position: int
    text: str = column(Document)
    status: TaskStatus = column(index=True)
    assignee_project_member_id: str | None
    mission_id: str | None = column(index=True)
    criteria: list[str] | None
    review: bool = column(server_default=false())
    checkpoint: bool = column(server_default=false())
    submitted_by: str | None
    recorded_from: str | None
    pause: Json | None
    version: int
    created_by: Json
    updated_by: Json
    created_at: str
    updated_at: str


todos = declare("todos", TaskRow, UniqueConstraint("session_id", "position"))
