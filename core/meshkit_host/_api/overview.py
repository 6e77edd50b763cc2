"""The routes that look across sessions."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Query
from pydantic import Field

from meshkit import sandbox_status
from meshkit.wire import NO_NUL, Inbox, Sandbox, SessionStatus, Titles
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._operations.checkouts import with_branches
from meshkit_host._operations.inbox import inbox
from meshkit_host._operations.status import session_status
from meshkit_host._operations.titles import titles_of

routes = router("/v1", "overview")
_Id = Annotated[str, Field(pattern=NO_NUL, max_length=200)]


@routes.get("/sessions/{session_id}/status", dependencies=[needs(Permission.READ_SESSION)])
async def get_session_status(host: ThisHost, session_id: str) -> SessionStatus:
    with host.database.read() as tx:
        status = session_status(tx, host.runtimes.views, host.settings.home, session_id)
    members = await run_sync(with_branches, status.members, host.settings.home)
    return status.model_copy(update={"members": members})


@routes.get("/inbox", dependencies=[needs(Permission.OBSERVE)])
async def get_inbox(host: ThisHost) -> Inbox:
    """List what waits for a person in any session. Each is answered on its subject's route."""
    with host.database.read() as tx:
        return inbox(tx)


@routes.get("/titles")
async def get_titles(
    caller: Annotated[Caller, needs(Permission.OBSERVE)],
    host: ThisHost,
    ids: Annotated[list[_Id], Query(alias="id", max_length=200)],
) -> Titles:
    """Return what to show a person in place of ids, such as a task's text or a member's name."""
    with host.database.read() as tx:
        return Titles(titles=titles_of(tx, caller, ids))


@routes.get("/sandbox", dependencies=[needs(Permission.READ_HOST)])
async def get_sandbox() -> Sandbox:
    return Sandbox.model_validate(await run_sync(sandbox_status), from_attributes=True)
