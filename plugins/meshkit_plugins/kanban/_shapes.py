from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire import Attachment
from meshkit_plugins._wire import Model
from meshkit_plugins.kanban._stages import Stage

Name = Annotated[str, Field(min_length=1, max_length=512)]
RunState = Literal["idle", "running", "completed", "failed"]


class KanbanTask(Model):
    id: str
    """That of its todo in the session's Plan."""
    project_id: str
    session_id: str
    title: str
    stage: Stage
    version: int
    host: str | None
    """A member's id."""
    run: RunState
    """Of this stage."""
    failure: str | None
    """Why that run failed."""
    documents: dict[Stage, Attachment]
    """Those that satisfy a stage."""
    start_blocker: str | None
    """Why it can't be started now."""
    move_blocker: str | None
    """Why it can't be moved now."""


class KanbanTaskReply(Model):
    task: KanbanTask


class KanbanTaskList(Model):
    """Oldest first."""

    tasks: list[KanbanTask]


class NewKanbanTask(Model):
    project_id: Name
    title: Annotated[str, Field(pattern=r"\S", max_length=1000)]
    idempotency_key: Name


class KanbanAddress(Model):
    project_id: Name
    task_id: Name


class KanbanAssignment(KanbanAddress):
    template_id: Name
    """Or the id of one of the project's members."""
    role: Literal["host", "member"]
    expected_version: int | None = None


class KanbanStart(KanbanAddress):
    expected_version: int


class KanbanMove(KanbanStart):
    destination: Stage
