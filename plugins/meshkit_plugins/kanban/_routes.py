from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Query

import meshkit as mk
from meshkit.client import Conflict, NotFound
from meshkit_host.plugins import Caller, Permission, PluginHost, ThisHost, needs, router
from meshkit_plugins.kanban import _shapes as shapes
from meshkit_plugins.kanban._board import Board, StaleVersion
from meshkit_plugins.kanban._shapes import KanbanTaskList, KanbanTaskReply

routes = router("/v1/atoms/workplace-experiences/kanban/api/tasks", "kanban")
# A board reads and acts through the caller's own client, which keeps to the caller's place.
_Planner = Annotated[Caller, needs(Permission.CHANGE_PLAN, sifts=True)]


@routes.get("")
async def list_kanban_tasks(
    caller: Annotated[Caller, needs(Permission.READ_PROJECTS, sifts=True)],
    host: ThisHost,
    project_id: Annotated[str, Query(alias="projectId")],
) -> KanbanTaskList:
    async with _board(host, caller, project_id) as board:
        return KanbanTaskList(tasks=await board.tasks())


@routes.post("/create", status_code=201)
async def create_kanban_task(
    caller: _Planner, host: ThisHost, body: shapes.NewKanbanTask
) -> KanbanTaskReply:
    """Makes its session too. The same `idempotencyKey` always gives the same task."""
    async with _board(host, caller, body.project_id) as board:
        return KanbanTaskReply(task=await board.create(body.title, body.idempotency_key))


@routes.post("/members")
async def assign_kanban_member(
    caller: _Planner, host: ThisHost, body: shapes.KanbanAssignment
) -> KanbanTaskReply:
    """A new host replaces the last, who stays a member."""
    async with _board(host, caller, body.project_id) as board:
        task = await board.assign(
            body.task_id, body.template_id, body.expected_version, hosting=body.role == "host"
        )
    return KanbanTaskReply(task=task)


@routes.post("/start")
async def start_kanban_stage(
    caller: _Planner, host: ThisHost, body: shapes.KanbanStart
) -> KanbanTaskReply:
    async with _board(host, caller, body.project_id) as board:
        return KanbanTaskReply(task=await board.start(body.task_id, body.expected_version))


@routes.post("/move")
async def move_kanban_task(
    caller: _Planner, host: ThisHost, body: shapes.KanbanMove
) -> KanbanTaskReply:
    async with _board(host, caller, body.project_id) as board:
        task = await board.move(body.task_id, body.expected_version, body.destination)
    return KanbanTaskReply(task=task)


@asynccontextmanager
async def _board(host: PluginHost, caller: Caller, project_id: str) -> AsyncIterator[Board]:
    """On these routes 409 means a stale version and nothing else."""
    try:
        async with host.client(caller) as client:
            yield Board(host, client, (await client.projects.get(project_id)).id)
    except StaleVersion:
        raise
    except (Conflict, NotFound) as exc:
        raise mk.InvalidOption(str(exc)) from exc
