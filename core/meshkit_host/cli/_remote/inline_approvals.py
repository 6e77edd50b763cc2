"""Putting members' approvals to the person who is watching them."""

import shlex
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import anyio
import anyio.abc

import meshkit as mk
from meshkit.client import Client, Conflict
from meshkit.wire import StateSnapshot
from meshkit_host.cli._asking import ask, find_keyboard
from meshkit_host.cli._output import note
from meshkit_host.cli._remote.waiting import Waiting, print_waiting, waiting_approvals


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
            if isinstance(frame, StateSnapshot) or frame.event.type.startswith("mesh.approval_"):
                self._changed.set()

    async def _reconcile(self, tasks: anyio.abc.TaskGroup) -> None:
        while True:
            await self._changed.wait()
            self._changed = anyio.Event()
            runtimes = await self._client.runtimes.list(session=self._session)
            watched = [one for one in runtimes if {one.project_member_id, one.id} & self._members]
            found = {one.approval.id: one for one in await waiting_approvals(self._client, watched)}
            for closed in self._open.keys() - found.keys():
                self._open.pop(closed).cancel()
            for waiting in found.values():
                if waiting.approval.id not in self._open:
                    self._open[waiting.approval.id] = scope = anyio.CancelScope()
                    tasks.start_soon(self._put, waiting, scope)

    async def _put(self, waiting: Waiting, still_open: anyio.CancelScope) -> None:
        async with self.screen:
            if still_open.cancel_called:
                return
            if self._keyboard is None:
                _say_how_to_answer(waiting)
                return
            allow = automatic = self._allow_all
            if not allow:
                with still_open:
                    choice = await ask(self._keyboard, waiting.title, waiting.approval.summary)
                    allow, self._allow_all = choice != "no", choice == "always"
            answer = mk.Answer("allow" if allow else "deny", automatic=automatic)
            if still_open.cancelled_caught or not await self._answer(waiting, answer):
                note("That was answered elsewhere, or has expired.", style="dim")

    async def _answer(self, waiting: Waiting, answer: mk.Answer) -> bool:
        try:
            await self._client.runtimes.approve(waiting.runtime, waiting.approval.id, answer)  # type: ignore[arg-type]
        except (mk.ApprovalExpired, mk.NotRunning):
            return False
        except Conflict as exc:  # Another connection controls the runtime, and is asked too.
            note(f"That answer was refused: {exc}", style="yellow")
        return True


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
