"""`client.plan`: a session's todos."""

from __future__ import annotations

from types import EllipsisType

from meshkit import wire
from meshkit._base.ids import new_id
from meshkit.client._http import Http, build, segment
from meshkit.client._sessions import ORIGIN, session_path
from meshkit.client._subject import Mode, Subject, call


class Plans(Subject[Mode]):
    """`client.plan`: a session's list of todos.

    `update` and `remove` take a todo as last read. A change since then is a `Conflict`.
    """

    @call
    async def get(self, session: str) -> wire.Plan:
        """Return the session's plan."""
        path = session_path(session, "/plan")
        return (await self._http.request("GET", path, wire.PlanReply)).plan

    @call
    async def add(
        self,
        session: str,
        text: str,
        *,
        status: wire.TodoStatus | None = None,
        assignee: str | None = None,
    ) -> wire.Todo:
        """Add a todo. `assignee` is the id of one of the project's members."""
        fields = {"text": text, "status": status, "assignee_project_member_id": assignee}
        body = build(wire.NewTodo, **fields, **_request())
        path = session_path(session, "/plan/todos")
        reply = await self._http.request("POST", path, wire.TodoReply, body=body, repeatable=True)
        return reply.todo

    @call
    async def update(
        self,
        todo: wire.Todo,
        *,
        text: str | None = None,
        status: wire.TodoStatus | None = None,
        assignee: str | EllipsisType | None = ...,
    ) -> wire.Todo:
        """Change the given fields of a todo. An `assignee` of None clears it."""
        patch = {
            name: value for name, value in [("text", text), ("status", status)] if value is not None
        }
        assigned = {} if assignee is ... else {"assigneeProjectMemberId": assignee}
        body = build(
            wire.TodoChange, patch=patch | assigned, expected_version=todo.version, **_request()
        )
        path = _path(todo.session_id, todo.id)
        reply = await self._http.request("PATCH", path, wire.TodoReply, body=body, repeatable=True)
        return reply.todo

    @call
    async def remove(self, todo: wire.Todo) -> None:
        """Remove a todo."""
        await remove_todo(self._http, todo.session_id, todo.id, todo.version)


async def remove_todo(http: Http, session: str, todo: str, version: int) -> None:
    body = build(wire.TodoRemoval, expected_version=version, **_request())
    await http.request("DELETE", _path(session, todo), wire.TodoDeleted, body=body, repeatable=True)


def _path(session: str, todo: str) -> str:
    return session_path(session, f"/plan/todos/{segment(todo)}")


def _request() -> dict[str, object]:
    return {"request_id": new_id("idem"), "origin": ORIGIN}
