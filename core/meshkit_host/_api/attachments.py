"""The routes of a session's attachments."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Query
from fastapi.responses import FileResponse

from meshkit.wire import NO_NUL, AttachmentList
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.messages import attachments

routes = router("/v1/sessions/{session_id}/attachments", "attachments")
_READ = [needs(Permission.READ_SESSION)]
_Text = Annotated[str | None, Query(pattern=NO_NUL, max_length=512)]


class _Download(FileResponse):
    """Whatever its name and type claim, a browser saves it and never runs it."""

    media_type = "application/octet-stream"
    chunk_size = 256 * 1024


@routes.get("", dependencies=_READ)
async def list_attachments(
    host: ThisHost,
    session_id: str,
    name: _Text = None,
    member: _Text = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> AttachmentList:
    with host.database.read() as tx:
        found = attachments.list_attachments(
            tx, session_id, name=name, publisher=member, limit=limit
        )
    return AttachmentList(attachments=found)


@routes.get("/{attachment_id}", dependencies=_READ, response_class=_Download)
async def download_attachment(host: ThisHost, session_id: str, attachment_id: str) -> _Download:
    with host.database.read() as tx:
        file = attachments.get_attachment(tx, session_id, attachment_id)
    headers = {
        "cache-control": "no-store",
        "content-disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
        "content-security-policy": "sandbox; default-src 'none'",
        "cross-origin-resource-policy": "same-origin",
    }
    path = await attachments.content_file(host.settings.home, file)
    return _Download(path, headers=headers, media_type=_Download.media_type)
