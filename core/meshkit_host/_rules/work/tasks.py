"""What a task asks for: adding one, changing its terms, giving it to somebody, and deleting it."""

import sqlalchemy as sa

from meshkit.wire import Assigning, NewTask, TaskChange, TaskPatch, TaskReply
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.audit.actions import require_certain
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.work import assigning
from meshkit_host._rules.work.editors import Editor, may_read
from meshkit_host._rules.work.graph import dependents_of, leads_to_checkpoint, require_no_cycle
from meshkit_host._rules.work.missions import get_mission
from meshkit_host._rules.work.notices import tell_assignee
from meshkit_host._rules.work.pausing import pause
from meshkit_host._rules.work.reading import get_task
from meshkit_host._rules.work.states import SUBMITTED, WORKABLE, in_words
from meshkit_host._rules.work.task_rows import Draft, at_version, begin, remove, save
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import assignments, dependencies

_DEVIATION = "propose it as a decision that deviates"


def add_task(tx: Transaction, editor: Editor, new: NewTask) -> TaskReply:
    task = begin(tx, editor.scope, new.text, editor.author)
    task.criteria, task.review, task.checkpoint = new.criteria, new.review, new.checkpoint
    if new.mission_id:
        _join(tx, editor, task, new.mission_id)
    _depend(tx, editor, task, new.depends_on)
    return _assign_and_save(tx, editor, task, new.assignee_id, "task.add")


def assign_task(tx: Transaction, editor: Editor, task_id: str, wish: Assigning) -> TaskReply:
    task = at_version(tx, editor.scope, task_id, wish.expected_version)
    return _assign_and_save(tx, editor, task, wish.assignee_id, "task.assign")


def change_task(tx: Transaction, editor: Editor, task_id: str, change: TaskChange) -> TaskReply:
    task = at_version(tx, editor.scope, task_id, change.expected_version)
    if not change.patch.model_dump(exclude_unset=True):
        raise Invalid("the patch is empty; say what to change")
    revise(tx, editor, task, change.patch)
    save(tx, task, editor.author, "task.change")
    return TaskReply(task=get_task(tx, task.id))


def revise(tx: Transaction, editor: Editor, task: Draft, patch: TaskPatch) -> None:
    before = get_task(tx, task.id)
    given = patch.model_dump(by_alias=False, exclude_unset=True)
    if not (changes := {k: v for k, v in given.items() if v != getattr(before, k)}):
        return
    if is_governed(tx, task):
        editor.require(Permission.DECIDE, "change a task that others rely on")
    if deed := _relaxation(task, changes):
        editor.require(Permission.APPROVE_WORK, deed, _DEVIATION)
    if task.status not in WORKABLE and changes.keys() - {"text", "criteria", "mission_id"}:
        raise StateConflict(f"this task is {in_words(task.status)}; reopen it first")
    agreed = bool(task.mission_id or task.criteria)
    task.facts["changed"] = sorted(TaskPatch.model_fields[name].alias or name for name in changes)
    if "depends_on" in changes:
        _depend(tx, editor, task, changes.pop("depends_on"))
    if changes.get("mission_id"):
        _join(tx, editor, task, changes["mission_id"])
    vars(task).update(changes)
    if agreed and changes.keys() & {"text", "criteria"} and assigning.has_begun(tx, task):
        pause(tx, editor, task, "what it asks for has changed")


def delete_task(tx: Transaction, editor: Editor, task_id: str, version: int) -> None:
    task = at_version(tx, editor.scope, task_id, version)
    require_right_to_drop(tx, editor, task)
    if dependents := dependents_of(tx, task.id):
        raise StateConflict(f"{dependents[0]} depends on this task; remove that dependency first")
    require_certain(tx, task.session_id, task_ids=[task.id])
    if task.status in WORKABLE:
        assigning.end(tx, task, "deleted")
    elif task.status in SUBMITTED:
        tell_assignee(tx, editor, task, "is deleted.", awaited=True)
    tx.execute(assignments.delete().filter_by(task_id=task.id, ended_at=None))
    remove(tx, task, editor.author)
    record(tx, task.session_id, "task.delete", task.id, task_id=task.id)


