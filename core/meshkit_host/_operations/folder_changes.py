"""Making a changed working folder hold for the members that it concerns.

A provider files a conversation under the folder that it began in, so a conversation can't move.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from meshkit.wire import OldFolder
from meshkit_host._host import Host
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.teams.bindings import BOUND
from meshkit_host._rules.teams.checkouts import checkout_in
from meshkit_host._rules.teams.sessions import PRESENT, get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings, members
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes


async def apply_folders(host: Host, which: sa.ColumnElement[bool]) -> list[OldFolder] | None:
    """Have these bindings' members take their new folder, and return those that need Fresh for it.

    A runtime that has had no turn is stopped, so its next launch is in the new folder.
    """
    with host.database.read() as tx:
        found = list(_elsewhere(tx, host.settings.home, which))
    await host.runtimes.end(*(runtime.id for runtime, _ in found if not _has_begun(runtime)))
    return [old for runtime, old in found if _has_begun(runtime)] or None


def needing_fresh(tx: Transaction, home: Path, session_id: str) -> list[OldFolder]:
    """Return the session's members whose conversation works in another folder than it should."""
    found = _elsewhere(tx, home, bindings.c.session_id == session_id)
    return [old for runtime, old in found if _has_begun(runtime)]


def _has_begun(runtime_row: RuntimeRow) -> bool:
    return runtime_row.prompted or runtime_row.established


def _elsewhere(
    tx: Transaction, home: Path, which: sa.ColumnElement[bool]
) -> Iterator[tuple[RuntimeRow, OldFolder]]:
    launched = BOUND.where(which, PRESENT, bindings.c.lifecycle == "active")
    found = tx.rows(launched.where(bindings.c.runtime_id.is_not(None)).order_by(members.c.seq))
    current = runtimes.select().where(runtimes.c.id.in_([bound.runtime_id for bound in found]))
    runtime_rows = {row.id: row for row in tx.rows(current)}
    places = {one: get_session(tx, one) for one in {bound.session_id for bound in found}}
    for bound in found:
        runtime_row, session = runtime_rows[bound.runtime_id or ""], places[bound.session_id]
        checkout = checkout_in(session, home, bound)
        old, new = plan_of(runtime_row).working_path, checkout.folder
        in_its_clone = checkout.own and Path(old).is_relative_to(new)
        if not in_its_clone and os.path.realpath(old) != os.path.realpath(new):
            message = (
                f"In the session {session.title!r}, {bound.display_name} still works in {old}, "
                f"where its conversation began. Launch it with Fresh to move it to {new}."
            )
            whose = {"session_id": session.id, "project_member_id": bound.id}
            yield runtime_row, OldFolder(**whose, working_path=old, message=message)
