"""The routes of a session's Plan."""

from typing import Annotated

from meshkit.wire import NewTodo, PlanReply, TodoChange, TodoDeleted, TodoRemoval, TodoReply
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.teams.repeats import Once
from meshkit_host._rules.work import todos
from meshkit_host._rules.work.editors import in_session
from meshkit_host._rules.work.tasks import delete_task

routes = router("/v1/sessions/{session_id}/plan", "plan")
_Planner = Annotated[Caller, needs(Permission.CHANGE_PLAN)]


@routes.get("", dependencies=[needs(Permission.READ_SESSION)])
async def get_plan(host: ThisHost, session_id: str) -> PlanReply:
    with host.database.read() as tx:
        return PlanReply(plan=todos.get_plan(tx, session_id))


@routes.post("/todos")
async def add_todo(caller: _Planner, host: ThisHost, session_id: str, body: NewTodo) -> TodoReply:
    def add() -> TodoReply:
        return TodoReply(todo=todos.add_todo(tx, editor, body))

    with host.database.write() as tx:
        editor = in_session(tx, caller, session_id, body.origin)
        return Once.in_session(session_id, caller.id, body.request_id, body)(tx, TodoReply, add)


@routes.patch("/todos/{todo_id}")
async def change_todo(
    caller: _Planner, host: ThisHost, session_id: str, todo_id: str, body: TodoChange
) -> TodoReply:
    def patch() -> TodoReply:
        version = body.expected_version
        return TodoReply(todo=todos.change_todo(tx, editor, todo_id, version, body.patch))

    once = Once.in_session(session_id, caller.id, body.request_id, body, todo_id)
    with host.database.write() as tx:
        editor = in_session(tx, caller, session_id, body.origin)
        return once(tx, TodoReply, patch)


@routes.delete("/todos/{todo_id}")
async def delete_todo(
    caller: _Planner, host: ThisHost, session_id: str, todo_id: str, body: TodoRemoval
) -> TodoDeleted:
    def delete() -> TodoDeleted:
        delete_task(tx, editor, todo_id, body.expected_version)
        return TodoDeleted(todo_id=todo_id)

    once = Once.in_session(session_id, caller.id, body.request_id, body, todo_id)
    with host.database.write() as tx:
        editor = in_session(tx, caller, session_id, body.origin)
        return once(tx, TodoDeleted, delete)
