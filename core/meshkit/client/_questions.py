"""`client.questions`: what members have asked of people."""

from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import _questions as wire


class Questions(Subject[Mode]):
    @call
    async def pending(self, session: str) -> list[wire.Clarification]:
        path = session_path(session, "/clarifications")
        return (await self._http.request("GET", path, wire.ClarificationList)).clarifications

    @call
    async def answer(self, session: str, clarification: str, text: str) -> None:
        path = session_path(session, f"/clarifications/{segment(clarification)}/answer")
        body = build(wire.AnswerBody, answer=text)
        await self._http.request("POST", path, wire.ClarificationReply, body=body)

    @call
    async def dismiss(self, session: str, clarification: str) -> None:
        path = session_path(session, f"/clarifications/{segment(clarification)}")
        await self._http.request("DELETE", path, wire.ClarificationReply)
