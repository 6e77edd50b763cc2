"""Putting members' approvals and their providers' questions to the person who is watching them."""

import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial

import anyio
import anyio.abc

import meshkit as mk
from meshkit.client import AccessDenied, Client, Conflict
from meshkit.wire import MeshSession, StateSnapshot
from meshkit_host.cli._asking import ask, ask_question, find_keyboard
from meshkit_host.cli._output import note
from meshkit_host.cli._remote.waiting import Waiting, print_waiting, waiting_approvals
from meshkit_host.cli._safety import safe_line

_NEWS = ("mesh.approval_", "mesh.question_")
_CLOSED = "That was answered elsewhere, or has expired."
_Put = Callable[[anyio.CancelScope], Awaitable[None]]


class InlineApprovals:
    """Asks on the terminal, or with none says how to answer. Hold `screen` to print meanwhile."""

    def __init__(self, client: Client, session: str) -> None:
        self.screen: AbstractAsyncContextManager[None] = anyio.Lock()
        self._client = client
        self._session = session
        self._keyboard = find_keyboard()
        self._members: set[str] = set()
        self._open: dict[str, anyio.CancelScope] = {}
        self._changed = anyio.Event()
        self._allow_all = False

    def watch(self, members: Iterable[str]) -> None:
        """Ask from now on only about the approvals of the members or runtimes with these ids."""
        if (watched := set(members)) != self._members:
            self._members = watched
            self._changed.set()

    async def _listen(self) -> None:
        async for frame in self._client.sessions.observe_state(self._session):
            if isinstance(frame, StateSnapshot) or frame.event.type.startswith(_NEWS):
                self._changed.set()

    async def _reconcile(self, tasks: anyio.abc.TaskGroup) -> None:
        while True:
            await self._changed.wait()
            self._changed = anyio.Event()
            runtimes = await self._client.runtimes.list(session=self._session)
            watched = [one for one in runtimes if {one.project_member_id, one.id} & self._members]
            found = await self._waiting_in(watched)
            for closed in self._open.keys() - found.keys():
                self._open.pop(closed).cancel()
            for name, put in found.items():
                if name not in self._open:
                    self._open[name] = scope = anyio.CancelScope()
                    tasks.start_soon(self._put, put, scope)

    async def _waiting_in(self, runtimes: Sequence[MeshSession]) -> dict[str, _Put]:
        """Return, by its id, what puts each approval and question to the person."""
        approvals = await waiting_approvals(self._client, runtimes)
        found: dict[str, _Put] = {one.approval.id: partial(self._approve, one) for one in approvals}
        if (keyboard := self._keyboard) is None:
            return found  # A question is a message too, which says how to answer it.
        for runtime in runtimes:
            with suppress(AccessDenied):
                for question in await self._client.runtimes.questions(runtime):
                    found[question.id] = partial(self._answer, keyboard, runtime, question)
        return found

    async def _put(self, put: _Put, still_open: anyio.CancelScope) -> None:
        async with self.screen:
            try:
                if not still_open.cancel_called:
                    await put(still_open)
                if still_open.cancelled_caught:
                    note(_CLOSED, style="dim")
            except (mk.ApprovalExpired, mk.QuestionExpired, mk.NotRunning):
                note(_CLOSED, style="dim")
            except Conflict as exc:  # Another connection controls the runtime, and is asked too.
                note(f"That answer was refused: {exc}", style="yellow")

    async def _approve(self, waiting: Waiting, still_open: anyio.CancelScope) -> None:
        if self._keyboard is None:
            _say_how_to_answer(waiting)
            return
        approval, choice, automatic = waiting.approval, "always", self._allow_all
        if not automatic:
            with still_open:
                choice = await ask(
                    self._keyboard, waiting.title, approval.summary, approval.changes
                )
                self._allow_all = choice == "always"
        if not still_open.cancelled_caught:
            decision: mk.Decision = "deny" if choice == "no" else "allow"
            answer = mk.Answer(decision, remember=choice == "same", automatic=automatic)
            await self._client.runtimes.approve(waiting.runtime, approval.id, answer)

    async def _answer(
        self,
        keyboard: int,
        runtime: MeshSession,
        question: mk.AgentQuestion,
        still_open: anyio.CancelScope,
    ) -> None:
        note(safe_line(question.text, 1000), style="bold yellow")
        with still_open:
            reply = await ask_question(keyboard, question)
        if not still_open.cancelled_caught:
            try:
                await self._client.runtimes.answer(runtime, question.id, reply)
            except AccessDenied as exc:
                note(f"That answer was refused: {exc}", style="yellow")


@asynccontextmanager
async def inline_approvals(
    client: Client, session: str, members: Iterable[str] = ()
) -> AsyncIterator[InlineApprovals]:
    """Put the approvals of these members of the session, while the block runs."""
    approvals = InlineApprovals(client, session)
    approvals.watch(members)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(approvals._listen)
        tasks.start_soon(approvals._reconcile, tasks)
        yield approvals
        tasks.cancel_scope.cancel()


def _say_how_to_answer(waiting: Waiting) -> None:
    print_waiting(waiting, note)
    command = shlex.join(["meshkit", "approve", waiting.approval.id])
    note(f"That waits for approval, and there is no terminal to ask on. Run: {command} [--deny]")
