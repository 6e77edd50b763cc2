"""`client.deliveries`: what became of a session's messages."""

from __future__ import annotations

from meshkit import wire
from meshkit._base.stream import Stream
from meshkit.client._http import Http, build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call, stream

_POLL_SECONDS = 10


class Deliveries(Subject[Mode]):
    """`client.deliveries`: how each message reaches the members that it is for."""

    @call
    async def get(self, session: str, delivery: str) -> wire.Delivery:
        """Return the delivery with this id."""
        path, query = f"/mesh/deliveries/{segment(delivery)}", {"transcriptTargetId": session}
        return (await self._http.request("GET", path, wire.DeliveryReply, query=query)).delivery

    @call
    async def list(
        self,
        session: str,
        *,
        state: wire.DeliveryState | None = None,
        before: str | None = None,
        limit: int | None = None,
    ) -> wire.DeliveryList:
        """Return a page of the session's deliveries."""
        query = {"transcriptTargetId": session, "state": state, "before": before, "limit": limit}
        return await self._http.request("GET", "/mesh/deliveries", wire.DeliveryList, query=query)

    @call
    async def resolve(
        self, session: str, delivery: str, resolution: wire.DeliveryResolution
    ) -> wire.Delivery:
        """Settle one that is uncertain or has failed: it is `done`, or `retry` or `drop` it."""
        reply = await self._http.request(
            "POST",
            f"/mesh/deliveries/{segment(delivery)}/resolve",
            wire.DeliveryReply,
            query={"transcriptTargetId": session},
            body=build(wire.ResolutionBody, resolution=resolution),
        )
        return reply.delivery

    @call
    async def fan_out(self, session: str, message: str, *, wait: bool = False) -> wire.FanOut:
        """Return all that a message has set going. With `wait`, once every such turn is over."""
        while True:
            found = await _fan_out(self._http, session, message, _POLL_SECONDS * wait)
            if found.settled or not wait:
                return found

    @call
    async def poll(
        self, session: str, message: str, *, seen: int, timeout: float = _POLL_SECONDS
    ) -> wire.FanOut:
        """Return the fan-out once it settles or has over `seen` replies, or after `timeout`."""
        return await _fan_out(self._http, session, message, timeout, seen)

    @stream
    def replies(self, session: str, message: str) -> Stream[wire.Message]:
        """Stream each reply and notice that a message leads to, until they have settled."""
        given: set[str] = set()
        settled, seen = False, 0

        async def read() -> list[wire.Message] | None:
            nonlocal settled, seen
            if settled:
                return None
            found = await _fan_out(self._http, session, message, _POLL_SECONDS, seen)
            settled, seen = found.settled, len(found.replies)
            new = [reply for reply in found.replies if reply.id not in given]
            given.update(reply.id for reply in new)
            return new

        return Stream(read)


async def _fan_out(
    http: Http, session: str, message: str, wait: float, seen: int | None = None
) -> wire.FanOut:
    path = session_path(session, f"/messages/{segment(message)}/fan-out")
    return await http.request("GET", path, wire.FanOut, query={"wait": wait, "seen": seen})
