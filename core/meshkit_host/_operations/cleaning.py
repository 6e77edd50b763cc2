"""Retention clean-up. It runs only when asked, and no audit record is ever removed."""

from pathlib import Path

import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit import AdapterError
from meshkit.wire import Cleaned, CleanedItem, CleanUp, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import Invalid
from meshkit_host._base.tasks import give_way
from meshkit_host._host import Host
from meshkit_host._operations.checkouts import unmerged_warnings
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._rules.audit.log import HOST_SCOPE, record
from meshkit_host._rules.runtimes.launch_material import launches_folder
from meshkit_host._rules.runtimes.lifecycle import ALIVE
from meshkit_host._rules.teams.folders import remove_folder
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import PRESENT, mark_deleted
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import Query, Row, typed
from meshkit_host._store.shrinking import delete_epoch, shrink
from meshkit_host._store.tables.audit import open_actions
from meshkit_host._store.tables.launches import launches
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import runtime_epochs, runtimes
from meshkit_host._store.tables.sessions import SessionRow, sessions

_DAY = 24 * 60 * 60
_UNSETTLED = sa.exists().where(open_actions.c.session_id == sessions.c.id).label("unsettled")
_NEEDED_AS_EVIDENCE = "the session has an action whose effect is unknown"
_NEEDED_AS_HISTORY = "it may be the conversation's only history"
_OWN_RUNTIME = runtimes.c.session_id == sessions.c.id
_RAN_AT = sa.select(sa.func.max(runtimes.c.updated_at)).where(_OWN_RUNTIME).scalar_subquery()


class _OldSession(SessionRow):
    unsettled: bool
    ran_at: str | None


class _OldRuntime(Row):
    id: str
    session_id: str
    provider: str
    updated_at: str
    title: str
    unsettled: bool


_SESSIONS = typed(_OldSession, sa.select(sessions, _UNSETTLED, _RAN_AT.label("ran_at")))
_RUNTIMES = typed(
    _OldRuntime,
    sa.select(*runtimes.c["id", "session_id", "provider", "updated_at"])
    .add_columns(sessions.c.title, _UNSETTLED)
    .join_from(runtimes, sessions),
)


async def clean_up(host: Host, request: CleanUp) -> Cleaned:
    if request.archived_days is None and request.output_days is None:
        raise Invalid("give archivedDays, outputDays or both")
    old_sessions, old_output = _old_sessions(request), _old_output(request)
    with host.database.read() as tx:
        if request.project_id is not None:
            get_project(tx, request.project_id)
        found = [_session_item(row) for row in tx.rows(old_sessions)]
        ended = tx.rows(old_output)
    found = [await _keeping_unmerged_work(host, item) for item in found]
    going = {item.id for item in found if not item.kept_because}
    storing = await run_sync(_with_own_history, host.providers, {row.provider for row in ended})
    found += [_output_item(row, storing) for row in ended if row.session_id not in going]
    kept = [item for item in found if item.kept_because]
    due = [item for item in found if not item.kept_because]
    if request.dry_run:
        return Cleaned(dry_run=True, removed=due, kept=kept)
    await host.make_room()
    with host.database.write() as tx:
        asked = request.model_dump(exclude={"dry_run"})
        record(tx, HOST_SCOPE, "host.clean-up", details=asked | {"due": len(due)})
    removed = []
    for item in due:
        # Each is looked at again, since it may have been reopened or resumed meanwhile.
        if item.kind == "session":
            with host.database.write() as tx:
                gone = _delete_session(tx, old_sessions, item.id)
        else:
            gone = await _drop_output(host, old_output, item)
        removed += [item] * gone
        await give_way()
    await shrink(host.settings)
    return Cleaned(dry_run=False, removed=removed, kept=kept)


async def _keeping_unmerged_work(host: Host, item: CleanedItem) -> CleanedItem:
    warnings = await unmerged_warnings(host, bindings.c.session_id == item.id)
    return item.model_copy(update={"kept_because": warnings[0]}) if warnings else item


