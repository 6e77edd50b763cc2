"""The routes that show what members changed in their folders, and undo it."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Query

from meshkit.wire import NO_NUL, Diff, PathsInFolder, TurnChangesList, UndoRequest, UndoResult
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._operations.undo import undo
from meshkit_host._rules.runtimes.tracked_turns import kept_turns, read_diff

routes = router("/v1/sessions/{session_id}/diff", "diffs")
_READ = [needs(Permission.READ_DIFF)]
_Id = Annotated[str | None, Query(pattern=NO_NUL, min_length=1, max_length=200)]


@routes.get("", dependencies=_READ)
async def get_diff(
    host: ThisHost,
    session_id: str,
    member: _Id = None,
    turn: _Id = None,
    path: Annotated[PathsInFolder | None, Query()] = None,
) -> Diff:
    """What each member's turns changed in all, or what one member or one turn did."""
    return await read_diff(host.database, host.settings.home, session_id, member, turn, path)


@routes.get("/turns", dependencies=_READ)
async def list_turn_changes(
    host: ThisHost,
    session_id: str,
    member: _Id = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> TurnChangesList:
    """The latest turns that changed files, and the undos."""
    latest = (await kept_turns(host.database, host.settings.home, session_id, member))[-limit:]
    return await run_sync(lambda: TurnChangesList(turns=[one.summary() for one in latest[::-1]]))


@routes.post("/undo", dependencies=[needs(Permission.UNDO)])
async def undo_turn(host: ThisHost, session_id: str, body: UndoRequest) -> UndoResult:
    """Take back a turn's changes. If that would lose later work, nothing changes."""
    return await undo(host, session_id, body)
