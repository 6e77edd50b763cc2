"""The mesh-state stream: a session's runtimes and approvals, then what happens to them."""

from meshkit._errors import ProviderSignedOut
from meshkit._wire.runtimes import MeshSession
from meshkit._wire.state import LoginRequirement, SessionEvent, StateEvent, StateSnapshot
from meshkit_host._approvals.records import pending_in_session
from meshkit_host._events.log import follow, latest_event, resume_point
from meshkit_host._http.sse import Chunks, sse_event
from meshkit_host._runtimes.views import Views
from meshkit_host._sessions.rules import get_session
from meshkit_host._store.database import Database, Row, Transaction


def state_stream(database: Database, views: Views, session_id: str, cursor: str | None) -> Chunks:
    """A cursor that can be honoured gets the events that it missed, in place of the snapshot."""
    with database.read() as tx:
        get_session(tx, session_id)
        if resumed := resume_point(tx, session_id, cursor):
            return follow(database, resumed, _render, b": resumed\n\n")
        latest, runtimes = latest_event(tx, session_id), views.in_session(tx, session_id)
        snapshot = StateSnapshot(
            cursor=latest.id,
            sessions=runtimes,
            login_requirements=_login_requirements(runtimes),
            approvals=pending_in_session(tx, session_id),
        )
    return follow(database, latest, _render, sse_event(snapshot.kind, snapshot, latest.id))


def _render(_: Transaction, event: Row) -> bytes:
    if not event.type.startswith(("mesh.", "session.plan.")):
        return b""
    frame = StateEvent(event=SessionEvent.model_validate(event._asdict()))
    return sse_event(frame.kind, frame, event.id)


def _login_requirements(runtimes: list[MeshSession]) -> list[LoginRequirement]:
    latest = {runtime.agent_name: runtime for runtime in runtimes}
    return [
        LoginRequirement(
            mesh_session_id=runtime.id,
            agent_name=runtime.agent_name,
            provider=runtime.provider,
            reason=ending.error.message,
        )
        for runtime in latest.values()
        if (ending := runtime.lifecycle.termination)
        and ending.error
        and ending.error.type == ProviderSignedOut.__name__
    ]