def require_right_to_drop(tx: Transaction, editor: Editor, task: Draft) -> None:
    if task.checkpoint:
        editor.require(Permission.APPROVE_WORK, "drop a checkpoint", _DEVIATION)
    if is_governed(tx, task):
        editor.require(Permission.DECIDE, "drop a task that others rely on")
    held = assigning.assignment_to(tx, task.id)
    if held and not assigning.authority_over(tx, editor, task, held.member_id):
        raise assigning.not_yours(tx, held)


def is_governed(tx: Transaction, task: Draft) -> bool:
    """Return whether the rules of governed work apply to a task.

    Any other is a plain todo, which whoever may change the Plan may keep.
    """
    linked = (dependencies.c.task_id == task.id) | (dependencies.c.prerequisite_id == task.id)
    return bool(
        task.mission_id
        or task.review
        or task.checkpoint
        or task.pause
        or tx.count(assignments, assignments.c.task_id == task.id)
        or tx.count(dependencies, linked)
    )


def _assign_and_save(
    tx: Transaction, editor: Editor, task: Draft, member_id: str | None, operation: str
) -> TaskReply:
    held, request = assigning.assignment_to(tx, task.id), None
    done = assigning.assign(tx, editor, task, member_id)
    if done or not held:
        save(tx, task, editor.author, operation)
    elif not editor.may(Permission.ASSIGN):
        raise assigning.not_yours(tx, held)
    if not done:
        request = assigning.ask_if_able(tx, editor, task, member_id)
    elif "assignedBy" in task.facts and member_id != editor.caller.id:
        tell_assignee(tx, editor, task, "is newly assigned.")
    return TaskReply(task=get_task(tx, task.id), request=request)


def _relaxation(task: Draft, changes: dict[str, object]) -> str | None:
    """Return how a change would let work be accepted on other terms than those agreed."""
    if task.checkpoint:
        return "change a checkpoint"
    if task.review and changes.keys() & {"review", "criteria"}:
        return "change how a task is reviewed"
    if task.mission_id and "mission_id" in changes:
        return "take a task out of its mission"
    return None


def _join(tx: Transaction, editor: Editor, task: Draft, mission_id: str) -> None:
    editor.require(Permission.DECIDE, "add work to a mission")
    if (status := get_mission(tx, editor, mission_id).status) not in ("proposed", "approved"):
        raise StateConflict(f"this mission is {status}, so it takes no more tasks")
    task.mission_id = mission_id


def _depend(tx: Transaction, editor: Editor, task: Draft, wanted: list[str]) -> None:
    if not (wanted or task.version):
        return
    before = set(tx.values(sa.select(dependencies.c.prerequisite_id).filter_by(task_id=task.id)))
    if (dropped := list(before.difference(wanted))) and leads_to_checkpoint(tx, dropped):
        editor.require(Permission.APPROVE_WORK, "go round a checkpoint", _DEVIATION)
    for name in set(wanted) - before:
        _require_in_reach(tx, editor, name)
    tx.execute(dependencies.delete().filter_by(task_id=task.id))
    for name in dict.fromkeys(wanted):
        tx.insert(dependencies, task_id=task.id, prerequisite_id=name)
    require_no_cycle(tx, task.id)
    task.facts["dependsOn"] = wanted


def _require_in_reach(tx: Transaction, editor: Editor, task_id: str) -> None:
    home = tx.find(sessions.select().join(todos).where(todos.c.id == task_id))
    near = home and editor.project_id and home.project_id == editor.project_id
    if not (home and (home.id == editor.scope or (near and may_read(tx, editor.caller, home.id)))):
        raise RecordNotFound(f"this project has no task {task_id} that you may read")
