"""What a launch takes from the work records, and what Fresh may change in them."""

from meshkit.wire import LaunchRequest
from meshkit_host._base.errors import Forbidden, StateConflict
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.access.delegation import authority_to_assign
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.work import assigning
from meshkit_host._rules.work.briefs import brief_for
from meshkit_host._rules.work.current_task import HELD
from meshkit_host._rules.work.editors import author_of, may_read
from meshkit_host._rules.work.graph import graph_of
from meshkit_host._rules.work.states import WORKABLE, in_words
from meshkit_host._rules.work.task_rows import Draft, as_draft, get_row, save
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow
from meshkit_host._store.tables.work import assignments


def brief(tx: Transaction, runtime_row: RuntimeRow) -> str | None:
    """Return what a runtime is told of its member's work as it starts.

    An additional runtime gets none, since the member's assignments are its current one's.
    """
    if runtime_row.extra or runtime_row.member_id is None:
        return None
    return brief_for(tx, runtime_row.session_id, runtime_row.member_id)


def decide_work(
    tx: Transaction, caller: Caller, session_id: str, member_id: str, request: LaunchRequest
) -> None:
    if request.work == "continue":
        return
    authority = authority_to_assign(tx, caller, session_id, member_id)
    if authority is None:
        raise Forbidden(f"to {request.work} you must be able to assign this member's work")
    own = (assignments.c.session_id == session_id, assignments.c.member_id == member_id)
    held = {row.task_id: row for row in tx.rows(HELD.where(*own).order_by(assignments.c.seq))}

    def read(task_id: str) -> Draft:
        return as_draft(get_row(tx, session_id, task_id))

    def keep(task: Draft, operation: str) -> None:
        save(tx, task, author_of(caller), operation, authority)

    named = [read(task_id) for task_id in dict.fromkeys(request.tasks)]
    if request.work == "abandon":
        for task in named or map(read, held):
            if task.id not in held:
                raise StateConflict(f"{task.id} is no unfinished assignment of this member's")
            assigning.end(tx, task, "abandoned")
            keep(task, "task.abandon")
        return
    for task in named:
        _require_selectable(tx, caller, task, member_id)
        if task.id not in held:
            assigning.grant(tx, task, member_id, by=caller.id, authorization=authority)
        assigning.change_assignment(tx, task.id, set_aside=False, taken_up=None)
        keep(task, "task.select")
    for task_id, assignment in held.items():
        if task_id not in request.tasks and not assignment.set_aside:
            assigning.change_assignment(tx, task_id, set_aside=True, taken_up=None)
            keep(read(task_id), "task.set-aside")


def _require_selectable(tx: Transaction, caller: Caller, task: Draft, member_id: str) -> None:
    """Refuse a task that the member can't be launched on.

    An unfinished prerequisite is no reason to refuse: the gate holds the task for it.
    """
    if task.status not in WORKABLE:
        raise StateConflict(f"{task.id} is {in_words(task.status)}; reopen it first")
    if (held := assigning.assignment_to(tx, task.id)) and held.member_id != member_id:
        raise StateConflict(
            f"{task.id} is assigned to {name_of(tx, held.member_id)}; reassign it first",
            code="NOT_THE_ASSIGNEE",
        )
    graph, member = graph_of(tx, task.id), member_as_caller(tx, task.session_id, member_id)
    for name in graph.prerequisites[task.id]:
        row = graph.rows.get(name)
        if row and not all(may_read(tx, one, row.session_id) for one in (caller, member)):
            raise Forbidden(
                f"{task.id} depends on {name}, in a session that you or this member can't read; "
                "add the member to that session, or remove the dependency"
            )
