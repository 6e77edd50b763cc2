"""The routes of sessions."""

from typing import Annotated

from fastapi import Header, Query, Response

from meshkit.wire import (
    NO_NUL,
    Deleted,
    NewSession,
    Session,
    SessionChange,
    SessionCreated,
    SessionList,
    SessionReply,
    SessionState,
    Undone,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._http.idempotency import Once
from meshkit_host._operations.checkouts import unmerged_warnings
from meshkit_host._operations.folder_changes import apply_folders
from meshkit_host._operations.usage import with_usage
from meshkit_host._rules.teams import sessions
from meshkit_host._rules.teams.origin import stamp
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings

routes = router("/v1/sessions", "sessions")
_DELETE = [needs(Permission.DELETE_SESSION)]


@routes.post("", status_code=201)
async def create_session(
    caller: Annotated[Caller, needs(Permission.CREATE_SESSION)],
    host: ThisHost,
    once: Once,
    body: NewSession,
) -> SessionCreated:
    origin = stamp(caller.transport, body.origin, instance_id=caller.instance_id)

    def create() -> SessionCreated:
        session_id = sessions.create_session(tx, title=body.title, cwd=body.cwd, origin=origin)
        return SessionCreated(session_id=session_id)

    with host.database.write("new sessions") as tx:  # It is in no project.
        return once(tx, SessionCreated, create)


@routes.get("")
async def list_sessions(
    caller: Annotated[Caller, needs(Permission.LIST_SESSIONS, sifts=True)],
    host: ThisHost,
    archived: bool | None = None,
    state: SessionState | None = None,
    query: Annotated[str | None, Query(pattern=NO_NUL, max_length=1000)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> SessionList:
    with host.database.read() as tx:
        page = sessions.list_sessions(
            tx,
            archived=archived,
            state=state,
            query=query,
            place=caller.place,
            limit=limit,
            offset=offset,
        )
        return page.model_copy(update={"sessions": with_usage(tx, page.sessions)})


@routes.get("/{session_id}", dependencies=[needs(Permission.READ_SESSION)])
async def get_session(host: ThisHost, session_id: str, response: Response) -> SessionReply:
    with host.database.read() as tx:
        return _reply(tx, sessions.get_session(tx, session_id), response)


@routes.patch("/{session_id}")
async def change_session(
    caller: Annotated[Caller, needs(Permission.MANAGE_SESSION)],
    host: ThisHost,
    session_id: str,
    body: SessionChange,
    response: Response,
    if_match: Annotated[str | None, Header()] = None,
) -> SessionReply:
    with host.database.write() as tx:
        session = sessions.change_session(
            tx, session_id, body, if_match=if_match, place=caller.place
        )
    if "cwd" in body.model_fields_set:
        unmoved = await apply_folders(host, bindings.c.session_id == session_id)
        session = session.model_copy(update={"needs_fresh": unmoved})
    with host.database.read() as tx:
        return _reply(tx, session, response)


@routes.delete("/{session_id}", dependencies=_DELETE)
async def delete_session(host: ThisHost, session_id: str) -> Deleted:
    """Delete a session and stop its runtimes. For 8 seconds, this can be undone.

    The reply warns of work in its members' own checkouts that isn't merged.
    """
    warnings = await unmerged_warnings(host, bindings.c.session_id == session_id)
    await host.make_room()
    with host.database.write() as tx:
        sessions.mark_deleted(tx, session_id)
    await host.runtimes.stop_session(session_id)
    return Deleted(warnings=warnings)


@routes.post("/{session_id}/undo-delete", dependencies=_DELETE)
async def undo_delete(host: ThisHost, session_id: str) -> Undone:
    with host.database.write() as tx:
        return Undone(undone=sessions.undo_delete(tx, session_id))


def _reply(tx: Transaction, session: Session, response: Response) -> SessionReply:
    response.headers["etag"] = sessions.etag(session.updated_at)
    return SessionReply(session=with_usage(tx, [session])[0])
