"""One project's board. The title, the status and the host live in the Plan, the rest in a card."""

import hashlib
import operator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from pydantic import BaseModel

import meshkit as mk
from meshkit.client import AccessDenied, Client, Conflict, NotFound
from meshkit.wire import ActionOutcome, Attachment, AuditRecord, Delivery, Task, Todo
from meshkit_host.plugins import PluginHost
from meshkit_plugins.kanban._shapes import KanbanTask, RunState
from meshkit_plugins.kanban._stages import (
    DOCUMENTS,
    Stage,
    brief,
    documents_folder,
    is_before,
    stage_after,
)

_NEWEST = 1000


class StaleVersion(Conflict):
    def __init__(self) -> None:
        super().__init__("the task has changed since you read it; read it again")


class Card(BaseModel):
    """What the board keeps of a task that the Plan has no place for."""

    task_id: str
    session_id: str
    first_title: str
    created_at: str
    position: int = 0
    stage: Stage = "product_design"
    version: int = 0
    approved: dict[Stage, Attachment] = {}
    """The document with which it left each stage."""
    brief_id: str | None = None
    """The message that started this stage's latest run."""


class Board:
    def __init__(self, host: PluginHost, client: Client, project_id: str) -> None:
        self._host = host
        self._client = client
        self._project_id = project_id
        self._cards = host.records("cards", Card)

    async def tasks(self) -> list[KanbanTask]:
        cards = [card for _, card in self._cards.items(f"{self._project_id}/")]
        tasks = []
        for card in sorted(cards, key=lambda card: (card.position, card.created_at)):
            with suppress(NotFound):  # Its session or its todo was deleted.
                tasks.append(await self._describe(card))
        return tasks

    async def create(self, title: str, idempotency_key: str) -> KanbanTask:
        key = f"{self._project_id}/{hashlib.sha256(idempotency_key.encode()).hexdigest()}"
        while (card := self._cards.get(key)) is None:
            session = await self._client.projects.create_session(self._project_id, title)
            todo = await self._client.plan.add(session.id, title)
            new = Card(
                task_id=todo.id,
                session_id=session.id,
                first_title=title,
                created_at=todo.created_at,
                position=len(self._cards.items(f"{self._project_id}/")) + 1,
            )
            if not self._cards.add(key, new):  # The same request came twice at once.
                await self._client.sessions.remove(session.id)
        if card.first_title != title:
            raise mk.InvalidOption("this idempotencyKey made another task; use a new one")
        return await self._describe(card)

    async def assign(
        self, task_id: str, template_id: str, version: int | None, *, hosting: bool
    ) -> KanbanTask:
        key, card = self._find(task_id, version)
        members = self._client.members
        known = any(one.member.id == template_id for one in await members.roster(self._project_id))
        join = members.bind if known else members.invite
        member = (await join(card.session_id, template_id)).member.id
        if hosting == (member == (task := await self._describe(card)).host):
            return task
        if task.run == "running":
            raise mk.InvalidOption("this stage is running; change its host once that has ended")
        host = member if hosting else None
        await self._client.plan.update(await self._todo(card), assignee=host)
        return await self._change(key, card, brief_id=None)

    async def start(self, task_id: str, version: int) -> KanbanTask:
        key, card = self._find(task_id, version)
        task = await self._describe(card)
        if task.start_blocker or not task.host:
            raise mk.InvalidOption(task.start_blocker)
        # The key makes one run of two starts at once, or of a start repeated after a crash.
        brief_id = await self._client.sessions.post(
            card.session_id,
            brief(task.title, task.stage, self._folder(card)),
            to=[task.host],
            key=f"kanban:{task_id}:{version}",
        )
        started = await self._change(key, card, stage=task.stage, brief_id=brief_id)
        # The host has changed its todo already, or the caller has no say over that.
        with suppress(Conflict, AccessDenied):
            await self._client.plan.update(await self._todo(card), status="in_progress")
        return started

    async def move(self, task_id: str, version: int, destination: Stage) -> KanbanTask:
        key, card = self._find(task_id, version)
        task = await self._describe(card)
        if (following := stage_after(task.stage)) and destination != following:
            raise mk.InvalidOption(f"a task moves one stage forward; this one goes to {following}")
        if task.move_blocker:
            raise mk.InvalidOption(task.move_blocker)
        # The Plan first, so that whatever guards it guards the move.
        todo, done = await self._todo(card), destination == "completed"
        try:
            await self._client.plan.update(todo, status="completed" if done else "in_progress")
        except Conflict:
            self._find(task_id, version)
            raise
        passed = {
            stage: one for stage, one in task.documents.items() if is_before(stage, destination)
        }
        return await self._change(key, card, stage=destination, brief_id=None, approved=passed)

    def _find(self, task_id: str, version: int | None = None) -> tuple[str, Card]:
        for key, card in self._cards.items(f"{self._project_id}/"):
            if card.task_id == task_id:
                if version not in (None, card.version):
                    raise StaleVersion
                return key, card
        raise NotFound("this project has no such task")

    async def _change(self, key: str, card: Card, **changes: object) -> KanbanTask:
        changed = card.model_copy(update=changes | {"version": card.version + 1})

        def replace(current: Card) -> Card:
            if current.version != card.version:
                raise StaleVersion
            return changed

        self._cards.update(key, replace)
        return await self._describe(changed)

    async def _describe(self, card: Card) -> KanbanTask:
        task = await self._client.tasks.get(card.session_id, card.task_id)
        if card.stage == "completed" and task.status not in ("completed", "cancelled"):
            card = card.model_copy(update={"stage": "verify"})  # It was reopened in the Plan.
        host = await self._host_of(task)
        run, failure = await self._run(card, host)
        documents = await self._documents(card, host)
        start_blocker = _obstacle(task, card.stage, host, run)
        return KanbanTask(
            id=card.task_id,
            project_id=self._project_id,
            session_id=card.session_id,
            title=task.text,
            stage=card.stage,
            version=card.version,
            host=host,
            run=run,
            failure=failure,
            documents=documents,
            start_blocker=start_blocker,
            move_blocker=start_blocker or self._unmet(card, run, documents),
        )

    def _unmet(self, card: Card, run: RunState, documents: dict[Stage, Attachment]) -> str | None:
        if run != "completed":
            return "no run of this stage has completed; start it"
        if card.stage in DOCUMENTS and card.stage not in documents:
            path = self._folder(card) / DOCUMENTS[card.stage]
            return f"the task's host must publish {path} as an attachment"
        return None

    async def _todo(self, card: Card) -> Todo:
        for todo in (await self._client.plan.get(card.session_id)).todos:
            if todo.id == card.task_id:
                return todo
        raise NotFound("this task was removed from its session's Plan")

    async def _host_of(self, task: Task) -> str | None:
        """Return the member that the task is assigned to, if that takes part in its session."""
        if task.assignment is None:
            return None
        assignee, members = (
            task.assignment.member_id,
            await self._client.members.list(task.session_id),
        )
        return assignee if any(one.member.id == assignee for one in members) else None

    async def _run(self, card: Card, host: str | None) -> tuple[RunState, str | None]:
        """Return how the stage's latest run stands, and why it failed.

        That of an earlier host counts for nothing.
        """
        if card.brief_id is None:
            return "idle", None
        fan_out = await self._client.deliveries.fan_out(card.session_id, card.brief_id)
        if not fan_out.settled:
            return "running", None
        turns = [
            delivery
            for delivery in fan_out.deliveries
            if delivery.starts_turn and delivery.member_instance_id == host
        ]
        if not turns:
            return "idle", None
        if turns[-1].state != "consumed":
            return "failed", turns[-1].error_summary or "its turn did not complete"
        refusal = await self._sole_refusal(turns[0], turns[-1])
        return ("failed", refusal) if refusal else ("completed", None)

    async def _sole_refusal(self, first: Delivery, last: Delivery) -> str | None:
        """Return why the host changed nothing in these turns, if it tried and was never let."""

        async def calls(*outcomes: ActionOutcome) -> list[AuditRecord]:
            page = await self._client.audit.list(
                last.session_id,
                member=last.member_instance_id,
                outcomes=outcomes,
                text="tool.call",
                limit=_NEWEST,
            )
            return [
                one
                for one in page.records
                if one.writes and first.created_at <= one.at <= last.updated_at
            ]

        with suppress(AccessDenied):
            if (refused := await calls("refused", "denied")) and not await calls(
                "completed", "failed"
            ):
                why = refused[-1].reason or f"it was {refused[-1].outcome}"
                return f"none of its commands or edits was allowed: {why}"
        return None

    async def _documents(self, card: Card, host: str | None) -> dict[Stage, Attachment]:
        """Return each stage's document: the host's newest, or the one that it was passed with."""
        found: dict[Stage, Attachment] = {}
        for stage in DOCUMENTS:
            candidates = await self._published(card, stage, host) if host else []
            if approved := card.approved.get(stage):
                # Only an edit that was published after the approval takes its place.
                everyones = await self._published(card, stage) if candidates else []
                later = takewhile(partial(operator.ne, approved), everyones)
                candidates = [*(one for one in later if one in candidates), approved]
            elif not candidates and is_before(stage, card.stage):
                candidates = await self._published(card, stage)  # Passed before cards kept theirs.
            if candidates:
                found[stage] = candidates[0]
        return found

    async def _published(
        self, card: Card, stage: Stage, member: str | None = None
    ) -> list[Attachment]:
        """Return the attachments from a stage's own path, newest first.

        An attachment's path is the real one, so equality leaves no room for a link or `..`.
        """
        path = self._folder(card) / DOCUMENTS[stage]
        named = await self._client.attachments.list(
            card.session_id, name=path.name, member=member, limit=_NEWEST
        )
        return [one for one in named if one.path == str(path)]

    def _folder(self, card: Card) -> Path:
        workspace = self._host.session_workspace(self._project_id, card.session_id)
        return documents_folder(workspace, card.task_id)


def _obstacle(task: Task, stage: Stage, host: str | None, run: RunState) -> str | None:
    """Return why the stage can't be started now, if it can't."""
    if task.status == "cancelled":
        return "this task is cancelled; reopen it first"
    if stage == "completed":
        return "this task is completed"
    if task.blockers:
        return f"this task {task.blockers[0].message}"
    if host is None:
        return "this task has no host; assign one"
    return "this stage is running; wait for it to end" if run == "running" else None
