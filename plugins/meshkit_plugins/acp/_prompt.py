"""One prompt: a message to the session, and every turn that it sets going."""

from contextlib import suppress
from typing import Any

import acp
import anyio
from acp import schema
from anyio.abc import TaskGroup
from pydantic import ValidationError

import meshkit as mk
from meshkit.client import Client, RemoteAgent
from meshkit.wire import Delivery, FanOut, Input, MeshSession
from meshkit_plugins._teams import question_answered_by
from meshkit_plugins.acp._updates import Narrator, Speaker, Update, describe_call

# The fan-out wakes its reader for a reply, but not for the start of a turn.
_SECONDS_WHILE_STARTING, _SECONDS_WHILE_WORKING = 0.1, 2.0
_OPTIONS = [
    schema.PermissionOption(option_id="allow", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="same", name="Allow this again too", kind="allow_always"),
    schema.PermissionOption(option_id="deny", name="Deny", kind="reject_once"),
]
_DECLINE = schema.PermissionOption(option_id="decline", name="Decline", kind="reject_once")


class Prompt:
    def __init__(self, client: Client, editor: acp.Client, session_id: str) -> None:
        self._client = client
        self._editor = editor
        self._session_id = session_id
        self._cancelled = anyio.Event()
        self._sending = anyio.Lock()
        self._names: dict[str, str] = {}
        self._followed: set[tuple[str | None, str]] = set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    async def run(self, text: str) -> None:
        """Raises if no member's turn completed, unless it was cancelled."""
        members = await self._client.members.list(self._session_id)
        self._names = {one.member.id: one.member.display_name for one in members}
        self._narrator = Narrator(naming=len(members) > 1)
        question = await question_answered_by(self._client, self._session_id, text)
        message_id = await self._client.sessions.post(self._session_id, text, reply_to=question)
        fan_out = await self._follow(message_id)
        turns = [delivery for delivery in fan_out.deliveries if delivery.starts_turn]
        if self.cancelled:
            return
        notices = [reply for reply in fan_out.replies if reply.role == "system"]
        if not any(delivery.state == "consumed" for delivery in turns):
            nobody = "no member of this session was addressed; mention one who is, or nobody"
            raise mk.ProviderError("\n".join(notice.text for notice in notices) or nobody)
        for reply in fan_out.replies:
            await self._send(self._narrator.say(reply))

    async def _follow(self, message_id: str) -> FanOut:
        seen, wait = 0, 0.0
        async with anyio.create_task_group() as turns:
            while True:
                fan_out = await self._client.deliveries.poll(
                    self._session_id, message_id, seen=seen, timeout=wait
                )
                due = [delivery for delivery in fan_out.deliveries if delivery.starts_turn]
                for delivery in due:
                    self._begin(turns, delivery)
                # What a turn posts while it runs is not its streamed answer, so it need not wait.
                running = {delivery.id for delivery in due if delivery.state == "visible"}
                for reply in fan_out.replies[seen:]:
                    if reply.producer.delivery_id in running:
                        await self._send(self._narrator.say(reply))
                if fan_out.settled:
                    break
                starting = any(delivery.state in ("queued", "delivered") for delivery in due)
                wait = _SECONDS_WHILE_STARTING if starting else _SECONDS_WHILE_WORKING
                seen = len(fan_out.replies)
        return fan_out

    def _begin(self, turns: TaskGroup, delivery: Delivery) -> None:
        runtime_id, cursor = delivery.mesh_session_id, delivery.turn.cursor
        if runtime_id and cursor and (runtime_id, cursor) not in self._followed:
            self._followed.add((runtime_id, cursor))
            speaker = Speaker(delivery.id, self._names.get(delivery.member_instance_id, "member"))
            turns.start_soon(self._relay, speaker, runtime_id, cursor)

    async def _relay(self, speaker: Speaker, runtime_id: str, cursor: str) -> None:
        runtime = await self._client.runtimes.get(runtime_id, session=self._session_id)
        if (sent := await self._input_at(runtime, cursor)) is None:
            return
        async with self._client.connect(runtime) as agent, anyio.create_task_group() as sides:
            sides.start_soon(self._interrupt_when_cancelled, agent, sent)
            asking: dict[str, anyio.CancelScope] = {}
            async for operation in agent.turn(sent).operations():
                await self._send(self._narrator.take(speaker, operation))
                if not isinstance(operation, mk.Upsert):
                    continue
                if (event := operation.event).approval == "pending":
                    if event.id not in asking and runtime.approvals not in ("all", "none"):
                        asking[event.id] = anyio.CancelScope()
                        sides.start_soon(self._ask, agent, speaker, event.id, asking[event.id])
                elif question := event.question:
                    asking[closing := f"{question.id}:answer"] = anyio.CancelScope()
                    sides.start_soon(self._put_question, agent, question, asking[closing])
                elif event.id in asking:  # It may have been answered elsewhere.
                    asking.pop(event.id).cancel()
            sides.cancel_scope.cancel()

    async def _input_at(self, runtime: MeshSession, cursor: str) -> Input | None:
        inputs = (await self._client.runtimes.inputs(runtime)).inputs
        return next((sent for sent in reversed(inputs) if sent.cursor == cursor), None)

    async def _interrupt_when_cancelled(self, agent: RemoteAgent, sent: Input) -> None:
        await self._cancelled.wait()
        with suppress(mk.ControlError, mk.NotRunning):  # The turn has ended meanwhile.
            if (await self._client.runtimes.input(agent.runtime, sent.id)).state == "running":
                await (agent.interrupt() if "interrupt" in agent.controls else agent.stop())

    async def _ask(
        self, agent: RemoteAgent, speaker: Speaker, event_id: str, scope: anyio.CancelScope
    ) -> None:
        with scope, suppress(mk.ControlError, mk.NotRunning):
            for approval in await agent.approvals():
                if approval.event_id == event_id:
                    naming = len(self._names) > 1
                    call = describe_call(speaker, event_id, approval.tool, naming=naming)
                    await agent.approve(approval.id, await self._decide(call))

    async def _decide(self, call: dict[str, Any]) -> mk.Decision | mk.Answer:
        try:
            answer = await self._editor.request_permission(
                self._session_id, schema.ToolCallUpdate(**call), _OPTIONS
            )
        except (acp.RequestError, ValidationError):
            return "deny"
        if not isinstance(answer.outcome, schema.AllowedOutcome):
            return "cancel"
        if answer.outcome.option_id == "same":
            return mk.Answer("allow", remember=True)
        return "allow" if answer.outcome.option_id == "allow" else "deny"

    async def _put_question(
        self, agent: RemoteAgent, question: mk.AgentQuestion, scope: anyio.CancelScope
    ) -> None:
        """An editor can offer only choices during a prompt, so any other question is declined."""
        labels = {str(number): option.label for number, option in enumerate(question.options)}
        options = [
            schema.PermissionOption(option_id=number, name=label, kind="allow_once")
            for number, label in labels.items()
        ]
        with scope, suppress(mk.ControlError):
            chosen = None
            if labels:
                with suppress(acp.RequestError, ValidationError):
                    call = schema.ToolCallUpdate(tool_call_id=question.id, title=question.text)
                    answer = await self._editor.request_permission(
                        self._session_id, call, [*options, _DECLINE]
                    )
                    if isinstance(answer.outcome, schema.AllowedOutcome):
                        chosen = labels.get(answer.outcome.option_id)
            await agent.answer(question.id, chosen)

    async def _send(self, updates: list[Update]) -> None:
        if updates:
            async with self._sending:  # It is fair, so updates leave in the order they were made.
                for update in updates:
                    await self._editor.session_update(self._session_id, update)
