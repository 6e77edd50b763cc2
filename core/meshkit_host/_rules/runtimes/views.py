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
from meshkit_host._rules.agents.options import approval_mode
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
        query = _WITH_COUNTS.order_by(runtimes.c.seq.desc()).limit(limit + 1)
        if place:
            reached = sa.select(sessions.c.id).where(within(place))
            query = query.where(runtimes.c.session_id.in_(reached))
        if alive:
            query = query.where(ALIVE, runtimes.c.id.not_in(self._unrecorded))
        if before:
            if not re.fullmatch("[0-9]{1,18}", before):
                raise Invalid("the cursor is malformed; pass one back", code="CURSOR_INVALID")
            query = query.where(runtimes.c.seq < int(before))
        rows = tx.rows(query)
        last = rows[limit - 1] if len(rows) > limit else None
        return RuntimeList(
            sessions=list(map(self._describe, rows[:limit])),
            next_cursor=str(last.seq) if last else None,
        )

    def _describe(self, runtime: _WithCounts) -> MeshSession:
        plan, termination = plan_of(runtime), self.termination(runtime)
        state: LifecycleState = "terminal" if termination else runtime.state
        changed = progress_of(runtime).carryover.settings
        resumable = "resume" in runtime.features
        return MeshSession(
            id=runtime.id,
            session_id=runtime.session_id,
            agent_name=runtime.agent_name,
            provider=runtime.provider,
            product_icon=plan.agent.product_icon,
            project_member_id=runtime.member_id,
            last_delivered_seq=runtime.last_delivered_seq,
            last_visible_seq=runtime.last_visible_seq,
            working_path=plan.working_path,
            runtime_role=runtime.role,
            provider_session_ref=runtime.conversation,
            pending_approval_count=0 if termination else runtime.pending_approvals,
            started_at=runtime.started_at,
            updated_at=runtime.updated_at,
            lifecycle=Lifecycle(state=state, termination=termination),
            activity=_activity(runtime, state),
            connection=_LINKS[state],
            capabilities=Capabilities(
                input=True,
                steer="steer" in runtime.controls,
                interrupt="interrupt" in runtime.controls,
                approval_resolution="approvals" in runtime.features,
                provider_session_continuation=resumable,
                runtime_restoration=resumable,
                session_reopen=resumable,
            ),
            controls=runtime.controls,
            features=runtime.features,
            sandbox="enforced" if runtime.confined else "advisory",
            approvals=approval_mode(plan.agent),
            questions="ask" if plan.asks_questions else None,
            configured=Configuration.model_validate(changed) if changed else None,
            failure=msgspec.convert(runtime.failure, Diagnostic | None),
            pid=None if termination else runtime.pid,
        )


_LINKS = {
    "starting": Link(state="connecting"),
    "active": Link(state="connected"),
    "terminal": Link(state="inactive"),
}


def _activity(runtime: _WithCounts, state: str) -> Activity:
    queued = runtime.queued_inputs
    if state == "starting":
        return Activity(state="starting", pid=None, queued_turn_count=queued)
    if state == "active" and (runtime.in_turn or queued):
        return Activity(state="running", pid=runtime.pid, queued_turn_count=queued)
    return Activity(state="idle", pid=None, queued_turn_count=0)
