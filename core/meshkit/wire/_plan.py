"""A session's Plan."""

from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire._base import NO_NUL, Maybe, Model, id_pattern
from meshkit.wire._sessions import OperationSource, OriginHint

TodoStatus = Literal["pending", "in_progress", "completed"]
TodoText = Annotated[str, Field(min_length=1, max_length=4096)]
Assignee = Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=512)]
Version = Annotated[int, Field(ge=0, lt=2**31)]


class Author(Model):
    """Who made a change: a client, or a member through its tools."""

    source: OperationSource
    project_member_id: Maybe[str] = None


class Todo(Model):
    id: str
    session_id: str
    text: str
    status: TodoStatus
    assignee_project_member_id: Maybe[str] = None
    version: int
    created_by: Author
    updated_by: Author
    created_at: str
    updated_at: str


class Plan(Model):
    """Oldest first."""

    session_id: str
    todos: list[Todo]


class PlanRequest(Model):
    request_id: Annotated[str, Field(pattern=id_pattern("idem"))]
    origin: Maybe[OriginHint] = None


class TodoDraft(Model):
    text: TodoText
    status: TodoStatus = "pending"
    assignee_project_member_id: Maybe[Assignee] = None


class TodoPatch(Model):
    """A null assignee clears it."""

    text: Maybe[TodoText] = None
    status: Maybe[TodoStatus] = None
    assignee_project_member_id: Assignee | None = None


class NewTodo(TodoDraft, PlanRequest):
    pass


class TodoRemoval(PlanRequest):
    expected_version: Version


class TodoChange(TodoRemoval):
    patch: TodoPatch


class PlanReply(Model):
    plan: Plan


class TodoReply(Model):
    todo: Todo


class TodoDeleted(Model):
    deleted: Literal[True] = True
    todo_id: str
