"""`client.tasks`: a session's todos, with all that governs them."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType

from pydantic import BaseModel

from meshkit import wire
from meshkit.client._http import Http, build, segment
from meshkit.client._plan import remove_todo
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Tasks(Subject[Mode]):
    """`client.tasks`: planning, assigning and accepting work.

    A change takes the task as last read, and returns it anew. A stale one is a `Conflict`.
    """

    @call
    async def list(self, session: str) -> Sequence[wire.Task]:
        """Return the session's tasks."""
        return (await self._http.request("GET", session_path(session, "/work"), wire.Work)).tasks

    @call
    async def get(self, session: str, task: str) -> wire.Task:
        """Return the task with this id."""
        return (await self._http.request("GET", _path(session, task), wire.TaskHistory)).task

    @call
    async def history(self, session: str, task: str) -> wire.TaskHistory:
        """Return the task with its assignments, evidence and verdicts."""
        return await self._http.request("GET", _path(session, task), wire.TaskHistory)

    @call
    async def add(
        self,
        session: str,
        text: str,
        *,
        assignee: str | None = None,
        mission: str | None = None,
        criteria: Sequence[str] = (),
        depends_on: Sequence[str] = (),
        review: bool = False,
        checkpoint: bool = False,
    ) -> wire.Task:
        """Add a task. If you may not assign to `assignee`, it comes back with no `assignment`."""
        body = build(
            wire.NewTask,
            text=text,
            assignee_id=assignee,
            mission_id=mission,
            criteria=criteria,
            depends_on=depends_on,
            review=review,
            checkpoint=checkpoint,
        )
        path = session_path(session, "/tasks")
        return (await self._http.request("POST", path, wire.TaskReply, body=body, keyed=True)).task

    @call
    async def update(
        self,
        task: wire.Task,
        *,
        text: str | None = None,
        mission: str | EllipsisType | None = ...,
        criteria: Sequence[str] | None = None,
        depends_on: Sequence[str] | None = None,
        review: bool | None = None,
        checkpoint: bool | None = None,
    ) -> wire.Task:
        """Change the given fields of a task. A `mission` of None takes it out of its mission."""
        terms = {"text": text, "criteria": criteria, "dependsOn": depends_on}
        stages = {"review": review, "checkpoint": checkpoint}
        patch: dict[str, object] = {k: v for k, v in (terms | stages).items() if v is not None}
        if mission is not ...:
            patch["missionId"] = mission
        body = build(wire.TaskChange, patch=patch, expected_version=task.version)
        path = _path(task.session_id, task.id)
        return (await self._http.request("PATCH", path, wire.TaskReply, body=body, keyed=True)).task

    @call
    async def assign(self, task: wire.Task, assignee: str | None) -> wire.Task:
        """Give the task to a member, or with None to nobody.

        Beyond your delegation this only asks the operator.
        """
        return await _post(self._http, task, "assign", wire.Assigning, assignee_id=assignee)

    @call
    async def move(
        self, task: wire.Task, move: wire.Move, *, evidence: str | None = None
    ) -> wire.Task:
        """Move the task to another state."""
        return await _post(self._http, task, "move", wire.Moving, move=move, evidence=evidence)

    @call
    async def add_evidence(
        self,
        task: wire.Task,
        text: str,
        *,
        actions: Sequence[str] = (),
        attachments: Sequence[str] = (),
    ) -> wire.Task:
        """Add evidence of the work: text, audited actions or attachments."""
        cited = {"actions": actions, "attachments": attachments}
        return await _post(self._http, task, "evidence", wire.NewEvidence, text=text, **cited)

    @call
    async def accept(self, task: wire.Task, reason: str) -> wire.Task:
        """Pass the task's review or its checkpoint, whichever it is at."""
        return await _post(
            self._http, task, _stage(task), wire.Judgement, accept=True, reason=reason
        )

    @call
    async def reject(self, task: wire.Task, reason: str) -> wire.Task:
        """Send the task back to its assignee."""
        verdict = {"accept": False, "reason": reason}
        return await _post(self._http, task, _stage(task), wire.Judgement, **verdict)

    @call
    async def reconcile(self, task: wire.Task, reason: str) -> wire.Task:
        """End the task's pause."""
        return await _post(self._http, task, "reconcile", wire.Reconciliation, reason=reason)

    @call
    async def remove(self, task: wire.Task) -> None:
        """Remove a task."""
        await remove_todo(self._http, task.session_id, task.id, task.version)


async def _post(
    http: Http, task: wire.Task, verb: str, shape: type[BaseModel], /, **fields: object
) -> wire.Task:
    body = build(shape, expected_version=task.version, **fields)
    path = f"{_path(task.session_id, task.id)}/{verb}"
    return (await http.request("POST", path, wire.TaskReply, body=body, keyed=True)).task


def _stage(task: wire.Task) -> str:
    return "checkpoint" if task.status == "at_checkpoint" else "review"


def _path(session: str, task: str) -> str:
    return session_path(session, f"/tasks/{segment(task)}")
