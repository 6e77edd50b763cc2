"""The tools for what a team keeps together: the session's Plan and the project's memory."""

from meshkit.wire import Ok, PlanReply, TodoDeleted, TodoReply
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.teams import memory
from meshkit_host._rules.work import todos as plan
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.tasks import delete_task
from meshkit_host._store.database import Transaction
from meshkit_host._tools import shapes
from meshkit_host._tools.declaring import ToolUse, tool
from meshkit_host._tools.work import edit


@tool("GET", "/project/plan", Permission.READ_SESSION)
async def project_plan_list(call: ToolUse, _: shapes.Arguments) -> PlanReply:
    """List the session's shared todos, each with the version that a change to it needs."""
    with call.transaction() as tx:
        return PlanReply(plan=plan.get_plan(tx, call.actor.session_id))


@tool("POST", "/project/plan/todos", Permission.CHANGE_PLAN)
async def project_plan_add(call: ToolUse, draft: shapes.AddTodo) -> TodoReply:
    """Add a shared todo. Assigning it starts nobody's turn, so mention the assignee too."""

    def add(tx: Transaction, editor: Editor) -> TodoReply:
        return TodoReply(todo=plan.add_todo(tx, editor, draft))

    return edit(call, draft, TodoReply, add)


@tool("POST", "/project/plan/todos/update", Permission.CHANGE_PLAN)
async def project_plan_update(call: ToolUse, change: shapes.UpdateTodo) -> TodoReply:
    """Change a todo's text, status or assignee. If its version is stale, list the plan again."""

    def update(tx: Transaction, editor: Editor) -> TodoReply:
        which = change.todo_id, change.expected_version
        return TodoReply(todo=plan.change_todo(tx, editor, *which, change.patch))

    return edit(call, change, TodoReply, update)


@tool("POST", "/project/plan/todos/delete", Permission.CHANGE_PLAN)
async def project_plan_delete(call: ToolUse, removal: shapes.DeleteTodo) -> TodoDeleted:
    """Delete a todo. For one that is done, set its status to completed instead."""

    def delete(tx: Transaction, editor: Editor) -> TodoDeleted:
        delete_task(tx, editor, removal.todo_id, removal.expected_version)
        return TodoDeleted(todo_id=removal.todo_id)

    return edit(call, removal, TodoDeleted, delete)


@tool("POST", "/memory/read", Permission.READ_MEMORY)
async def memory_read(call: ToolUse, read: shapes.ReadMemory) -> shapes.MemoryText:
    """Read the index of the project's memory, or with `name` one of its notes."""
    return shapes.MemoryText(text=await memory.read_memory(call.scopes.shared, read.name))


@tool("POST", "/memory/write", Permission.WRITE_MEMORY)
async def memory_write(call: ToolUse, note: shapes.WriteNote) -> Ok:
    """Keep a lasting fact for all members, in every session of the project. It replaces the note of
    that name, or with `append` adds to it. Never store a secret."""
    shared = call.scopes.shared
    await memory.write_note(shared, note.name, note.text, summary=note.summary, append=note.append)
    return Ok()


@tool("POST", "/memory/delete", Permission.WRITE_MEMORY)
async def memory_delete(call: ToolUse, note: shapes.DeleteNote) -> Ok:
    """Remove a note that is wrong or out of date from the project's memory."""
    await memory.delete_note(call.scopes.shared, note.name)
    return Ok()
