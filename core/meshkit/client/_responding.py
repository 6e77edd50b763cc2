"""Answering a remote runtime's approvals and questions by the caller's policies."""

import functools
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

import anyio
import anyio.abc

from meshkit._base.errors import ApprovalExpired, MeshkitError, NotRunning, QuestionExpired
from meshkit._runner.approvals import ApprovalPolicy, decide
from meshkit._runner.questions import QuestionPolicy, reply_to
from meshkit._schema.approvals import Approval
from meshkit._schema.questions import AgentQuestion
from meshkit.client._errors import HostUnreachable
from meshkit.client._http import Backoff
from meshkit.client._runtime import RuntimeRoutes
from meshkit.client._sessions import state_listener
from meshkit.wire import StateFrame, StateSnapshot

Asked = TypeVar("Asked", Approval, AgentQuestion)
_Send = Callable[[], Awaitable[None]]
log = logging.getLogger("meshkit")


class _Responder(ABC, Generic[Asked]):
    """Asks the policy once about each thing that waits, and stops asking once that is closed."""

    _subject: str
    """As the session's events name it."""

    def __init__(self, routes: RuntimeRoutes) -> None:
        self._routes = routes
        self._deciding: dict[str, anyio.CancelScope] = {}

    @abstractmethod
    async def _waiting(self) -> Sequence[Asked]: ...

    @abstractmethod
    async def _decide(self, asked: Asked) -> _Send:
        """Ask the policy, and return what sends its answer."""

    async def run(self) -> None:
        listener, backoff = state_listener(self._routes.http, self._routes.session), Backoff()
        stale = False
        try:
            async with anyio.create_task_group() as tasks:
                while True:
                    # The caller may outwait the client's patience, and expects answers afterwards.
                    try:
                        stale = stale or any(map(self._matters, await listener.read() or ()))
                        if stale:
                            await self._reconcile(tasks)
                            stale = False
                    except HostUnreachable:
                        await backoff.pause()
        except* MeshkitError as group:
            log.warning("%ss are no longer answered: %s", self._subject, group.exceptions[0])
        finally:
            listener.close()

    def _matters(self, frame: StateFrame) -> bool:
        prefix = f"mesh.{self._subject}_"
        return isinstance(frame, StateSnapshot) or frame.event.type.startswith(prefix)

    async def _reconcile(self, tasks: anyio.abc.TaskGroup) -> None:
        waiting = {asked.id: asked for asked in await self._waiting()}
        for closed in self._deciding.keys() - waiting.keys():
            self._deciding.pop(closed).cancel()
        for asked in waiting.values():
            if asked.id not in self._deciding:
                self._deciding[asked.id] = scope = anyio.CancelScope()
                tasks.start_soon(self._answer, asked, scope)

    async def _answer(self, asked: Asked, scope: anyio.CancelScope) -> None:
        with scope:
            try:
                await _repeat_until_heard(await self._decide(asked))
            except (ApprovalExpired, QuestionExpired, NotRunning):
                pass
            except MeshkitError as exc:
                # As when a member's gate refuses a yes. Whatever asks next still needs an answer.
                log.warning("the host didn't take the answer to %s: %s", asked.id, exc)


async def _repeat_until_heard(send: _Send) -> None:
    backoff = Backoff()
    while True:
        # A repeat is harmless here: if the first one arrived, nothing waits for it.
        with suppress(HostUnreachable):
            return await send()
        await backoff.pause()


class Approver(_Responder[Approval]):
    """Answers a runtime's approvals, for as long as `run` runs."""

    _subject = "approval"

    def __init__(self, routes: RuntimeRoutes, policy: ApprovalPolicy) -> None:
        super().__init__(routes)
        self._policy = policy

    async def _waiting(self) -> Sequence[Approval]:
        return await self._routes.approvals()

    async def _decide(self, asked: Approval) -> _Send:
        answer = await decide(self._policy, asked, None)
        answer.automatic = True
        return functools.partial(self._routes.approve, asked.id, answer)


class Answerer(_Responder[AgentQuestion]):
    """Answers a runtime's questions, for as long as `run` runs."""

    _subject = "question"

    def __init__(self, routes: RuntimeRoutes, policy: QuestionPolicy) -> None:
        super().__init__(routes)
        self._policy = policy

    async def _waiting(self) -> Sequence[AgentQuestion]:
        return await self._routes.questions()

    async def _decide(self, asked: AgentQuestion) -> _Send:
        chosen, cause = await reply_to(self._policy, asked, None)
        return functools.partial(self._routes.answer, asked.id, chosen, cause)
