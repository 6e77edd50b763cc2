"""Hands a runtime its queued input.

The queue is the table, not the core's: a prompt goes to the process only when no turn is running,
so that whatever is still `queued` after a crash is certain to have reached no provider.
"""

from collections.abc import Callable

from meshkit import Image, JournalError, MeshkitError
from meshkit._base.tasks import detach
from meshkit._journal.epoch import Signal
from meshkit._runner.runtime import Runtime
from meshkit_host._base.errors import StoreError, as_failure
from meshkit_host._rules.runtimes import inputs, member_turns
from meshkit_host._rules.runtimes.launch_records import takes_turns, with_opening
from meshkit_host._rules.runtimes.lifecycle import mark_prompted
from meshkit_host._store.database import Database, Transaction


class Sender:
    def __init__(
        self, runtime_id: str, database: Database, *, on_failure: Callable[[MeshkitError], None]
    ) -> None:
        self._runtime_id = runtime_id
        self._database = database
        self._on_failure = on_failure
        self._process: Runtime | None = None
        self._halted = self._sending = False
        self._rested = Signal()

    def attach(self, process: Runtime) -> None:
        """Send to this process, which is ready."""
        self._process = process
        self.wake()

    def halt(self) -> None:
        """Send nothing more, for good."""
        self._halted = True

    def close(self) -> None:
        """The runtime has ended, and its records may already be another host's to write."""
        self._halted, self._process = True, None

    def wake(self) -> None:
        """There may be input now, or room for it."""
        if not self._sending:
            self._sending = True
            detach(self._send_all)

    async def wait_until_idle(self) -> None:
        """Returns when the process has nothing to do, and there is nothing to send it."""
        while process := self._process:
            await self.rest()
            await process.wait_until_idle()
            if not self._sending:
                return

    async def rest(self) -> None:
        """Returns when all that can be sent for now has been taken or refused."""
        while self._sending:
            await self._rested.wait()

    def _idle_process(self) -> Runtime | None:
        process = self._process
        if process is None or self._halted or process.stopping or process.ended or process.turn:
            return None
        return None if process.epoch.failure else process

    async def _send_all(self) -> None:
        try:
            while (process := self._idle_process()) and await self._send_next(process):
                pass
        except (StoreError, JournalError) as exc:
            self._on_failure(exc)
        finally:
            self._sending = False
            self._rested.notify()

    async def _send_next(self, process: Runtime) -> bool:
        if (taken := self._database.persist(self._take)) is None:
            return False
        try:
            await process.send(*taken)
        except JournalError:
            raise  # That is no refusal: the provider may have it, so it ends as uncertain.
        except MeshkitError as exc:
            if self._process is None:
                return False
            with self._database.write() as tx:
                member_turns.failed(tx, self._runtime_id, as_failure(exc).message)
                inputs.mark_failed(tx, self._runtime_id, as_failure(exc))
        return True

    def _take(self, tx: Transaction) -> tuple[str, list[Image]] | None:
        if not takes_turns(tx, self._runtime_id):
            return None
        member_turns.claim(tx, self._runtime_id)
        if (prompt := inputs.take_next(tx, self._runtime_id)) is None:
            return None
        mark_prompted(tx, self._runtime_id)
        images = [Image(image.media_type, image.data) for image in prompt.images or ()]
        return with_opening(tx, self._runtime_id, prompt.input), images
