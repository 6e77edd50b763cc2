"""Runtimes as clients see them, from their records."""

import re
from collections.abc import Mapping

import msgspec
import sqlalchemy as sa

from meshkit import Diagnostic
from meshkit.wire import (
    Activity,
    Capabilities,
    Configuration,
    Lifecycle,
    LifecycleState,
    Link,
    MeshSession,
    RuntimeList,
    Termination,
)
from meshkit_host._base.errors import Invalid
from meshkit_host._base.permissions import Place
from meshkit_host._rules.agents.options import approval_mode, settings_of
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.runtimes.lifecycle import ALIVE, VISIBLE
from meshkit_host._rules.runtimes.progress import progress_of
from meshkit_host._rules.teams.sessions import get_session, within
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import typed
from meshkit_host._store.tables.approvals import approvals
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions


def _count(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    own = sa.select(sa.func.count()).where(table.c.runtime_id == runtimes.c.id, *conditions)
    return own.scalar_subquery()


def _cursor(column: sa.Column[int]) -> sa.Label[int]:
    own = sa.select(column).where(bindings.c.runtime_id == runtimes.c.id)
    return sa.func.coalesce(own.scalar_subquery(), 0).label(column.name)


class _WithCounts(RuntimeRow):
    pending_approvals: int
    queued_inputs: int
    last_delivered_seq: int
    last_visible_seq: int


_WITH_COUNTS = typed(
    _WithCounts,
    sa.select(
        runtimes,
        _count(approvals).label("pending_approvals"),
        _count(inputs, inputs.c.state == "queued").label("queued_inputs"),
        _cursor(bindings.c.last_delivered_seq),
        _cursor(bindings.c.last_visible_seq),
    ),
).where(VISIBLE)


class Views:
    """Describes runtimes. `unrecorded` has the endings that a full disk kept out of the records."""

    def __init__(self, host_id: str, unrecorded: Mapping[str, Termination]) -> None:
        self._host_id = host_id
        self._unrecorded = unrecorded

    def termination(self, row: RuntimeRow) -> Termination | None:
        if row.termination:
            return Termination.model_validate(row.termination)
        return self._unrecorded.get(row.id) if row.host_id == self._host_id else None

    def one(self, tx: Transaction, session_id: str, runtime_id: str) -> MeshSession:
        get_session(tx, session_id)
        return self._describe(tx.one(_WITH_COUNTS.where(runtimes.c.id == runtime_id)))

    def in_session(self, tx: Transaction, session_id: str) -> list[MeshSession]:
        """Oldest first."""
        get_session(tx, session_id)
        query = _WITH_COUNTS.where(runtimes.c.session_id == session_id).order_by(runtimes.c.seq)
        return list(map(self._describe, tx.rows(query)))

    def page(
        self, tx: Transaction, limit: int, before: str | None, *, place: Place | None, alive: bool
    ) -> RuntimeList:
        """Return a page of the runtimes of all sessions in the place, newest first."""
        order = runtimes.c["seq", "id"]
        query = _WITH_COUNTS.order_by(*map(sa.desc, order)).limit(limit + 1)
        if place:
            reached = sa.select(sessions.c.id).where(within(place))
            query = query.where(runtimes.c.session_id.in_(reached))
        if alive:
            query = query.where(ALIVE, runtimes.c.id.not_in(self._unrecorded))
        if before:
            if not (at := re.fullmatch(r"([0-9]{1,18})\.(\w+)", before)):
                raise Invalid("the cursor is malformed; pass one back", code="CURSOR_INVALID")
            query = query.where(sa.tuple_(*order) < (int(at[1]), at[2]))
        rows = tx.rows(query)
        last = rows[limit - 1] if len(rows) > limit else None
        return RuntimeList(
            sessions=list(map(self._describe, rows[:limit])),
            next_cursor=f"{last.seq}.{last.id}" if last else None,
        )

    def _describe(self, row: _WithCounts) -> MeshSession:
        plan, termination = plan_of(row), self.termination(row)
        state: LifecycleState = "terminal" if termination else row.state
        carried = progress_of(row).carryover
        changed = carried.settings | carried.deferred
        settings = settings_of(plan.agent).model_dump(include=_SETTINGS, by_alias=False) | changed
        resumable = "resume" in row.features
        return MeshSession(
            id=row.id,
            session_id=row.session_id,
            agent_name=row.agent_name,
            provider=row.provider,
            product_icon=plan.agent.product_icon,
            project_member_id=row.member_id,
            last_delivered_seq=row.last_delivered_seq,
            last_visible_seq=row.last_visible_seq,
            working_path=plan.working_path,
            runtime_role=row.role,
            provider_session_ref=row.conversation,
            pending_approval_count=0 if termination else row.pending_approvals,
            started_at=row.started_at,
            updated_at=row.updated_at,
            lifecycle=Lifecycle(state=state, termination=termination),
            activity=_activity(row, state),
            connection=_LINKS[state],
            capabilities=Capabilities(
                input=True,
                steer="steer" in row.controls,
                interrupt="interrupt" in row.controls,
                approval_resolution="approvals" in row.features,
                provider_session_continuation=resumable,
                runtime_restoration=resumable,
                session_reopen=resumable,
            ),
            controls=row.controls,
            features=row.features,
            sandbox="enforced" if row.confined else "advisory",
            approvals=approval_mode(plan.agent),
            questions="ask" if plan.asks_questions else None,
            settings=Configuration.model_construct(None, **settings),
            configured=Configuration.model_validate(changed) if changed else None,
            failure=msgspec.convert(row.failure, Diagnostic | None),
            pid=None if termination else row.pid,
        )


_SETTINGS = set(Configuration.model_fields)
_LINKS = {
    "starting": Link(state="connecting"),
    "active": Link(state="connected"),
    "terminal": Link(state="inactive"),
}


def _activity(row: _WithCounts, state: str) -> Activity:
    queued = row.queued_inputs
    if state == "starting":
        return Activity(state="starting", pid=None, queued_turn_count=queued)
    if state == "active" and (row.in_turn or queued):
        return Activity(state="running", pid=row.pid, queued_turn_count=queued)
    return Activity(state="idle", pid=None, queued_turn_count=0)
