"""Undoing a member's turn: the audit, the files, and then the word to its session."""

import functools

from anyio.to_thread import run_sync

from meshkit import ChangesError, UndoRefused
from meshkit.hosting import TrackedTurn
from meshkit.wire import Details, UndoRequest, UndoResult, new_id, valid_text
from meshkit_host._base.errors import StateConflict
from meshkit_host._host import Host
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.log import append
from meshkit_host._rules.runtimes.diffs import details_of, tell_of_undo
from meshkit_host._rules.runtimes.tracked_turns import KeptTurn, find_turn, kept_turns
from meshkit_host._rules.teams.bindings import get_bound
from meshkit_host._rules.teams.sessions import require_open
from meshkit_host._store.database import Transaction


async def undo(host: Host, session_id: str, request: UndoRequest) -> UndoResult:
    """Undo the named turn, or else the member's latest that isn't undone."""
    home, paths = host.settings.home, request.paths
    turns = await kept_turns(host.database, home, session_id, request.project_member_id)
    kept = find_turn(turns, request.turn) if request.turn else _latest(turns)
    try:
        if request.dry_run:
            done = await run_sync(lambda: kept.folder.undo(kept.turn.id, paths, dry_run=True))
        else:
            done = await _audited_undo(host, session_id, kept, paths)
    except UndoRefused as refusal:
        details: Details = {"paths": [*refusal.paths], "turn": kept.turn.id, "type": "UndoRefused"}
        raise StateConflict(str(refusal), code="UNDO_REFUSED", details=details) from refusal
    return UndoResult(
        id=None if request.dry_run else done.id,
        undoes=kept.turn.id,
        folder=valid_text(str(kept.folder.path)),
        changes=await run_sync(kept.folder.diff, [done]),
    )


def _latest(turns: list[KeptTurn]) -> KeptTurn:
    for kept in reversed(turns):
        if not (kept.undone or kept.turn.undoes):
            return kept
    raise StateConflict("this member has no changes to undo")


async def _audited_undo(
    host: Host, session_id: str, kept: KeptTurn, paths: list[str] | None
) -> TrackedTurn:
    action = {"action_id": new_id("act"), "operation": "turn.undo", "target": kept.turn.id}
    step = functools.partial(_record, session_id, {**action, "member_id": kept.member_id})
    # No file changes unless the audit has this, so it knows even of an undo that a crash cuts off.
    with host.database.write() as tx:
        require_open(tx, session_id)
        step(tx, outcome="started")
    try:
        done = await run_sync(kept.folder.undo, kept.turn.id, paths)
    except ChangesError as exc:
        with host.database.write() as tx:
            step(
                tx, outcome="refused" if isinstance(exc, UndoRefused) else "failed", reason=str(exc)
            )
        raise
    with host.database.write() as tx:
        step(tx, outcome="completed", details=details_of(done) | {"undo": done.id})
        tell_of_undo(tx, get_bound(tx, session_id, kept.member_id), kept.turn, done)
    return done


def _record(session_id: str, action: dict[str, str], tx: Transaction, **step: object) -> None:
    append(tx, session_id, {**acting()._asdict(), **action, **step})
