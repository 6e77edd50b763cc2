"""`client.diffs`: what members changed in their folders."""

from collections.abc import Sequence
from typing import Any

from meshkit.client._http import build
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import Diff, TurnChanges, TurnChangesList, UndoRequest, UndoResult


class Diffs(Subject[Mode]):
    """`client.diffs`: what each member's turns changed, and undoing it. Give members by id."""

    @call
    async def get(
        self,
        session: str,
        member: str | None = None,
        *,
        turn: str | None = None,
        paths: Sequence[str] | None = None,
    ) -> Diff:
        """Return what each member changed in all, or what one member or one turn did."""
        query: dict[str, Any] = {"member": member, "turn": turn, "path": paths}
        return await self._http.request("GET", session_path(session, "/diff"), Diff, query=query)

    @call
    async def turns(
        self, session: str, member: str | None = None, *, limit: int = 100
    ) -> list[TurnChanges]:
        """Return the turns that changed files, and the undos, newest first."""
        path, query = session_path(session, "/diff/turns"), {"member": member, "limit": limit}
        return (await self._http.request("GET", path, TurnChangesList, query=query)).turns

    @call
    async def undo(
        self,
        session: str,
        member: str,
        *,
        turn: str | None = None,
        paths: Sequence[str] | None = None,
        dry_run: bool = False,
    ) -> UndoResult:
        """Undo a turn or an undo: by default, the member's latest turn that isn't undone.

        Raises `UndoRefused`, with nothing changed, if that would lose later work.
        """
        body = build(UndoRequest, project_member_id=member, turn=turn, paths=paths, dry_run=dry_run)
        path = session_path(session, "/diff/undo")
        return await self._http.request("POST", path, UndoResult, body=body)
