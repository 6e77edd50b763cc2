"""Hands a runtime its queued input.

The queue is the table, not the core's: a prompt goes to the process only when no turn is running,
so that whatever is still `queued` after a crash is certain to have reached no provider.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from meshkit import Image, JournalError, MeshkitError
from meshkit.hosting import ProviderProcess
from meshkit_host._base.fibers import join_lane
from meshkit_host._base.tasks import Wakeup, start_task
from meshkit_host._checkouts.marks import wait_until_unmarked
from meshkit_host._rules.runtimes.inputs import Taken
from meshkit_host._rules.runtimes.turns import Turns
from meshkit_host._store.database import Database, Transaction

StillHolds = Callable[[Transaction], bool]
"""Whether what was looked at before a prompt is still so, as the prompt is taken."""


class Sender:
    """Sends one runtime's prompts, one at a time. Any error of its own goes to `on_failure`."""

    def __init__(
        self,
        turns: Turns,
        database: Database,
        home: Path,
        *,
        may_work: Callable[[Transaction], bool],
        on_failure: Callable[[MeshkitError], None],
    ) -> None:
        self.before_prompt: Callable[[ProviderProcess], Awaitable[StillHolds]] | None = None
        """Awaited before each look at the queue. It may replace the process."""
        self._turns = turns
        self._database = database
        self._home = home
        self._may_work = may_work
        self._on_failure = on_failure
        self._process: ProviderProcess | None = None
        self._halted = self._sending = self._woken = False
        self._rested = Wakeup()

    @property
    def sending(self) -> bool:
        """Whether a prompt may be on its way, though no turn has begun."""
        return self._sending

    def attach(self, process: ProviderProcess) -> None:
        """Send to this process, which is ready."""
        self._process = process
        self.wake()

    def halt(self) -> None:
        """Send nothing more, for good."""
        self._halted = True

    def close(self) -> None:
        """Write nothing more either: the runtime has ended, and may be another host's by now."""
        self._halted, self._process = True, None

    def wake(self) -> None:
        """Send whatever can be sent now. Safe from any lane."""
        self._woken = True
        if not self._sending:
            self._sending = True
            start_task(self._send_all, on_failure=self._on_failure)

    async def wait_until_idle(self) -> None:
        """Wait until the process has nothing to do, and there is nothing to send it."""
        while process := self._process:
            await self.rest()
            await process.wait_until_idle()
            if not self._sending:
                return

    async def rest(self) -> None:
        """Wait until all that can be sent for now has been taken or refused."""
        while self._sending:
            await self._rested.wait()

    def _idle_process(self) -> ProviderProcess | None:
        process = self._process
        if process is None or self._halted or process.stopping or process.ended or process.turn:
            return None
        return None if process.epoch.failure else process

    async def _send_all(self) -> None:
        join_lane(self._turns.row.id)
        try:
            # Input may commit just after a look that finds none, and before this task goes on.
            while self._woken and (process := self._idle_process()):
                self._woken = False
                if await self._send_next(process):
                    self._woken = True
        finally:
            self._sending = False
            self._rested.notify()

    async def _send_next(self, process: ProviderProcess) -> bool:
        folder = Path(process.launch.cwd)
        await wait_until_unmarked(self._home, folder)  # The prompt stays queued meanwhile.
        still_holds = None
        if self.before_prompt and process is self._idle_process():
            still_holds = await self.before_prompt(process)
        if process is not self._idle_process():
            return True
        scope = self._turns.row.session_id

        def take(tx: Transaction) -> Taken | None:
            if still_holds and not still_holds(tx):
                self._woken = True
                return None
            # A terminal reports no usage, and what is typed into it may be what stops its work.
            allowed = process.on_terminal or self._may_work(tx)
            return self._turns.take_prompt(tx, process) if allowed else None

        if (taken := self._database.persist(take, scope)) is None:
            return False
        await wait_until_unmarked(self._home, folder)  # For a merge that began just now.
        prompt, control = taken
        images = [Image(image.media_type, image.data) for image in prompt.images or ()]
        try:
            await (process.compact() if control else process.send(prompt.input, images))
        except JournalError:
            raise  # That is no refusal: the provider may have it, so it ends as uncertain.
        except MeshkitError as exc:
            if self._process is None:
                return False
            self._database.persist(partial(self._turns.prompt_refused, refusal=exc), scope)
        return True
