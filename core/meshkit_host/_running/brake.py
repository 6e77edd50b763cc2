"""Stops a runtime's work while a budget forbids it.

A provider asks its model again as soon as a tool call has its result, or is denied. So a new call
is neither allowed nor denied: it is held, and the turn is interrupted. A call that was allowed to
change something runs to its end first, since one that is killed would be uncertain in the audit,
and would keep the member from going on. Nothing is spent meanwhile.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from meshkit import Answer, Approval, Event
from meshkit.hosting import Listener, Runtime, TurnState
from meshkit_host._base.tasks import Wakeup, start_task

_Policy = Callable[[Approval], Awaitable[Answer | Literal["ask"]]]


class Brake(Listener):
    """Holds one runtime to what the records last said of its budgets."""

    def __init__(self, runtime: Runtime, *, on_release: Callable[[], None]) -> None:
        self.reason: str | None = None
        """Why the runtime may not work, while it may not."""
        self._runtime = runtime
        self._on_release = on_release
        self._released = Wakeup()
        self._running: set[str] = set()
        self._halted: TurnState | None = None

    def set(self, reason: str | None) -> None:
        """Stop the runtime's work for this reason, or with None let it go on."""
        earlier, self.reason = self.reason, reason
        if earlier and not reason:
            self._released.notify()
            self._on_release()
        self._halt_turn()

    def holding(self, policy: _Policy) -> _Policy:
        """Return an approval policy that waits while the brake is on. A turn's end cancels it."""

        async def decide(approval: Approval) -> Answer | Literal["ask"]:
            while self.refusal(approval):
                self.halt_background_work()
                await self._released.wait()
            return await policy(approval)

        return decide

    def refusal(self, approval: Approval) -> str | None:
        """Return why a call may not run. A provider may ask twice about one that has begun."""
        return None if approval.event_id in self._running else self.reason

    def halt_background_work(self) -> None:
        """Act on a sign of work outside a turn. Only the process's end can stop that."""
        if self.reason and (process := self._runtime.process).turn is None:
            start_task(partial(process.halt, self.reason))

    def turn_started(self, turn: TurnState) -> None:
        self._halt_turn()

    def turn_ended(self, turn: TurnState) -> None:
        self._running.clear()

    def approval_closed(self, approval: Approval, answer: Answer) -> None:
        # A subagent's call lasts for as long as the calls inside it, which are held.
        if answer == "allow" and approval.writes and approval.tool.kind != "subagent":
            self._running.add(approval.event_id)

    def tool_event(self, event: Event) -> None:
        if event.kind == "tool-result" and event.tool:
            self._running.discard(str(event.tool.call_id))
            self._halt_turn()

    def _halt_turn(self) -> None:
        process = self._runtime.process
        turn, reason = process.turn, self.reason

        async def halt() -> None:
            if reason and process.turn is turn:
                await process.halt(reason)

        if reason and turn and turn is not self._halted and not self._running:
            self._halted = turn
            start_task(halt)
