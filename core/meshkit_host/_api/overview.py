"""The routes that look across sessions."""

from anyio.to_thread import run_sync

from meshkit import sandbox_status
from meshkit.wire import Inbox, Sandbox, SessionStatus
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._operations.inbox import inbox
from meshkit_host._operations.status import session_status

routes = router("/v1", "overview")


@routes.get("/sessions/{session_id}/status", dependencies=[needs(Permission.READ_SESSION)])
async def get_session_status(host: ThisHost, session_id: str) -> SessionStatus:
    with host.database.read() as tx:
        return session_status(tx, host.runtimes.views, host.settings.home, session_id)


@routes.get("/inbox", dependencies=[needs(Permission.OBSERVE)])
async def get_inbox(host: ThisHost) -> Inbox:
    """List what waits for a person in any session. Each is answered on its subject's route."""
    with host.database.read() as tx:
        return inbox(tx)


@routes.get("/sandbox", dependencies=[needs(Permission.READ_HOST)])
async def get_sandbox() -> Sandbox:
    return Sandbox.model_validate(await run_sync(sandbox_status), from_attributes=True)
