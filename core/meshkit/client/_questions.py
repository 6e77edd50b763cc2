"""`client.questions`: what members have asked of people."""

from __future__ import annotations

from collections.abc import Sequence

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Questions(Subject[Mode]):
    """`client.questions`: what members have asked a person."""

    @call
    async def pending(self, session: str) -> list[wire.Clarification]:
        """Return the session's questions that wait for an answer."""
        path = session_path(session, "/clarifications")
        return (await self._http.request("GET", path, wire.ClarificationList)).clarifications

    @call
    async def answer(self, session: str, clarification: str, text: str | Sequence[str]) -> None:
        """Answer the question with this id. One that takes several labels takes a list."""
        path = session_path(session, f"/clarifications/{segment(clarification)}/answer")
        body = build(wire.AnswerBody, answer=text)
        await self._http.request("POST", path, wire.ClarificationReply, body=body)

    @call
    async def dismiss(self, session: str, clarification: str) -> None:
        """Close the question with this id, with no answer."""
        path = session_path(session, f"/clarifications/{segment(clarification)}")
        await self._http.request("DELETE", path, wire.ClarificationReply)
