"""The routes of a session's messages."""

from typing import Annotated

from fastapi import Query

from meshkit.wire import (
    Accepted,
    MessagePage,
    NewBranch,
    NewMessage,
    SessionCreated,
    UiFrame,
    UiPage,
    id_pattern,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._http import ui_stream
from meshkit_host._http.activity_shapes import ToolCalls, UiActivity
from meshkit_host._http.cursors import ResumeCursor
from meshkit_host._http.idempotency import Once
from meshkit_host._http.openapi import StructResponse, replies_with, streams
from meshkit_host._http.sse import EventStream
from meshkit_host._operations.activity import Activity, tool_calls
from meshkit_host._rules.messages import pages, posting
from meshkit_host._rules.messages.attachments import storing
from meshkit_host._rules.messages.branching import branch
from meshkit_host._rules.messages.intake import from_uploads

routes = router("/v1/sessions/{session_id}", "messages")
channel_routes = router("/v1/channels/{session_id}", "messages")
_READ = [needs(Permission.READ_SESSION)]
_Limit = Annotated[int, Query(ge=1, le=200)]
_Cursor = Annotated[str | None, Query(pattern=id_pattern("msg"))]


@channel_routes.post("/messages", name="post_channel_message")
@routes.post("/messages")
async def post_message(
    caller: Annotated[Caller, needs(Permission.POST_MESSAGE)],
    host: ThisHost,
    once: Once,
    session_id: str,
    body: NewMessage,
) -> Accepted:
    def post() -> Accepted:
        return Accepted(message_id=posting.post(tx, session_id, body, caller, files).id)

    uploads = from_uploads(body.attachments or ())
    async with storing(host.settings.home, host.database.identity, uploads) as files:
        with host.database.write() as tx:
            return once(tx, Accepted, post)


@routes.get("/messages", dependencies=_READ)
async def list_messages(
    host: ThisHost, session_id: str, limit: _Limit = 50, before: _Cursor = None
) -> MessagePage:
    with host.database.read() as tx:
        return pages.message_page(tx, session_id, limit, before)


@routes.post("/branch", status_code=201)
async def branch_session(
    caller: Annotated[Caller, needs(Permission.CREATE_SESSION)],
    host: ThisHost,
    once: Once,
    session_id: str,
    body: NewBranch | None = None,
) -> SessionCreated:
    """Create a session with this one's messages, through `atMessageId` or to the end."""
    return await branch(host.database, session_id, body or NewBranch(), caller, once)


@routes.get("/ui-items", dependencies=_READ)
async def list_ui_items(
    host: ThisHost,
    session_id: str,
    limit: _Limit = ui_stream.SNAPSHOT_MESSAGES,
    before: _Cursor = None,
    after: _Cursor = None,
    around: _Cursor = None,
) -> UiPage:
    with host.database.read() as tx:
        found = pages.window(tx, session_id, limit, before=before, after=after, around=around)
    return ui_stream.ui_page(found)


@routes.get("/ui-stream", **streams(UiFrame, also=UiActivity))
async def stream_ui(
    caller: Annotated[Caller, needs(Permission.READ_SESSION)],
    host: ThisHost,
    session_id: str,
    cursor: ResumeCursor,
    activity: Annotated[
        bool, Query(description="Add the running turns of members whose conversation you may read.")
    ] = False,
) -> EventStream:
    stream = EventStream(
        host.subscribers, ui_stream.ui_stream(host.session_feeds, caller, session_id, cursor)
    )
    if activity:
        stream.beside = lambda write: Activity(host, caller, session_id, write).run()
    return stream


@routes.get("/messages/{message_id}/tool-calls", **replies_with(ToolCalls))
async def get_tool_calls(
    caller: Annotated[Caller, needs(Permission.READ_SESSION)],
    host: ThisHost,
    session_id: str,
    message_id: str,
) -> StructResponse:
    """Return the tool calls of the turn that a member ended with this message.

    The caller must be one who may read that member's conversation.
    """
    return StructResponse(tool_calls(host, caller, session_id, message_id))
