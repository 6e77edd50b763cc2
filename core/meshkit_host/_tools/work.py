"""The tools by which a member keeps its session's tasks, missions and decisions."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from pydantic import Field

from meshkit import wire
from meshkit.wire import Model, id_pattern
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.work import decisions, editors, missions, pausing, progress, reading, tasks
from meshkit_host._rules.work.states import FINISHED
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.plan import todos
from meshkit_host._tools.declaring import ToolUse, tool
from meshkit_host._tools.messages import colleague
from meshkit_host._tools.shapes import Arguments, Repeatable

Reply = TypeVar("Reply", bound=Model)


class ListWork(Arguments):
    finished: bool = Field(False, description="Include completed and cancelled tasks.")


class ReadTask(Arguments):
    task_id: wire.TaskId


class _OfTask(Repeatable):
    task_id: wire.TaskId


class _OfMission(Repeatable):
    mission_id: wire.MissionId


class AddTask(Repeatable, wire.NewTask):
    pass


class ChangeTask(wire.TaskChange, _OfTask):
    pass


class AssignTask(wire.Assigning, _OfTask):
    pass


class MoveTask(wire.Moving, _OfTask):
    pass


class AddEvidence(wire.NewEvidence, _OfTask):
    pass


class JudgeTask(wire.Judgement, _OfTask):
    pass


class ReconcileTask(wire.Reconciliation, _OfTask):
    pass


class AddMission(Repeatable, wire.NewMission):
    pass


class ChangeMission(wire.MissionChange, _OfMission):
    pass


class AnswerMission(wire.MissionAnswer, _OfMission):
    pass


class CloseMission(wire.MissionClosing, _OfMission):
    pass


class AddDecision(Repeatable, wire.NewDecision):
    pass


class AnswerDecision(Repeatable, wire.Answer):
    decision_id: Annotated[str, Field(pattern=id_pattern("dec"))]


def edit(
    call: ToolUse,
    asked: Repeatable,
    shape: type[Reply],
    rule: Callable[..., Reply],
    *arguments: object,
) -> Reply:
    with call.transaction(writing=True) as tx:
        editor = editors.in_session(tx, call.actor, call.actor.session_id)
        return call.keyed(asked)(tx, shape, lambda: rule(tx, editor, *arguments))


@tool("POST", "/work/list", Permission.READ_SESSION)
async def work_list(call: ToolUse, wanted: ListWork) -> wire.Work:
    """List the session's tasks, missions and decisions, each with the version that a change needs.
    Nobody may work under a task that has blockers."""
    with call.transaction() as tx:
        work = reading.work_of_session(tx, call.actor.session_id)
    shown = [t for t in work.tasks if wanted.finished or t.pause or t.status not in FINISHED]
    return work.model_copy(update={"tasks": shown})


@tool("POST", "/work/tasks/read", Permission.READ_SESSION)
async def task_read(call: ToolUse, read: ReadTask) -> wire.TaskHistory:
    """Read a task with its assignments, evidence and verdicts."""
    with call.transaction() as tx:
        row = tx.find(todos.select().filter_by(id=read.task_id))
        elsewhere = row and editors.may_read(tx, call.actor, row.session_id)
        session_id = row.session_id if row and elsewhere else call.actor.session_id
        return reading.history_of(tx, session_id, read.task_id)


@tool("POST", "/work/tasks", Permission.CHANGE_PLAN)
async def task_add(call: ToolUse, new: AddTask) -> wire.TaskReply:
    """Add a task. With `review` somebody else must accept it, and with `checkpoint` an owner.
    Unless you may assign, an assignee is only a proposal. It starts nobody's turn."""

    def add(tx: Transaction, editor: editors.Editor) -> wire.TaskReply:
        named = new.assignee_id and _member(tx, call, new.assignee_id)
        return tasks.add_task(tx, editor, new.model_copy(update={"assignee_id": named}))

    return edit(call, new, wire.TaskReply, add)


@tool("POST", "/work/tasks/change", Permission.CHANGE_PLAN)
async def task_change(call: ToolUse, change: ChangeTask) -> wire.TaskReply:
    """Change what a task asks for or depends on. Changing work that has begun pauses it."""
    return edit(call, change, wire.TaskReply, tasks.change_task, change.task_id, change)


@tool("POST", "/work/tasks/assign", Permission.CHANGE_PLAN)
async def task_assign(call: ToolUse, wish: AssignTask) -> wire.TaskReply:
    """Assign a task, or with no assignee end its assignment. Beyond your delegation this only asks
    the operator. It starts nobody's turn, so mention the assignee too."""

    def assign(tx: Transaction, editor: editors.Editor) -> wire.TaskReply:
        named = {"assignee_id": wish.assignee_id and _member(tx, call, wish.assignee_id)}
        return tasks.assign_task(tx, editor, wish.task_id, wish.model_copy(update=named))

    return edit(call, wish, wire.TaskReply, assign)


