"""The routes of one runtime."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from types import UnionType
from typing import Self, TypeVar

import anyio
from msgspec.structs import asdict
from pydantic import BaseModel

from meshkit import wire
from meshkit._base.errors import NotRunning
from meshkit._runner.questions import QuestionReply
from meshkit._schema.approvals import Answer, Approval
from meshkit._schema.cursor import LiveCursor
from meshkit._schema.frames import EventPage, Frame, Patch, RawFrame, Ready, Unavailable
from meshkit._schema.images import Image, load_images
from meshkit._schema.options import StrPath
from meshkit._schema.questions import AgentQuestion
from meshkit.client._http import Http, Query, build, segment
from meshkit.client._listener import IsOver, Listener
from meshkit.client._open_approvals import OpenApprovals
from meshkit.wire import CONTROL_HEADER, Input, InputReply, NewInput, Ok

T = TypeVar("T")
LONG_POLL = 20


def _ended_with_its_host(runtime: wire.MeshSession) -> bool:
    termination = runtime.lifecycle.termination
    return termination is not None and termination.with_its_host


def control_header(http: Http, runtime: str | None) -> dict[str, str]:
    token = http.control_tokens.get(runtime or "")
    return {CONTROL_HEADER: token} if token else {}


class RuntimeRoutes:
    def __init__(self, http: Http, session: str, runtime: str) -> None:
        self.http = http
        self.session = session
        self._runtime = runtime
        self._was_alive = False
        self.path = f"/mesh/sessions/{segment(runtime)}"
        self.target = {"transcriptTargetId": session}

    @classmethod
    def of(cls, http: Http, runtime: wire.MeshSession) -> Self:
        routes = cls(http, runtime.session_id, runtime.id)
        routes._was_alive = runtime.lifecycle.state != "terminal"
        return routes

    async def get(self, route: str, reply: type[T] | UnionType, **query: str | int | None) -> T:
        return await self.http.request("GET", self.path + route, reply, query=self.target | query)

    async def post(
        self,
        route: str,
        body: BaseModel | None = None,
        *,
        reply: type[T],
        keyed: bool = False,
        repeatable: bool = False,
    ) -> T:
        path, query = self.path + route, self.target
        return await self.http.request(
            "POST",
            path,
            reply,
            query=query,
            body=body,
            headers=control_header(self.http, self._runtime),
            keyed=keyed,
            repeatable=repeatable,
        )

    async def record(self) -> wire.MeshSession:
        return (await self.get("", wire.RuntimeReply)).session

    async def current_epoch(self) -> str | None:
        connection: wire.ConnectionSnapshot = await self.get("/connection", wire.ConnectionSnapshot)
        return connection.observation_epoch if isinstance(connection, wire.Connected) else None

    async def wait_until_idle(self) -> None:
        with suppress(NotRunning):
            while not (await self.get("/idle", wire.Idleness, wait=LONG_POLL)).idle:
                pass

    async def is_over(self) -> bool:
        """One that the caller knew alive, and that only ended with its host, will be resumed."""
        runtime = await self.record()
        paused = self._was_alive and _ended_with_its_host(runtime)
        return runtime.lifecycle.state == "terminal" and not paused

    async def resume(self) -> wire.MeshSession:
        runtime = (await self.post("/resume", reply=wire.RuntimeReply, repeatable=True)).session
        self._was_alive = True
        return runtime

    async def revive(self) -> None:
        """Resume it if it ended with its host. Raises if it ended for another cause."""
        runtime = await self.record()
        if _ended_with_its_host(runtime):
            await self.resume()
        elif termination := runtime.lifecycle.termination:
            cause = termination.error.message if termination.error else f"it {termination.kind}"
            raise NotRunning(f"{runtime.agent_name} is not running ({cause}); resume it to go on")

    async def stop(self) -> None:
        await self.post("/stop", reply=Ok, repeatable=True)

    async def send(self, text: str, images: Sequence[Image | StrPath]) -> Input:
        body = build(NewInput, input=text, images=[*map(asdict, load_images(images))] or None)
        return await self._queue("/input", body)

    async def prompt(self, input_id: str) -> str:
        return (await self.get(f"/inputs/{segment(input_id)}/prompt", wire.InputText)).input

    async def withdraw(self, input_id: str) -> Input:
        path = f"{self.path}/inputs/{segment(input_id)}"
        headers = control_header(self.http, self._runtime)
        reply = await self.http.request(
            "DELETE", path, InputReply, query=self.target, headers=headers, repeatable=True
        )
        return reply.input

    async def compact(self) -> Input:
        return await self._queue("/compact", None)

    async def _queue(self, route: str, body: BaseModel | None) -> Input:
        return (
            await self.reviving(lambda: self.post(route, body, reply=InputReply, keyed=True))
        ).input

    async def reviving(self, request: Callable[[], Awaitable[T]]) -> T:
        """Make a request that needs a process, resuming a runtime that ended with its host."""
        try:
            return await request()
        except NotRunning:
            await self.revive()
        return await request()

    async def input(self, name: str, wait: int = 0) -> Input:
        return (await self.get(f"/inputs/{segment(name)}", InputReply, wait=wait)).input

    async def approve(self, approval: str, answer: Answer) -> None:
        verdict = {"allow": answer == "allow", "cancel": answer == "cancel"}
        verdict |= {"automatic": True} if answer.automatic else {}
        more = {"reason": answer.reason, "scope": "session" if answer.remember else None}
        body = build(wire.ApprovalAnswer, request_id=approval, **verdict, **more)
        await self.post("/approval", body, reply=Ok)

    async def approvals(self) -> list[Approval]:
        listed = (await self.get("/approvals", wire.ApprovalList)).approvals
        return [
            Approval(
                one.request_id,
                one.event_id,
                one.text,
                one.tool,
                one.requested_at,
                writes=one.writes,
                inside_roots=one.inside_roots,
            )
            for one in listed
        ]

    async def questions(self) -> list[AgentQuestion]:
        return (await self.get("/questions", wire.QuestionList)).questions

    async def answer(self, question: str, reply: QuestionReply, reason: str | None = None) -> None:
        body = build(wire.QuestionAnswer, question_id=question, answer=reply, reason=reason)
        await self.post("/answer", body, reply=Ok)

    async def page(self, before: str | None, limit: int = 100) -> EventPage:
        return await self.get("/events/convenience", EventPage, before=before, limit=limit)

    def listen(
        self,
        after: str | None,
        *,
        append: bool = True,
        epoch: str | None = None,
        approvals: OpenApprovals | None = None,
    ) -> Listener[Frame]:
        query = {"append": append or None, "epoch": epoch}
        return _FrameListener(self, after, query, self.is_over, approvals)

    def listen_within(
        self, after: LiveCursor, approvals: OpenApprovals | None = None
    ) -> Listener[Frame]:
        """The rest of one epoch, which may be over. It may run on into the `Ready` of the next."""

        async def is_over() -> bool:
            return await self.current_epoch() != after.epoch

        query: Query = {"append": True, "epoch": after.epoch}
        return _FrameListener(self, str(after), query, is_over, approvals)

    def listen_raw(self, after: str | None) -> Listener[RawFrame]:
        path, query = f"{self.path}/stream/raw", self.target | {"epoch": "latest"}
        return Listener(self.http, path, RawFrame, query=query, after=after, is_over=self.is_over)


class _FrameListener(Listener[Frame]):
    """Gives the frames of a stream that was never cut, with `Unavailable` only at the real end."""

    def __init__(
        self,
        routes: RuntimeRoutes,
        after: str | None,
        query: Query,
        is_over: IsOver,
        approvals: OpenApprovals | None,
    ) -> None:
        path = f"{routes.path}/stream/convenience"
        query = {**routes.target, **query}
        super().__init__(routes.http, path, Frame, query=query, after=after, is_over=is_over)
        self._approvals = approvals
        self._reading = anyio.Lock(fast_acquire=True)
        self._held: list[Frame] | None = None
        self._epoch: str | None = None
        self._farewell: Unavailable | None = None

    async def read(self) -> list[Frame] | None:
        async with self._reading:
            self._held = self._held or await super().read()
            if self._approvals and self._held:
                patches = (frame for frame in self._held if isinstance(frame, Patch))
                await self._approvals.refresh(op for patch in patches for op in patch.operations)
            frames, self._held = self._held, None
        if frames is None and self._farewell:
            frames, self._farewell = [self._farewell], None
        return frames

    def _accept(self, frame: Frame) -> None:
        if isinstance(frame, Unavailable):
            self._farewell = frame
            return
        if isinstance(frame, Ready):
            if frame.observation_epoch == self._epoch and not frame.cursor_ignored:
                return
            self._epoch = frame.observation_epoch
        super()._accept(frame)
