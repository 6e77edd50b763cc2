"""`client.attachments`: the files of a session's messages."""

import httpx

from meshkit.client._errors import HostUnreachable, describe
from meshkit.client._http import Busy, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import Attachment, AttachmentList


class Attachments(Subject[Mode]):
    """`client.attachments`: the files that were posted to a session."""

    @call
    async def list(
        self, session: str, *, name: str | None = None, member: str | None = None, limit: int = 50
    ) -> list[Attachment]:
        """Return a session's attachments, newest first. `member` is the id of their publisher."""
        path = session_path(session, "/attachments")
        query = {"name": name, "member": member, "limit": limit}
        return (await self._http.request("GET", path, AttachmentList, query=query)).attachments

    @call
    async def read(self, session: str, attachment: str) -> bytes:
        """Return an attachment's content."""
        path = session_path(session, f"/attachments/{segment(attachment)}")
        try:
            async with self._http.open("GET", path, None, {}) as response:
                return await response.aread()
        except (httpx.RequestError, Busy) as exc:
            raise HostUnreachable(f"the download failed ({describe(exc)}); try again") from exc
