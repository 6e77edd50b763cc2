"""`client.checkouts`: members' own clones of a session's repository."""

from collections.abc import Sequence

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Checkouts(Subject[Mode]):
    """`client.checkouts`: members' own clones of a session's repository."""

    @call
    async def list(self, session: str) -> Sequence[wire.Checkout]:
        """Return each clone, with its unmerged work. Those of members who have left count too."""
        path = session_path(session, "/checkouts")
        return (await self._http.request("GET", path, wire.CheckoutList)).checkouts

    @call
    async def merge(self, session: str, member: str, *, message: str | None = None) -> wire.Merged:
        """Bring a member's work, committed or not, into the session's branch.

        A conflict changes nothing, and raises `Conflict` which names the files.
        """
        path = session_path(session, f"/members/{segment(member)}/merge")
        body = build(wire.MergeRequest, message=message)
        return await self._http.request("POST", path, wire.Merged, body=body)
