"""Running a provider inside the caller's own process."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import anyio.to_thread

from meshkit._adapting.adapter import Adapter, load_adapter
from meshkit._base.blocking import background_loop
from meshkit._base.errors import InvalidOption, JournalError, UndoRefused, Unsupported
from meshkit._base.ids import new_id
from meshkit._base.stream import Stream
from meshkit._embedding.agent import Agent
from meshkit._embedding.runtime import Runtime
from meshkit._embedding.sync import SyncAgent
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.feed import Feed
from meshkit._reading.finals import Finals
from meshkit._reading.handover import prepare_with_handover
from meshkit._reading.kept_journals import journal_for, remember
from meshkit._reading.patcher import Patcher
from meshkit._reading.subscriptions import RawSubscription
from meshkit._reading.turn import Turn, TurnReader, final_events
from meshkit._runner.approvals import APPROVAL_TIMEOUT, ApprovalPolicy
from meshkit._runner.arguments import as_path, check_settings
from meshkit._runner.calls import TurnState
from meshkit._runner.lifetime import TIMEOUT
from meshkit._runner.listener import Listener
from meshkit._runner.provider_process import ProviderProcess
from meshkit._runner.questions import QuestionPolicy, QuestionReply
from meshkit._schema.approvals import Answer, Approval, Decision
from meshkit._schema.events import Event, Usage
from meshkit._schema.frames import EventPage, Frame, Operation, RawFrame, RawPage, Ready
from meshkit._schema.images import Image, load_images
from meshkit._schema.offers import Command, ContextUse, Mode, Model
from meshkit._schema.options import Options, StrPath
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.timeline import Timeline
from meshkit._schema.tools import FileChange

if TYPE_CHECKING:
    from meshkit._runner.change_tracker import ChangeTracker
    from meshkit._schema.launch import Launch

log = logging.getLogger("meshkit")


@asynccontextmanager
async def connect(
    provider: str | Adapter,
    *,
    approvals: ApprovalPolicy = "deny",
    questions: QuestionPolicy = None,
    approval_timeout: float | None = APPROVAL_TIMEOUT,
    timeout: float = TIMEOUT,
    journal: StrPath | None = None,
    **options: Unpack[Options],
) -> AsyncIterator[Agent]:
    """Start a provider, and stop it with all that it started on leaving. On asyncio or trio.

    `approvals` is "deny", "reads", "edits", "allow", "ask" (answer with `agent.approve`), or a
    function that takes an `Approval` and returns a decision. `questions` is "ask" (answer with
    `agent.answer`), or a function that takes an `AgentQuestion` and returns the answer.
    `timeout` bounds the start and each control, never a turn.
    """
    check_settings(approvals, approval_timeout, timeout, questions)
    journal = None if journal is None else as_path("journal", journal)
    adapter = await anyio.to_thread.run_sync(load_adapter, provider)
    prepare = functools.partial(prepare_with_handover, adapter, **options)
    launch = await anyio.to_thread.run_sync(prepare)
    # The caller is at hand, and needn't wait for a turn to hear of these.
    for warning in (*launch.warnings, *_unused_policies(adapter, approvals, questions)):
        log.warning("%s", warning)
    launch = launch.model_copy(update={"warnings": ()})
    kept = None if journal or adapter._has("history") else _kept_path(launch)
    runtime = Runtime(new_id("mesh"), adapter, launch, SqliteJournal(journal or kept))
    process = runtime.next_process(
        approvals=approvals,
        questions=questions,
        approval_timeout=approval_timeout,
        timeout=timeout,
        listener=_Keeper(launch, kept) if kept else None,
    )
    try:
        await process.start()
        yield _EmbeddedAgent(process, runtime.feed, asking=approvals == "ask")
    finally:
        await process.stop()
        if kept and process.conversation is None:
            runtime.feed.journal.close()
            kept.unlink(missing_ok=True)


@contextmanager
def connect_sync(
    provider: str | Adapter,
    *,
    approvals: ApprovalPolicy = "deny",
    questions: QuestionPolicy = None,
    approval_timeout: float | None = APPROVAL_TIMEOUT,
    timeout: float = TIMEOUT,
    journal: StrPath | None = None,
    **options: Unpack[Options],
) -> Iterator[SyncAgent]:
    """The blocking form of `connect`."""
    connecting = connect(
        provider,
        approvals=approvals,
        questions=questions,
        approval_timeout=approval_timeout,
        timeout=timeout,
        journal=journal,
        **options,
    )
    with background_loop() as loop, loop.enter(connecting) as agent:
        yield SyncAgent(loop, agent)


def _unused_policies(
    adapter: Adapter, approvals: ApprovalPolicy, questions: QuestionPolicy
) -> Iterator[str]:
    """Yield a warning for each policy that the provider will never consult."""
    # "deny" is the default, and "allow" is what such a provider does anyway.
    if approvals not in ("deny", "allow") and "approvals" not in adapter.features:
        yield f"approvals has no effect: {adapter.name} never asks for approval"
    if questions and "questions" not in adapter.features:
        yield f"questions has no effect: {adapter.name} never asks a question"


class _Keeper(Listener):
    """Files a journal under its conversation, for a provider that keeps no history."""

    def __init__(self, launch: Launch, journal: Path) -> None:
        self._launch = launch
        self._journal = journal

    def conversation_opened(self, conversation: str) -> None:
        remember(self._launch, conversation, self._journal)


def _kept_path(launch: Launch) -> Path:
    try:
        return journal_for(launch)
    except OSError as exc:
        raise JournalError(
            f"can't keep this conversation in {exc.filename}: {exc.strerror}; set MONAD_HOME"
        ) from exc


class _EmbeddedAgent(Agent):
    def __init__(self, process: ProviderProcess, feed: Feed, *, asking: bool) -> None:
        self.provider = process.adapter.name
        self.controls = process.controls
        self.features = process.features
        self.sandbox = "enforced" if process.launch.confined else "advisory"
        self._process = process
        self._feed = feed
        self._asking = asking

    @property
    def conversation(self) -> str | None:
        return self._process.conversation

    async def send(self, text: str, *, images: Sequence[Image | StrPath] = ()) -> Turn:
        return self._reading(await self._process.send(text, load_images(images)))

    async def compact(self) -> Turn:
        turn = await self._reading(await self._process.compact()).wait()
        turn.raise_for_outcome()
        return turn

    async def models(self) -> list[Model]:
        return await self._process.models()

    async def commands(self) -> list[Command]:
        return await self._process.commands()

    async def configure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: Mode | None = None,
    ) -> None:
        await self._process.configure(model=model, reasoning_effort=reasoning_effort, mode=mode)

    async def context(self) -> ContextUse:
        return self._process.context

    async def questions(self) -> list[AgentQuestion]:
        return self._process.questions

    async def answer(self, question: str, reply: QuestionReply) -> None:
        self._process.answer(question, reply)

    def _reading(self, turn: TurnState) -> Turn:
        return Turn(
            lambda: TurnReader(self._process.epoch, turn),
            asking=self._asking,
            open_approval=self._open_approval,
            shape=self._process._answer_shape,
            state=turn,
        )

    def _open_approval(self, call: str) -> str | None:
        return next((ask.id for ask in self._process.approvals if ask.event_id == call), None)

    async def steer(self, text: str) -> None:
        await self._process.steer(text)

    async def interrupt(self) -> None:
        await self._process.interrupt()

    async def approve(
        self,
        approval: str,
        decision: Decision | Answer | bool = "allow",
        *,
        reason: str | None = None,
    ) -> None:
        self._process.approve(approval, decision, reason)

    async def resize(self, columns: int, rows: int) -> None:
        await self._process.resize(columns, rows)

    async def press(self, keys: str) -> None:
        await self._process.press(keys)

    async def stop(self) -> None:
        await self._process.stop()

    async def wait_until_idle(self) -> None:
        await self._process.wait_until_idle()

    @property
    def _tracker(self) -> ChangeTracker:
        checks = self._process._connection.checks
        if not (checks and checks.tracker):
            raise Unsupported("no changes were tracked; connect with track_changes=True")
        return checks.tracker

    async def changes(self) -> list[FileChange]:
        return await self._tracker.changes()

    async def undo(self, turn: Turn, *, paths: Sequence[StrPath] | None = None) -> list[FileChange]:
        tracker = self._tracker
        if isinstance(paths, str | os.PathLike):
            raise InvalidOption("paths must be a list of paths")
        if self._process.turn:
            raise UndoRefused("a turn is running; wait for its end, or interrupt it")
        if not (tracked := turn._state and turn._state.tracked):
            raise UndoRefused("this turn's changes weren't tracked")
        named = None if paths is None else [os.fspath(path) for path in paths]
        return await tracker.undo(tracked, named) if tracked.edits else []

    async def approvals(self) -> list[Approval]:
        return self._process.approvals

    async def usage(self) -> Usage:
        return self._process.usage

    def events(self) -> Stream[Event]:
        epoch = self._process.epoch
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
        return self._feed.observe(after=after, append=append)

    def observe_raw(self, *, after: str | None = None) -> Stream[RawFrame]:
        return self._feed.observe_raw(after=after)

    async def page(self, *, before: str | None = None, limit: int = 20) -> EventPage:
        return await self._feed.page(before=before, limit=limit)

    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage:
        return await self._feed.raw_page(before=before, limit=limit)

    async def timeline(self) -> Timeline:
        epoch, timeline = self._process.epoch, Timeline()
        timeline.apply(Ready(epoch.id, epoch.cursor(epoch.head), epoch.cursor(epoch.head + 1)))
        await self._page_to_the_start(timeline)
        return timeline
