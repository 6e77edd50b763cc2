"""`client.attachments`: the files of a session's messages."""

import httpx

from meshkit.client._errors import HostUnreachable, describe
from meshkit.client._http import Busy, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire._attachments import Attachment, AttachmentList


class Attachments(Subject[Mode]):
    @call
    async def list(
        self, session: str, *, name: str | None = None, member: str | None = None, limit: int = 50
    ) -> list[Attachment]:
        """Newest first. `member` is the id of the one who published them."""
        path = session_path(session, "/attachments")
        query = {"name": name, "member": member, "limit": limit}
        return (await self._http.request("GET", path, AttachmentList, query=query)).attachments

    @call
    async def read(self, session: str, attachment: str) -> bytes:
        path = session_path(session, f"/attachments/{segment(attachment)}")
        try:
            async with self._http.open("GET", path, None, {}) as response:
                return await response.aread()
        except (httpx.RequestError, Busy) as exc:
            raise HostUnreachable(f"the download failed ({describe(exc)}); try again") from exc
