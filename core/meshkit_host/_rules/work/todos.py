"""The Plan's own wire, which shows each task as a todo. It gets round none of a task's rules."""

from meshkit.wire import Plan, TaskPatch, Todo, TodoDraft, TodoPatch, TodoStatus
from meshkit_host._base.errors import Invalid, StateConflict
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work import assigning
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.progress import move
from meshkit_host._rules.work.states import IN_PLAN, WORKABLE
from meshkit_host._rules.work.task_rows import Draft, as_todo, at_version, begin, save
from meshkit_host._rules.work.tasks import revise
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.plan import todos


def get_plan(tx: Transaction, session_id: str) -> Plan:
    get_session(tx, session_id)
    rows = tx.rows(todos.select().filter_by(session_id=session_id).order_by(todos.c.position))
    return Plan(session_id=session_id, todos=list(map(as_todo, rows)))


def add_todo(tx: Transaction, editor: Editor, draft: TodoDraft) -> Todo:
    task = begin(tx, editor.scope, draft.text, editor.author)
    assigned = assigning.assign(tx, editor, task, draft.assignee_project_member_id)
    task.status = draft.status
    return _save(tx, editor, task, "task.add", assigned=assigned)


def change_todo(
    tx: Transaction, editor: Editor, todo_id: str, version: int, patch: TodoPatch
) -> Todo:
    task = at_version(tx, editor.scope, todo_id, version)
    if not (given := patch.model_dump(by_alias=False, exclude_unset=True)):
        raise Invalid("the patch is empty; give text, status or assigneeProjectMemberId")
    if patch.text:
        revise(tx, editor, task, TaskPatch(text=patch.text))
    if (
        patch.status not in (None, "completed", IN_PLAN[task.status])
        and task.status not in WORKABLE
    ):
        move(tx, editor, task, "reopen")
    assigned, status = True, task.status
    if "assignee_project_member_id" in given:
        assigned = assigning.assign(tx, editor, task, patch.assignee_project_member_id)
        task.status = status  # A patch changes no field that it doesn't name.
        if not assigned and (held := assigning.assignment_to(tx, task.id)):
            raise assigning.not_yours(tx, held)
    if patch.status and patch.status != IN_PLAN[task.status]:
        _move_to(tx, editor, task, patch.status)
    return _save(tx, editor, task, "task.change", assigned=assigned)


def _move_to(tx: Transaction, editor: Editor, task: Draft, status: TodoStatus) -> None:
    if status != "completed":
        move(tx, editor, task, "start" if status == "in_progress" else "stop")
    elif task.review or task.checkpoint:
        raise StateConflict(
            "somebody else must accept this task; finish it as a task, with your evidence",
            code="ACCEPTANCE_REQUIRED",
        )
    else:
        move(tx, editor, task, "finish")


def _save(tx: Transaction, editor: Editor, task: Draft, operation: str, *, assigned: bool) -> Todo:
    todo = as_todo(save(tx, task, editor.author, operation))
    if not assigned:
        assigning.ask_if_able(tx, editor, task, task.assignee_project_member_id)
    return todo
