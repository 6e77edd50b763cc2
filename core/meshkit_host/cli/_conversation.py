"""One `meshkit run`, from the launch to the closing words."""

import contextlib
import functools
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import anyio
import anyio.abc

import meshkit as mk
from meshkit import Options
from meshkit_host.cli._asking import ask, ask_question
from meshkit_host.cli._chat_commands import HELP, run_chat_command
from meshkit_host.cli._display import Display
from meshkit_host.cli._errors import FAILED, INTERRUPTED
from meshkit_host.cli._options import Format
from meshkit_host.cli._resuming import resume_line
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._signals import on_signals

Approve = Literal["ask", "reads", "edits", "all", "none"]
_MOST_DENIALS_LISTED = 20
# An agent often answers a finished subagent with a turn of its own, a moment later.
_SECONDS_FOR_A_FOLLOW_UP = 1.0


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """What the command line asked for, checked."""

    adapter: mk.Adapter
    options: Options
    prompt: str | None
    """None makes it a chat."""
    images: Sequence[mk.Image]
    approve: Approve
    keyboard: int | None
    """The terminal at which a person answers, if there is one."""
    form: Format
    timeout: float
    repeated: Sequence[tuple[str, object]]
    """The flags that the line which resumes this run has to give again, with their values."""


async def converse(request: RunRequest) -> int:
    """Hold the conversation, and return the exit code."""
    return await _Conversation(request).hold()


