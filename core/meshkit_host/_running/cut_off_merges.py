"""Finishing the merges that a host died in, so that no user's repository stays half-way."""

from pathlib import Path

from anyio.to_thread import run_sync

from meshkit import MeshkitError
from meshkit_host._base.logs import log
from meshkit_host._checkouts.advancing import Advance, finish_advance, read_note
from meshkit_host._checkouts.repository import require_repository
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.teams.folders import merge_notes
from meshkit_host._store.database import Database


async def finish_merges(database: Database, home: Path) -> None:
    for session_id, note in (await run_sync(merge_notes, home)).items():
        try:
            if step := await run_sync(_finish, note, home):
                with database.write(session_id) as tx:
                    facts = {"branch": step.branch, "commit": step.new}
                    record(tx, session_id, "checkout.merge-finish", details=facts)
        except MeshkitError as exc:
            log.warning("a merge in %s is unfinished, until the next: %s", session_id, exc)


def _finish(note: Path, home: Path) -> Advance | None:
    if (step := read_note(note)) is None:
        return None
    source = require_repository(step.top, home)
    with source.held():
        return finish_advance(source, note)