def _old_sessions(request: CleanUp) -> Query[_OldSession]:
    times = (sessions.c.updated_at, sessions.c.activity_at, _RAN_AT)
    return (
        _SESSIONS.where(
            _within(request), sessions.c.archived, ~sa.exists().where(_OWN_RUNTIME, ALIVE)
        )
        .where(*(_older(time, request.archived_days) for time in times))
        .order_by(sessions.c.updated_at, sessions.c.id)
    )


def _old_output(request: CleanUp) -> Query[_OldRuntime]:
    has_output = sa.exists().where(runtime_epochs.c.runtime_id == runtimes.c.id)
    return (
        _RUNTIMES.where(_within(request), ~ALIVE, has_output)
        .where(_older(runtimes.c.updated_at, request.output_days))
        .order_by(runtimes.c.updated_at, runtimes.c.id)
    )


def _within(request: CleanUp) -> sa.ColumnElement[bool]:
    if request.project_id is None:
        return PRESENT
    return PRESENT & (sessions.c.project_id == request.project_id)


def _older(time: sa.ColumnElement[str], days: float | None) -> sa.ColumnElement[bool]:
    if days is None:
        return sa.false()
    return sa.func.coalesce(time, "") <= shifted(now(), -days * _DAY)


def _session_item(row: _OldSession) -> CleanedItem:
    return CleanedItem(
        kind="session",
        id=row.id,
        session_id=row.id,
        title=row.title,
        idle_since=max(filter(None, (row.updated_at, row.activity_at, row.ran_at))),
        kept_because=_NEEDED_AS_EVIDENCE if row.unsettled else None,
    )


def _output_item(row: _OldRuntime, storing: set[str]) -> CleanedItem:
    need = None if row.provider in storing else _NEEDED_AS_HISTORY
    return CleanedItem(
        kind="output",
        id=row.id,
        session_id=row.session_id,
        title=row.title,
        idle_since=row.updated_at,
        kept_because=_NEEDED_AS_EVIDENCE if row.unsettled else need,
    )


def _with_own_history(providers: Providers, names: set[str]) -> set[str]:
    def has_history(name: str) -> bool:
        try:
            return providers.adapter(name)._has("history")
        except AdapterError:
            return False

    return set(filter(has_history, names))


def _delete_session(tx: Transaction, old: Query[_OldSession], session_id: str) -> bool:
    row = tx.find(old.where(sessions.c.id == session_id))
    if row is None or row.unsettled:
        return False
    mark_deleted(tx, session_id)
    record(tx, HOST_SCOPE, "clean-up.session", session_id)
    return True


async def _drop_output(host: Host, old: Query[_OldRuntime], item: CleanedItem) -> bool:
    with host.database.write() as tx:
        row = tx.find(old.where(runtimes.c.id == item.id))
        if row is None or row.unsettled:
            return False
        listed = sa.select(runtime_epochs.c.id).filter_by(runtime_id=item.id)
        epochs = tx.values(listed)
        copied = launches.c.epoch.in_(epochs) & launches.c.folder.is_not(None)
        copies = [Path(one).name for one in tx.values(sa.select(launches.c.folder).where(copied))]
        record(tx, HOST_SCOPE, "clean-up.output", item.id, details={"sessionId": item.session_id})
    # The journal before its rows: the records are all that knows these epochs.
    for epoch in epochs:
        await delete_epoch(host.journal, epoch)
    for name in copies:  # By name, since a restored record may give a path in another home.
        await run_sync(remove_folder, launches_folder(host.settings.home, item.session_id) / name)
    with host.database.write() as tx:
        tx.execute(launches.update().where(copied).values(folder=None))
        tx.execute(runtime_epochs.delete().where(runtime_epochs.c.id.in_(epochs)))
    return True