@tool("POST", "/work/tasks/move", Permission.CHANGE_PLAN)
async def task_move(call: ToolUse, moving: MoveTask) -> wire.TaskReply:
    """Start a task of yours, so that your actions come under it, or finish it. One that needs
    review is finished with `evidence`: what you checked, and what that showed. A person's verdict
    starts a new turn for you."""
    return edit(call, moving, wire.TaskReply, progress.move_task, moving.task_id, moving)


@tool("POST", "/work/tasks/evidence", Permission.CHANGE_PLAN)
async def task_add_evidence(call: ToolUse, new: AddEvidence) -> wire.TaskReply:
    """Keep a result or a note with a task, where it outlasts your conversation. It may cite the
    ids of audited actions and of attachments."""
    return edit(call, new, wire.TaskReply, progress.add_evidence, new.task_id, new)


@tool("POST", "/work/tasks/review", Permission.REVIEW)
async def task_review(call: ToolUse, verdict: JudgeTask) -> wire.TaskReply:
    """Accept or send back a colleague's task that is in review, by its criteria and evidence.
    It starts nobody's turn, so mention the assignee too."""
    return edit(call, verdict, wire.TaskReply, progress.judge, verdict.task_id, "review", verdict)


@tool("POST", "/work/tasks/checkpoint", Permission.APPROVE_WORK)
async def task_checkpoint(call: ToolUse, verdict: JudgeTask) -> wire.TaskReply:
    """Accept or send back a colleague's task that is at its checkpoint."""
    which = verdict.task_id, "checkpoint"
    return edit(call, verdict, wire.TaskReply, progress.judge, *which, verdict)


@tool("POST", "/work/tasks/reconcile", Permission.ASSIGN)
async def task_reconcile(call: ToolUse, finding: ReconcileTask) -> wire.TaskReply:
    """End a task's pause, once it fits the changed plan. Change, reassign or cancel it if not."""
    return edit(call, finding, wire.TaskReply, pausing.reconcile, finding.task_id, finding)


@tool("POST", "/work/missions", Permission.DECIDE)
async def mission_add(call: ToolUse, new: AddMission) -> wire.MissionReply:
    """Propose a mission for the session. Its tasks wait until an owner approves it. A person's
    answer starts a new turn for you."""
    return edit(call, new, wire.MissionReply, missions.add_mission, new)


@tool("POST", "/work/missions/change", Permission.DECIDE)
async def mission_change(call: ToolUse, change: ChangeMission) -> wire.MissionReply:
    """Propose a change to a mission of yours. Its approval pauses the tasks that it `affects`."""
    return edit(call, change, wire.MissionReply, missions.change_mission, change.mission_id, change)


@tool("POST", "/work/missions/answer", Permission.APPROVE_WORK)
async def mission_answer(call: ToolUse, answer: AnswerMission) -> wire.MissionReply:
    """Approve or decline a proposed mission, or the change that is proposed to one."""
    return edit(call, answer, wire.MissionReply, missions.answer_mission, answer.mission_id, answer)


@tool("POST", "/work/missions/close", Permission.DECIDE)
async def mission_close(call: ToolUse, end: CloseMission) -> wire.MissionReply:
    """Complete a mission of yours whose tasks are all finished, or cancel it."""
    return edit(call, end, wire.MissionReply, missions.close_mission, end.mission_id, end)


@tool("POST", "/work/decisions", Permission.CHANGE_PLAN)
async def decision_add(call: ToolUse, new: AddDecision) -> wire.DecisionReply:
    """Record or propose a decision. Set `deviation` if it goes beyond the approved plan or destroys
    something. Act on it only once its status is approved. A person's answer starts a new turn for
    you."""
    return edit(call, new, wire.DecisionReply, decisions.add_decision, new)


@tool("POST", "/work/decisions/answer", Permission.DECIDE)
async def decision_answer(call: ToolUse, answer: AnswerDecision) -> wire.DecisionReply:
    """Approve or decline a proposed decision. Only an owner answers a deviation."""
    rule = decisions.answer_decision
    return edit(call, answer, wire.DecisionReply, rule, answer.decision_id, answer)


def _member(tx: Transaction, call: ToolUse, name: str) -> str:
    return name if name.startswith("pmem_") else colleague(tx, call.actor.session_id, name)
