"""A runtime: one conversation's processes, one after another, behind one feed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import ControlError, NotRunning
from meshkit._base.ids import new_id
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Journal
from meshkit._reading.feed import Feed
from meshkit._runner.approvals import APPROVAL_TIMEOUT, ApprovalPolicy, BeforeAllow
from meshkit._runner.lifetime import TIMEOUT
from meshkit._runner.listener import Listener
from meshkit._runner.provider_process import ProviderProcess
from meshkit._runner.questions import QuestionPolicy
from meshkit._schema.carryover import Carryover
from meshkit._schema.events import NO_USAGE, Usage
from meshkit._system.process import Deadline

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


class Runtime:
    """Runs one conversation in a series of processes, each of which writes an epoch.

    Its `feed` follows them all, and closes when a process ends that wasn't retired. `launch` comes
    from `Program.prepare`, and `spent` and `carried` are its `usage` and its `carryover` as an
    earlier host last had them.
    """

    def __init__(
        self,
        runtime_id: str,
        adapter: Adapter,
        launch: Launch,
        journal: Journal,
        *,
        spent: Usage = NO_USAGE,
        carried: Carryover | None = None,
    ) -> None:
        self.feed = Feed(runtime_id, adapter, launch, journal)
        self._launch = launch
        self._spent = spent
        self._carried = carried or Carryover()
        self._process: ProviderProcess | None = None
        self._retired = False

    @property
    def process(self) -> ProviderProcess:
        """Its latest process, which may have ended."""
        if self._process is None:
            raise NotRunning("this runtime has no process yet; call next_process")
        return self._process

    @property
    def usage(self) -> Usage:
        """What it has spent over all its epochs."""
        return self._spent + self._process.usage if self._process else self._spent

    @property
    def carryover(self) -> Carryover:
        """Its changed settings, its remembered approvals, and what it has used of its budget."""
        return self._process._carryover if self._process else self._carried

    def next_process(
        self,
        launch: Launch | None = None,
        *,
        epoch_id: str | None = None,
        listener: Listener | None = None,
        approvals: ApprovalPolicy = "deny",
        questions: QuestionPolicy = None,
        before_allow: BeforeAllow | None = None,
        approval_timeout: float | None = APPROVAL_TIMEOUT,
        timeout: float = TIMEOUT,
        deadline: Deadline | None = None,
    ) -> ProviderProcess:
        """Make its first process, or the successor of one that was retired. It is yet to start.

        Record the epoch's id before you start it, to find its open turn after a crash. With no
        `launch`, a successor resumes the conversation. `ProviderProcess` explains the rest.
        """
        feed, last = self.feed, self._process
        if feed.closed or (last and not last.ended):
            raise ControlError("only a runtime whose process was retired can have another")
        if launch is None and last and last.established:
            launch = self._launch.model_copy(update={"resume": last.conversation, "fork": False})
        self._launch = launch or self._launch
        process = ProviderProcess(
            feed.adapter,
            self._launch,
            Epoch(feed.journal, epoch_id or new_id("oep"), feed.changed),
            listener=listener,
            approvals=approvals,
            questions=questions,
            before_allow=before_allow,
            approval_timeout=approval_timeout,
            timeout=timeout,
            deadline=deadline,
            _after_end=self._close_unless_retired,
        )
        process._take_over(self.carryover, self.usage)
        self._spent, self._process, self._retired = self.usage, process, False
        feed.follow(process)
        return process

    async def retire_process(self) -> None:
        """Stop its process, and keep the feed's streams open for the next one."""
        self._retired = True
        await self.process.stop()

    async def stop(self) -> None:
        """Stop its process, if it has one, and end the feed's streams."""
        if self._process:
            await self._process.stop()
        self._close()

    def _close_unless_retired(self) -> None:
        if not self._retired:
            self._close()

    def _close(self) -> None:
        self.feed.close(str((self._process and self._process.failure) or "runtime stopped"))
