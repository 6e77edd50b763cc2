"""`client.runtimes`: starting, finding and ending runtimes. `Client.connect` talks to one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Literal, Unpack

from meshkit import wire
from meshkit._base.errors import InvalidOption
from meshkit._base.stream import Stream
from meshkit._runner.approvals import as_answer
from meshkit._runner.questions import QuestionReply
from meshkit._schema.approvals import Answer, Approval, Decision
from meshkit._schema.events import Event
from meshkit._schema.images import Image
from meshkit._schema.options import ConversationOptions, StrPath
from meshkit._schema.questions import AgentQuestion
from meshkit.client._http import build
from meshkit.client._joining import Follower
from meshkit.client._runtime import RuntimeRoutes
from meshkit.client._subject import Mode, Subject, call, stream


class Runtimes(Subject[Mode]):
    """`client.runtimes`: starting, finding and ending runtimes. `connect` talks to one."""

    @call
    async def start(
        self,
        agent: str,
        *,
        session: str,
        cwd: StrPath = ".",
        questions: Literal["ask"] | None = None,
        **options: Unpack[ConversationOptions],
    ) -> wire.MeshSession:
        """Launch an agent in a session. `cwd` is a path on the host.

        With `questions="ask"` its questions wait for an answer, and otherwise they are declined.
        """
        if unknown := options.keys() - ConversationOptions.__annotations__.keys():
            raise InvalidOption(f"start has no option {min(unknown)!r}; set it on the agent")
        body = build(
            wire.NewRuntime,
            transcript_target_id=session,
            agent_name=agent,
            working_path=os.path.abspath(cwd),  # noqa: PTH100 - links are the host's to resolve
            provider_session_ref=options.pop("resume", None),
            questions=questions,
            **options,
        )
        path = "/mesh/sessions"
        reply = await self._http.request("POST", path, wire.RuntimeReply, body=body, keyed=True)
        return reply.session

    @call
    async def get(self, runtime: str, *, session: str) -> wire.MeshSession:
        """Return the record of the runtime with this id."""
        return await RuntimeRoutes(self._http, session, runtime).record()

    @call
    async def list(
        self, *, session: str | None = None, ended: bool = False
    ) -> Sequence[wire.MeshSession]:
        """Return the live runtimes of one session, or of all. With `ended`, the others too."""
        everywhere = "/mesh/session-summaries" if ended else "/mesh/runtimes"
        path = everywhere if session is None else "/mesh/sessions"
        found, query = [], {"transcriptTargetId": session}
        while True:
            page = await self._http.request("GET", path, wire.RuntimeList, query=query)
            found += [one for one in page.sessions if ended or one.lifecycle.state != "terminal"]
            if page.next_cursor is None:
                return found
            query["before"] = page.next_cursor

    @call
    async def resume(self, runtime: wire.MeshSession) -> wire.MeshSession:
        """Carry on an ended runtime's conversation, in a new process under the same id."""
        return await RuntimeRoutes.of(self._http, runtime).resume()

    @call
    async def restart(self, runtime: wire.MeshSession) -> wire.MeshSession:
        """Carry on a runtime's conversation in a new process, ending the one that runs."""
        routes = RuntimeRoutes.of(self._http, runtime)
        return (await routes.post("/restart", reply=wire.RuntimeReply)).session

    @call
    async def stop(self, runtime: wire.MeshSession) -> None:
        """End the runtime's process, and all that it started."""
        await RuntimeRoutes.of(self._http, runtime).stop()

    @call
    async def send(
        self, runtime: wire.MeshSession, text: str, *, images: Sequence[Image | StrPath] = ()
    ) -> wire.Input:
        """Hand over a prompt without reading its turn."""
        return await RuntimeRoutes.of(self._http, runtime).send(text, images)

    @call
    async def input(self, runtime: wire.MeshSession, input: str) -> wire.Input:
        """Return what became of a prompt."""
        return await RuntimeRoutes.of(self._http, runtime).input(input)

    @call
    async def inputs(
        self, runtime: wire.MeshSession, *, before: str | None = None
    ) -> wire.InputList:
        """Return a page of the prompts that the runtime was given."""
        return await RuntimeRoutes.of(self._http, runtime).get(
            "/inputs", wire.InputList, before=before
        )

    @call
    async def prompt(self, runtime: wire.MeshSession, input: str) -> str:
        """Return the whole text of a prompt that is queued, or was cancelled."""
        return await RuntimeRoutes.of(self._http, runtime).prompt(input)

    @call
    async def withdraw(self, runtime: wire.MeshSession, input: str) -> wire.Input:
        """Cancel a prompt that is still queued. One that isn't raises `Conflict`."""
        return await RuntimeRoutes.of(self._http, runtime).withdraw(input)

    @call
    async def approvals(self, runtime: wire.MeshSession) -> Sequence[Approval]:
        """Return the approvals that wait for an answer, with nothing cut."""
        return await RuntimeRoutes.of(self._http, runtime).approvals()

    @call
    async def approve(
        self,
        runtime: wire.MeshSession,
        approval: str,
        decision: Decision | Answer | bool = "allow",
        *,
        reason: str | None = None,
    ) -> None:
        """Answer the approval with this id. One that is closed raises `ApprovalExpired`."""
        await RuntimeRoutes.of(self._http, runtime).approve(approval, as_answer(decision, reason))

    @call
    async def questions(self, runtime: wire.MeshSession) -> Sequence[AgentQuestion]:
        """Return its agent's questions that wait for an answer."""
        return await RuntimeRoutes.of(self._http, runtime).questions()

    @call
    async def answer(self, runtime: wire.MeshSession, question: str, reply: QuestionReply) -> None:
        """Answer the question with this id. One that is closed raises `QuestionExpired`."""
        await RuntimeRoutes.of(self._http, runtime).answer(question, reply)

    @call
    async def usage(self) -> wire.UsageOverview:
        """Return what the host's runtimes have used."""
        return await self._http.request("GET", "/mesh/usage", wire.UsageOverview)

    @stream
    def follow(self, runtime: wire.MeshSession) -> Stream[Event]:
        """Stream each earlier event, then each new one, until the runtime ends."""
        routes = RuntimeRoutes.of(self._http, runtime)
        return Stream(Follower(routes, history=True, asking=False).read)
