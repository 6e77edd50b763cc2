"""The mesh-state stream: a session's runtimes and approvals, then what happens to them."""

from meshkit import ProviderSignedOut
from meshkit.wire import (
    LoginRequirement,
    MeshSession,
    PendingApproval,
    SessionEvent,
    StateEvent,
    StateSnapshot,
)
from meshkit_host._base.permissions import Caller
from meshkit_host._base.sse_format import Chunks, sse_event
from meshkit_host._http.session_feeds import SessionFeeds
from meshkit_host._rules.audit.session_events import latest_event, resume_point
from meshkit_host._rules.runtimes.approval_visibility import pending_as_shown
from meshkit_host._rules.runtimes.views import Views
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.events import SessionEventRow


def state_stream(
    feeds: SessionFeeds, views: Views, caller: Caller, session_id: str, cursor: str | None
) -> Chunks:
    """Stream a session's state: a snapshot, and then its events.

    A cursor that can be honoured gets the events that it missed, in place of the snapshot.
    """
    with feeds.database.read() as tx:
        get_session(tx, session_id)
        if resumed := resume_point(tx, session_id, cursor):
            return feeds.follow(caller, resumed, _render, b": resumed\n\n")
        latest, runtimes = latest_event(tx, session_id), views.in_session(tx, session_id)
        snapshot = StateSnapshot(
            cursor=latest.id,
            sessions=runtimes,
            login_requirements=_login_requirements(runtimes),
            approvals=pending_as_shown(tx, caller, session_id),
        )
    return feeds.follow(caller, latest, _render, sse_event(snapshot.kind, snapshot, latest.id))


def _render(tx: Transaction, event: SessionEventRow, approval: PendingApproval | None) -> bytes:
    if not event.type.startswith(("mesh.", "session.plan.")):
        return b""
    fields = event._asdict()
    if approval:
        fields["payload"] = approval.model_dump(mode="json")
    frame = StateEvent(event=SessionEvent.model_validate(fields))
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
