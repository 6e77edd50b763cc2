"""The routes of missions, tasks and decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends

from meshkit import wire
from meshkit.wire import Model
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._host import Host
from meshkit_host._http.idempotency import Once
from meshkit_host._rules.work import decisions, editors, missions, pausing, progress, reading, tasks
from meshkit_host._store.database import Transaction

routes = router("/v1/sessions/{session_id}", "work")
project_routes = router("/v1/projects/{project_id}", "work")

_Planner = Annotated[Caller, needs(Permission.CHANGE_PLAN)]
_Decider = Annotated[Caller, needs(Permission.DECIDE)]
_Owner = Annotated[Caller, needs(Permission.APPROVE_WORK)]
Reply = TypeVar("Reply", bound=Model)


@dataclass(frozen=True)
class _RuleRunner:
    """Runs a rule in the session or project that the path names, once for an `Idempotency-Key`."""

    host: Host
    once: Once
    session_id: str | None = None
    project_id: str = ""

    def __call__(
        self,
        caller: Caller,
        shape: type[Reply],
        rule: Callable[..., Reply],
        *arguments: object,
        answering: bool = False,
    ) -> Reply:
        with self.host.database.write() as tx:
            editor = self._editor(tx, caller, answering)
            return self.once(tx, shape, lambda: rule(tx, editor, *arguments))

    def _editor(self, tx: Transaction, caller: Caller, answering: bool) -> editors.Editor:
        if self.session_id is None:
            return editors.in_project(tx, caller, self.project_id)
        return editors.in_session(tx, caller, self.session_id, answering=answering)


async def _in_session(host: ThisHost, once: Once, session_id: str) -> _RuleRunner:
    return _RuleRunner(host, once, session_id=session_id)


async def _in_project(host: ThisHost, once: Once, project_id: str) -> _RuleRunner:
    return _RuleRunner(host, once, project_id=project_id)


_Edit = Annotated[_RuleRunner, Depends(_in_session)]


@routes.get("/work", dependencies=[needs(Permission.READ_SESSION)])
async def get_work(host: ThisHost, session_id: str) -> wire.Work:
    with host.database.read() as tx:
        return reading.work_of_session(tx, session_id)


@project_routes.get("/work", dependencies=[needs(Permission.READ_PROJECTS)])
async def get_project_work(host: ThisHost, project_id: str) -> wire.Work:
    """Return the project's own missions and decisions. Tasks are in its sessions."""
    with host.database.read() as tx:
        return reading.work_of_project(tx, project_id)


@routes.get("/tasks/{task_id}", dependencies=[needs(Permission.READ_SESSION)])
async def get_task(host: ThisHost, session_id: str, task_id: str) -> wire.TaskHistory:
    with host.database.read() as tx:
        return reading.history_of(tx, session_id, task_id)


@routes.post("/tasks")
async def add_task(caller: _Planner, edit: _Edit, body: wire.NewTask) -> wire.TaskReply:
    return edit(caller, wire.TaskReply, tasks.add_task, body)


@routes.patch("/tasks/{task_id}")
async def change_task(
    caller: _Planner, edit: _Edit, task_id: str, body: wire.TaskChange
) -> wire.TaskReply:
    return edit(caller, wire.TaskReply, tasks.change_task, task_id, body)


@routes.post("/tasks/{task_id}/assign")
async def assign_task(
    caller: _Planner, edit: _Edit, task_id: str, body: wire.Assigning
) -> wire.TaskReply:
    """Assign a task to a member.

    It starts no turn. Without authority it only proposes, or asks the operator.
    """
    return edit(caller, wire.TaskReply, tasks.assign_task, task_id, body)


@routes.post("/tasks/{task_id}/move")
async def move_task(
    caller: _Planner, edit: _Edit, task_id: str, body: wire.Moving
) -> wire.TaskReply:
    return edit(caller, wire.TaskReply, progress.move_task, task_id, body)


@routes.post("/tasks/{task_id}/evidence")
async def add_task_evidence(
    caller: _Planner, edit: _Edit, task_id: str, body: wire.NewEvidence
) -> wire.TaskReply:
    return edit(caller, wire.TaskReply, progress.add_evidence, task_id, body)


@routes.post("/tasks/{task_id}/review")
async def review_task(
    caller: Annotated[Caller, needs(Permission.REVIEW)],
    edit: _Edit,
    task_id: str,
    body: wire.Judgement,
) -> wire.TaskReply:
    return edit(caller, wire.TaskReply, progress.judge, task_id, "review", body, answering=True)


@routes.post("/tasks/{task_id}/checkpoint")
async def answer_checkpoint(
    caller: _Owner, edit: _Edit, task_id: str, body: wire.Judgement
) -> wire.TaskReply:
    return edit(caller, wire.TaskReply, progress.judge, task_id, "checkpoint", body, answering=True)


@routes.post("/tasks/{task_id}/reconcile")
async def reconcile_task(
    caller: Annotated[Caller, needs(Permission.ASSIGN)],
    edit: _Edit,
    task_id: str,
    body: wire.Reconciliation,
) -> wire.TaskReply:
    """End the task's pause, and so that of its dependents."""
    return edit(caller, wire.TaskReply, pausing.reconcile, task_id, body, answering=True)


def _add_missions_and_decisions(to: APIRouter, level: str, edit: Any) -> None:
    """Add the routes of missions and decisions, which sessions and projects share."""

    @to.post("/missions", name=f"add_{level}_mission")
    async def add_mission(
        caller: _Decider, body: wire.NewMission, edit: _RuleRunner = edit
    ) -> wire.MissionReply:
        """Add a mission: approved if an owner adds it, and otherwise proposed."""
        return edit(caller, wire.MissionReply, missions.add_mission, body)

    @to.patch("/missions/{mission_id}", name=f"change_{level}_mission")
    async def change_mission(
        caller: _Decider, mission_id: str, body: wire.MissionChange, edit: _RuleRunner = edit
    ) -> wire.MissionReply:
        return edit(caller, wire.MissionReply, missions.change_mission, mission_id, body)

    @to.post("/missions/{mission_id}/answer", name=f"answer_{level}_mission")
    async def answer_mission(
        caller: _Owner, mission_id: str, body: wire.MissionAnswer, edit: _RuleRunner = edit
    ) -> wire.MissionReply:
        """Approve or decline a proposed mission, or the change that is proposed to one."""
        rule = missions.answer_mission
        return edit(caller, wire.MissionReply, rule, mission_id, body, answering=True)

    @to.post("/missions/{mission_id}/close", name=f"close_{level}_mission")
    async def close_mission(
        caller: _Decider, mission_id: str, body: wire.MissionClosing, edit: _RuleRunner = edit
    ) -> wire.MissionReply:
        return edit(caller, wire.MissionReply, missions.close_mission, mission_id, body)

    @to.post("/decisions", name=f"add_{level}_decision")
    async def add_decision(
        caller: _Planner, body: wire.NewDecision, edit: _RuleRunner = edit
    ) -> wire.DecisionReply:
        return edit(caller, wire.DecisionReply, decisions.add_decision, body)

    @to.post("/decisions/{decision_id}/answer", name=f"answer_{level}_decision")
    async def answer_decision(
        caller: _Decider, decision_id: str, body: wire.Answer, edit: _RuleRunner = edit
    ) -> wire.DecisionReply:
        rule = decisions.answer_decision
        return edit(caller, wire.DecisionReply, rule, decision_id, body, answering=True)


_add_missions_and_decisions(routes, "session", Depends(_in_session))
_add_missions_and_decisions(project_routes, "project", Depends(_in_project))
