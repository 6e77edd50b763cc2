"""Running a provider inside the caller's own process."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import anyio.to_thread

from meshkit._adapting.adapter import Adapter, load_adapter
from meshkit._base.errors import JournalError
from meshkit._base.ids import new_id
from meshkit._base.stream import Stream
from meshkit._embedding.agent import Agent
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.feed import Feed
from meshkit._reading.finals import Finals
from meshkit._reading.kept_journals import journal_for, remember
from meshkit._reading.patcher import Patcher
from meshkit._reading.subscriptions import RawSubscription, Subscription
from meshkit._reading.turn import Turn, TurnReader, final_events
from meshkit._runner.approvals import APPROVAL_TIMEOUT, ApprovalPolicy
from meshkit._runner.arguments import as_path, check_settings
from meshkit._runner.machine import TurnClosed
from meshkit._runner.options import Options, StrPath, prepare_launch
from meshkit._runner.recorder import Approval
from meshkit._runner.runtime import TIMEOUT, Ended, Milestone, Runtime
from meshkit._schema.effects import ConversationOpened, Decision, Image, load_images
from meshkit._schema.events import Event, Usage
from meshkit._schema.frames import EventPage, Frame, Operation, RawFrame, RawPage, Ready
from meshkit._schema.timeline import Timeline

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


@asynccontextmanager
async def connect(
    provider: str | Adapter,
    *,
    approvals: ApprovalPolicy = "deny",
    approval_timeout: float | None = APPROVAL_TIMEOUT,
    timeout: float = TIMEOUT,
    journal: StrPath | None = None,
    **options: Unpack[Options],
) -> AsyncIterator[Agent]:
    """Start a provider, and stop it with all that it started on leaving. On asyncio or trio.

    `approvals` is "deny", "allow", "ask" (answer with `agent.approve`), or a function that takes an
    `Approval` and returns a decision. `timeout` bounds the start and each control, never a turn.
    """
    check_settings(approvals, approval_timeout, timeout)
    journal = None if journal is None else as_path("journal", journal)
    adapter = await anyio.to_thread.run_sync(load_adapter, provider)
    launch = await anyio.to_thread.run_sync(functools.partial(prepare_launch, adapter, **options))
    kept = None if journal or adapter._has("history") else _kept_path(launch)
    feed = Feed(new_id("mesh"), adapter, launch, SqliteJournal(journal or kept))

    def listen(milestone: Milestone) -> None:
        match milestone:
            case ConversationOpened(ref):
                feed.conversation = ref
                if kept:
                    remember(launch, ref, kept)
            case TurnClosed(turn) if turn.end and turn.end.outcome == "completed":
                feed.established = True
            case Ended():
                feed.close(str(runtime.failure or "runtime stopped"))

    runtime = Runtime(
        adapter,
        launch,
        feed.open_epoch(),
        approvals=approvals,
        approval_timeout=approval_timeout,
        timeout=timeout,
        listener=listen,
    )
    try:
        await runtime.start()
        feed.launch = runtime.launch
        yield _EmbeddedAgent(runtime, feed, asking=approvals == "ask")
    finally:
        await runtime.stop()
        if kept and feed.conversation is None:
            feed.journal.close()
            kept.unlink(missing_ok=True)


def _kept_path(launch: Launch) -> Path:
    try:
        return journal_for(launch)
    except OSError as exc:
        raise JournalError(
            f"can't keep this conversation in {exc.filename}: {exc.strerror}; set MONAD_HOME"
        ) from exc


class _EmbeddedAgent(Agent):
    def __init__(self, runtime: Runtime, feed: Feed, *, asking: bool) -> None:
        self.provider = runtime.adapter.name
        self.controls = runtime.controls
        self.features = runtime.features
        self.sandbox = "enforced" if runtime.launch.confined else "advisory"
        self._runtime = runtime
        self._feed = feed
        self._asking = asking

    @property
    def conversation(self) -> str | None:
        return self._runtime.conversation

    async def send(self, text: str, *, images: Sequence[Image | StrPath] = ()) -> Turn:
        turn = await self._runtime.send(text, load_images(images))
        return Turn(
            lambda: TurnReader(self._runtime.epoch, turn),
            asking=self._asking,
            open_approval=self._open_approval,
        )

    def _open_approval(self, call: str) -> str | None:
        return next((ask.id for ask in self._runtime.approvals if ask.event_id == call), None)

    async def steer(self, text: str) -> None:
        await self._runtime.steer(text)

    async def interrupt(self) -> None:
        await self._runtime.interrupt()

    async def approve(
        self, approval: str, decision: Decision | bool = "allow", *, reason: str | None = None
    ) -> None:
        self._runtime.approve(approval, decision, reason)

    async def resize(self, columns: int, rows: int) -> None:
        await self._runtime.resize(columns, rows)

    async def stop(self) -> None:
        await self._runtime.stop()

    async def wait_until_idle(self) -> None:
        await self._runtime.wait_until_idle()

    async def approvals(self) -> list[Approval]:
        return self._runtime.approvals

    async def usage(self) -> Usage:
        return self._runtime.usage

    def events(self) -> Stream[Event]:
        epoch = self._runtime.epoch
        patcher = Patcher(epoch, append=True)
        batches = RawSubscription(self._feed)

        async def read() -> list[Operation] | None:
            if found := await batches.read():
                return patcher.fold(found[1])
            if epoch.failure:
                raise epoch.failure
            return None

        return final_events(read, Finals(asking=self._asking, open_approval=self._open_approval))

    def observe(self, *, after: str | None = None, append: bool = False) -> Stream[Frame]:
        subscription = Subscription(self._feed, after=after, append=append)

        async def read() -> list[Frame] | None:
            frame = await subscription.read()
            return None if frame is None else [frame]

        return Stream(read)

    def observe_raw(self, *, after: str | None = None) -> Stream[RawFrame]:
        subscription = RawSubscription(self._feed, after=after)

        async def read() -> list[RawFrame] | None:
            if (found := await subscription.read()) is None:
                return None
            epoch, batches = found
            return [frame for batch in batches for frame in self._feed.raw_frames(epoch, batch)]

        return Stream(read)

    async def page(self, *, before: str | None = None, limit: int = 20) -> EventPage:
        return await self._feed.page(before=before, limit=limit)

    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage:
        return await self._feed.raw_page(before=before, limit=limit)

    async def timeline(self) -> Timeline:
        epoch, timeline = self._runtime.epoch, Timeline()
        timeline.apply(Ready(epoch.id, epoch.cursor(epoch.head), epoch.cursor(epoch.head + 1)))
        await self._page_to_the_start(timeline)
        return timeline
