"""A runtime on a host, behind the same interface as an embedded one."""

from collections.abc import Sequence

from meshkit._base.blocking import Loop, SyncStream
from meshkit._base.stream import Stream
from meshkit._embedding.agent import Agent
from meshkit._embedding.sync import SyncAgent
from meshkit._reading.turn import Turn
from meshkit._runner.answer_shapes import AnswerShape
from meshkit._runner.approvals import as_answer
from meshkit._runner.questions import QuestionReply
from meshkit._schema.approvals import Answer, Approval, Decision
from meshkit._schema.events import NO_USAGE, Event, Usage
from meshkit._schema.frames import EventPage, Frame, RawFrame, RawPage
from meshkit._schema.images import Image
from meshkit._schema.offers import Command, ContextUse, Mode, Model
from meshkit._schema.options import StrPath
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.timeline import Timeline
from meshkit.client._http import Http, build
from meshkit.client._joining import Follower, read_timeline
from meshkit.client._open_approvals import OpenApprovals
from meshkit.client._runtime import RuntimeRoutes
from meshkit.client._turns import TurnReader
from meshkit.wire import (
    CommandList,
    Configuration,
    Input,
    InputText,
    Keys,
    MeshSession,
    ModelList,
    Ok,
    TerminalSize,
    UsageReply,
)


class RemoteAgent(Agent):
    """An `Agent` whose provider runs on a host. Get one from `Client.connect`."""

    def __init__(
        self, http: Http, runtime: MeshSession, *, asking: bool, shape: AnswerShape | None = None
    ) -> None:
        self.runtime = runtime
        """Its record, as it was on connecting."""
        self.provider = runtime.provider
        self.controls = frozenset(runtime.controls)
        self.features = frozenset(runtime.features)
        self.sandbox = runtime.sandbox
        self._conversation = runtime.provider_session_ref
        self._routes = RuntimeRoutes.of(http, runtime)
        self._shape = shape
        self._asking = asking and runtime.approvals not in ("all", "none")

    @property
    def conversation(self) -> str | None:
        return self._conversation

    async def send(self, text: str, *, images: Sequence[Image | StrPath] = ()) -> Turn:
        return self.turn(await self._routes.send(text, images))

    def turn(self, sent: Input) -> Turn:
        """Return the turn of any of this runtime's inputs, whoever sent it."""
        approvals = OpenApprovals(self._routes.approvals) if self._asking else None
        return Turn(
            lambda: TurnReader(self._routes, sent, self._note_end, approvals),
            asking=self._asking,
            open_approval=approvals.take if approvals else None,
            shape=self._shape,
        )

    async def steer(self, text: str) -> None:
        await self._routes.post("/steer", build(InputText, input=text), reply=Ok, keyed=True)

    async def interrupt(self) -> None:
        await self._routes.post("/interrupt", reply=Ok)

    async def approve(
        self,
        approval: str,
        decision: Decision | Answer | bool = "allow",
        *,
        reason: str | None = None,
    ) -> None:
        await self._routes.approve(approval, as_answer(decision, reason))

    async def resize(self, columns: int, rows: int) -> None:
        size = build(TerminalSize, cols=columns, rows=rows)
        await self._routes.post("/resize", size, reply=Ok, repeatable=True)

    async def press(self, keys: str) -> None:
        await self._routes.post("/keys", build(Keys, keys=keys), reply=Ok)

    async def stop(self) -> None:
        await self._routes.stop()

    async def wait_until_idle(self) -> None:
        await self._routes.wait_until_idle()

    async def approvals(self) -> list[Approval]:
        return await self._routes.approvals()

    async def usage(self) -> Usage:
        return (await self._routes.get("/usage", UsageReply)).usage or NO_USAGE

    async def context(self) -> ContextUse:
        return (await self._routes.get("/usage", UsageReply)).context or ContextUse()

    async def questions(self) -> list[AgentQuestion]:
        return await self._routes.questions()

    async def answer(self, question: str, reply: QuestionReply) -> None:
        await self._routes.answer(question, reply)

    async def models(self) -> list[Model]:
        routes = self._routes
        return (await routes.reviving(lambda: routes.get("/models", ModelList))).models

    async def commands(self) -> list[Command]:
        routes = self._routes
        return (await routes.reviving(lambda: routes.get("/commands", CommandList))).commands

    async def configure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: Mode | None = None,
    ) -> None:
        routes = self._routes
        body = build(Configuration, model=model, reasoning_effort=reasoning_effort, mode=mode)
        await routes.reviving(lambda: routes.post("/configure", body, reply=Ok, repeatable=True))

    async def compact(self) -> Turn:
        turn = await self.turn(await self._routes.compact()).wait()
        turn.raise_for_outcome()
        return turn

    def events(self) -> Stream[Event]:
        return Stream(Follower(self._routes, history=False, asking=self._asking).read)

    def follow(self) -> Stream[Event]:
        """Stream each earlier event, then each new one, until the runtime ends."""
        return Stream(Follower(self._routes, history=True, asking=self._asking).read)

    def observe(self, *, after: str | None = None, append: bool = False) -> Stream[Frame]:
        return Stream(self._routes.listen(after, append=append, epoch="latest").read)

    def observe_raw(self, *, after: str | None = None) -> Stream[RawFrame]:
        return Stream(self._routes.listen_raw(after).read)

    async def page(self, *, before: str | None = None, limit: int = 20) -> EventPage:
        return await self._routes.page(before, limit)

    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage:
        return await self._routes.get("/events/raw", RawPage, before=before, limit=limit)

    async def timeline(self) -> Timeline:
        return await read_timeline(self._routes, await self._routes.current_epoch())

    def _note_end(self, end: Event) -> None:
        self._conversation = end.provider_session_ref or self._conversation


class SyncRemoteAgent(SyncAgent):
    """The blocking form of `RemoteAgent`."""

    def __init__(self, loop: Loop, agent: RemoteAgent) -> None:
        super().__init__(loop, agent)
        self.runtime: MeshSession = agent.runtime
        self._follow = agent.follow

    def follow(self) -> SyncStream[Event]:
        """Stream each earlier event, then each new one, until the runtime ends."""
        return SyncStream(self._loop, self._follow())
