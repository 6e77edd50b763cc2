"""Removing what has been deleted for good, a little at a time.

A session's own row goes last, since only that names the rest. So a removal that is cut off is
taken up again, by whichever host leads.
"""

from dataclasses import dataclass

import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit.hosting import Journal, forget_group
from meshkit_host._base.reserve import TO_REMOVE, make_room
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import give_way
from meshkit_host._rules.messages.attachments import contents_in_use, contents_of
from meshkit_host._rules.runtimes.launch_material import launches_folder
from meshkit_host._rules.runtimes.lifecycle import epochs_in_session
from meshkit_host._rules.teams.folders import (
    remove_folder,
    remove_project_folders,
    remove_session_folders,
)
from meshkit_host._rules.teams.projects import purge_project, ready_to_purge
from meshkit_host._rules.teams.sessions import deleted_for_good, purge_session
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store import contents
from meshkit_host._store.database import Database
from meshkit_host._store.shrinking import delete_epoch, shrink
from meshkit_host._store.tables.approvals import approvals
from meshkit_host._store.tables.attachments import attachments
from meshkit_host._store.tables.audit import audit_evidence
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.direct_messages import direct_messages
from meshkit_host._store.tables.events import session_events
from meshkit_host._store.tables.idempotency import stored_replies
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.sessions import sessions

# The tables that grow with a session's work, each before those whose rows it names.
_LONG = (
    *(deliveries, inputs, approvals, stored_replies, audit_evidence, session_events),
    *(direct_messages, messages, attachments),
)
_ROWS_AT_ONCE = 200


@dataclass(frozen=True)
class Remover:
    settings: Settings
    database: Database
    journal: Journal
    runtimes: Supervisor

    async def remove_deleted(self) -> None:
        """Remove the sessions that can't be brought back, and then the projects that are empty."""
        with self.database.read() as tx:
            due = deleted_for_good(tx)
        for session_id in due:
            await self.runtimes.stop_session(session_id)  # If the host that deleted it died first.
            if not self.runtimes.has_any_in(session_id):
                await self._remove_session(session_id)
        with self.database.read() as tx:
            emptied = ready_to_purge(tx)
        for project_id in emptied:
            await run_sync(remove_project_folders, self.settings.home, project_id)
            with self.database.write(project_id) as tx:
                purge_project(tx, project_id)
        if due:
            await shrink(self.settings)

    def collect_contents(self) -> None:
        """Remove the contents that have lost their last attachment, or never got one."""

        def in_use(digests: list[str]) -> list[str]:
            with self.database.read() as tx:
                return contents_in_use(tx, digests)

        contents.collect(self.settings.home, self.database.identity, in_use)

    async def _remove_session(self, session_id: str) -> None:
        home = self.settings.home
        await run_sync(make_room, home, TO_REMOVE)
        with self.database.read() as tx:
            owner = sa.select(sessions.c.project_id).filter_by(id=session_id)
            project_id = tx.execute(owner).scalar()
            epochs, digests = epochs_in_session(tx, session_id), contents_of(tx, session_id)
        await run_sync(remove_folder, launches_folder(home, session_id))
        if project_id:
            await run_sync(forget_group, home, session_id)
            await run_sync(remove_session_folders, home, project_id, session_id)
        for epoch in epochs:
            await delete_epoch(self.journal, epoch)
            await give_way()
        with contents.kept(home):
            await run_sync(contents.let_go, home, self.database.identity, digests)
            for table in _LONG:
                while self._remove_some(table, session_id):
                    await give_way()
        with self.database.write(session_id) as tx:
            purge_session(tx, session_id)

    def _remove_some(self, table: sa.Table, session_id: str) -> bool:
        """Remove some of the session's rows, and return whether more may be left."""
        some = sa.select(*table.primary_key).filter_by(session_id=session_id).limit(_ROWS_AT_ONCE)
        with self.database.write(session_id) as tx:
            removed = tx.execute(table.delete().where(sa.tuple_(*table.primary_key).in_(some)))
            return removed.rowcount == _ROWS_AT_ONCE