class _Conversation:
    def __init__(self, request: RunRequest) -> None:
        self._request = request
        self._approve = request.approve
        structured = request.options.get("output_schema") is not None
        self._display = Display(request.form, structured=structured)
        self._denied: list[str] = []
        self._exit_code = 0
        self._working = anyio.CancelScope()
        self._waiting: anyio.CancelScope | None = None
        self._agent: mk.Agent | None = None
        self._interruptible: mk.Agent | None = None
        self._interrupted = False
        self._started = False
        self._followed = anyio.Event()
        """Set once the agent has ended and all its output is shown."""

    async def hold(self) -> int:
        async with anyio.create_task_group() as tasks:
            with on_signals(lambda number: self._on_signal(number, tasks)), self._working:
                await self._connect_and_work(tasks)
        return self._exit_code

    async def _connect_and_work(self, tasks: anyio.abc.TaskGroup) -> None:
        request, followed, keyboard = self._request, self._followed, self._request.keyboard

        async def follow(*, task_status: anyio.abc.TaskStatus[None]) -> None:
            try:
                await self._display.follow(agent, task_status=task_status)
            finally:
                followed.set()

        features, questions = request.adapter.features, None
        standing: mk.ApprovalPolicy = "allow" if self._approve == "all" else "deny"
        if keyboard is not None and "questions" in features:
            questions = functools.partial(self._answer, keyboard)
        async with mk.connect(
            request.adapter,
            approvals=self._decide if "approvals" in features else standing,
            questions=questions,
            approval_timeout=None,
            timeout=request.timeout,
            **request.options,
        ) as agent:
            self._agent = agent
            with anyio.CancelScope(shield=True):
                await tasks.start(follow)
            try:
                if request.prompt is None:
                    await self._chat(agent)
                else:
                    await self._prompt_once(agent, request.prompt)
            finally:
                with anyio.CancelScope(shield=True), contextlib.suppress(OSError):
                    await agent.stop()
                    await followed.wait()
                    if not tasks.cancel_scope.cancel_called:
                        await self._sum_up(agent)

    async def _prompt_once(self, agent: mk.Agent, prompt: str) -> None:
        completed = await self._take_turn(agent, prompt, self._request.images)
        self._exit_code = INTERRUPTED if self._interrupted else 0 if completed else FAILED

    async def _chat(self, agent: mk.Agent) -> None:
        from meshkit_host.cli._chat import Cancelled, PromptReader

        reader, images = PromptReader(), self._request.images
        self._display.note(f"Chatting with {agent.provider}. Ctrl-C interrupts, and Ctrl-D leaves.")
        if agent.controls & {"configure", "compact"}:
            self._display.note(HELP)
        while True:
            try:
                async with self._display.paused():
                    prompt = await reader.read()
            except Cancelled:
                self._exit_code = INTERRUPTED
                return
            if prompt is None:
                return
            reply = await run_chat_command(agent, prompt, self._display.catch_up)
            if reply is not None:
                self._display.note(reply)
            elif prompt.strip():
                done = await self._take_turn(agent, prompt, images)
                self._exit_code = 0 if done or self._interrupted else FAILED
                images = ()

    async def _take_turn(self, agent: mk.Agent, prompt: str, images: Sequence[mk.Image]) -> bool:
        """Send the prompt, and return whether its work was done, with all that followed from it."""
        self._interrupted, ends = False, []
        self._interruptible = agent if "interrupt" in agent.controls else None
        turn = await agent.send(prompt, images=images)
        self._started = True
        async for operation in turn.operations():
            if isinstance(operation, mk.Upsert) and operation.event.kind == "turn-end":
                self._interruptible = None
                ends = [operation.event]
                await self._display.end_turn(operation.event)
        if not await _is_idle(agent):
            await self._wait_for_background_work(agent)
            if self._followed.is_set():
                self._display.note("error: the agent ended during its background work", style="red")
                return False
            for end in await _ends_after(agent, ends[0]) if ends else ():
                ends.append(end)
                await self._display.end_turn(end)
        return bool(ends) and all(end.reason == "completed" for end in ends)

    async def _wait_for_background_work(self, agent: mk.Agent) -> None:
        if not self._interrupted:
            async with self._display.paused():
                self._display.note("Waiting for the agent's background work. Ctrl-C stops waiting.")
            with anyio.CancelScope() as self._waiting:
                while not await _is_idle(agent):
                    await agent.wait_until_idle()
                    await anyio.sleep(_SECONDS_FOR_A_FOLLOW_UP)
            self._waiting = None
        if self._interrupted:
            fate = "goes on" if self._request.prompt is None else "was stopped before it finished"
            self._display.note(f"The agent's background work {fate}.", style="yellow")

    def _on_signal(self, number: signal.Signals, tasks: anyio.abc.TaskGroup) -> None:
        first_ctrl_c = number == signal.SIGINT and not self._interrupted
        self._interrupted = True
        if first_ctrl_c and self._waiting:
            self._waiting.cancel()
        elif first_ctrl_c and self._interruptible:
            tasks.start_soon(self._interrupt, self._interruptible)
        else:
            self._exit_code = 128 + number
            self._working.cancel()

    async def _interrupt(self, agent: mk.Agent) -> None:
        self._display.note("Interrupting. Press Ctrl-C again to stop the agent.")
        try:
            await agent.interrupt()
        except mk.NotRunning:
            pass
        except mk.MeshkitError as exc:
            self._display.note(f"error: {exc}", style="red")

    async def _decide(self, approval: mk.Approval) -> bool:
        policy, keyboard = self._approve, self._request.keyboard
        if policy == "all" or (policy in ("reads", "edits") and approval.allowed_by(policy)):
            return True
        if policy != "none" and keyboard is not None and await self._ask(keyboard, approval):
            return True
        self._denied.append(safe_line(f"{approval.tool.name}: {approval.summary[:1000]}", 160))
        return False

    async def _ask(self, keyboard: int, approval: mk.Approval) -> bool:
        async with self._display.paused(after=approval.event_id):
            if self._approve == "all":  # The answer about another call settled it meanwhile.
                return True
            choice = await ask(keyboard, approval.tool.name, approval.summary, approval.changes)
            if choice == "always":
                self._approve = "all"
        if choice != "no" and self._agent:
            # Answered so, it is a person's yes, which an edit of settings needs to stay.
            with contextlib.suppress(mk.ApprovalExpired):
                await self._agent.approve(
                    approval.id,
                    mk.Answer("allow", remember=choice == "same"),
                )
        return choice != "no"

    async def _answer(self, keyboard: int, question: mk.AgentQuestion) -> list[str] | None:
        async with self._display.paused(after=question.id):
            if self._request.form != "text":
                self._display.note(question.text, style="bold yellow")
            return await ask_question(keyboard, question)

    async def _sum_up(self, agent: mk.Agent) -> None:
        note = self._display.note
        if self._request.options.get("track_changes") and self._started:
            self._display.show_changes(await agent.changes())
        if self._denied:
            listed = self._denied[:_MOST_DENIALS_LISTED]
            listed += [f"… and {more} more"] if (more := len(self._denied) - len(listed)) else []
            note("\n  ".join(["Denied:", *listed]), style="yellow")
            if self._approve == "none" or self._request.keyboard is None:
                note("To allow tools, pass --approve all, or --approve ask on a terminal.")
        if (usage := await agent.usage()).total:
            about = "about " if usage.cost_estimated else ""
            cost = f", {about}${usage.cost_usd:.4f}" if usage.cost_usd else ""
            note(f"Tokens: {usage.input:,} in, {usage.output:,} out{cost}")
        if self._started and agent.conversation and "resume" in agent.features:
            try:
                line = resume_line(agent.provider, agent.conversation, self._request.repeated)
                note(f"To resume: {line}")
            except OSError as exc:
                note(f"warning: can't save the options in {exc.filename}: {exc.strerror}")
                note(f"To resume, run the same command with --resume {agent.conversation}")


async def _ends_after(agent: mk.Agent, first: mk.Event) -> list[mk.Event]:
    """Return the ends of the turns that the agent took by itself after this one."""
    ends = [e for e in await agent.timeline() if e.kind == "turn-end" and not e.parent_id]
    ids = [end.id for end in ends]
    return ends[ids.index(first.id) + 1 :] if first.id in ids else []


async def _is_idle(agent: mk.Agent) -> bool:
    # An idle agent returns before the first checkpoint, so the deadline can't stop it.
    with anyio.move_on_after(0):
        await agent.wait_until_idle()
        return True
    return False
