"""Each change in a runtime's life, recorded with its event. Every one raises the revision."""

from typing import Any

import msgspec
import sqlalchemy as sa

from meshkit import Diagnostic, MeshkitError, Usage
from meshkit.hosting import ProviderProcess, TurnState
from meshkit.wire import RuntimeRole, Termination, new_id, now
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._rules.agents.providers import EMBEDDED_ONLY
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.runtimes import control_lease, inputs
from meshkit_host._rules.runtimes.approvals import withdraw_all
from meshkit_host._rules.runtimes.gate_policy import require_gate_if_needed
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan, Prepared, plan_columns
from meshkit_host._rules.runtimes.launch_records import keep_launch, launch_details
from meshkit_host._rules.runtimes.runtime_audit import record_launch
from meshkit_host._rules.runtimes.runtime_tokens import issue_token
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.cluster import HOSTS
from meshkit_host._store.tables.runtimes import RuntimeRow, runtime_epochs, runtimes
from meshkit_host._store.tables.sessions import sessions

ALIVE = runtimes.c.state != "terminal"
VISIBLE = sa.exists().where(sessions.c.id == runtimes.c.session_id, PRESENT)


def get_runtime(tx: Transaction, session_id: str, runtime_id: str) -> RuntimeRow:
    """Return a session's runtime. Another session's is refused exactly as an unknown one is."""
    query = runtimes.select().filter_by(id=runtime_id, session_id=session_id).where(VISIBLE)
    if (runtime := tx.find(query)) is None:
        raise RecordNotFound(
            "this session has no such runtime; check the id and transcriptTargetId"
        )
    return runtime


def epoch_of(row: RuntimeRow) -> str:
    """Return a runtime's latest epoch. It gets its first in the commit that creates it."""
    assert row.epoch is not None
    return row.epoch


def member_of(row: RuntimeRow) -> str:
    """The id of the member whose runtime this is known to be."""
    assert row.member_id is not None
    return row.member_id


def termination_of(row: RuntimeRow) -> Termination | None:
    return Termination.model_validate(row.termination) if row.termination else None


def usage_of(row: RuntimeRow) -> Usage | None:
    return msgspec.convert(row.usage, Usage | None)


def epochs_in_session(tx: Transaction, session_id: str) -> list[str]:
    query = sa.select(runtime_epochs.c.id).join(runtimes).where(runtimes.c.session_id == session_id)
    return tx.values(query)


def ended_epochs(tx: Transaction, runtime_row: RuntimeRow) -> list[str]:
    """The ids of its epochs that are over, oldest first."""
    own = runtime_epochs.select().filter_by(runtime_id=runtime_row.id)
    found = [row.id for row in tx.rows(own.order_by(runtime_epochs.c.position))]
    return found if runtime_row.state == "terminal" else found[: found.index(epoch_of(runtime_row))]


def create(tx: Transaction, session_id: str, plan: LaunchPlan, role: RuntimeRole) -> RuntimeRow:
    at = now()
    insert = runtimes.insert().values(
        id=new_id("mesh"),
        session_id=session_id,
        member_id=plan.member and plan.member.id,
        extra=plan.member and plan.member.extra,
        agent_name=plan.agent.name,
        provider=plan.agent.provider,
        role=role,
        **plan_columns(tx, plan),
        state="starting",
        established=plan.conversation is not None,
        started_at=at,
        updated_at=at,
    )
    return tx.one(runtimes.returning(insert))


def begin_epoch(
    tx: Transaction, runtime_id: str, epoch_id: str, prepared: Prepared, host_id: str
) -> RuntimeRow:
    plan = prepared.plan.model_copy(update={"working_path": str(prepared.launch.cwd)})
    revision = sa.select(runtimes.c.revision).filter_by(id=runtime_id).scalar_subquery()
    tx.execute(
        runtime_epochs.insert().values(id=epoch_id, runtime_id=runtime_id, position=revision)
    )
    row = _change(
        tx,
        runtime_id,
        state="starting",
        termination=None,
        epoch=epoch_id,
        host_id=host_id,
        pid=None,
        **plan_columns(tx, plan),
        confined=prepared.launch.confined,
        features=sorted(prepared.adapter.features - EMBEDDED_ONLY),
        conversation=plan.conversation,
    )
    if row.conversation:
        _take_over(tx, row)
    require_gate_if_needed(tx, runtime_id)
    if prepared.limits:
        details = launch_details(plan)
        record_launch(tx, row, prepared.limits, gated=prepared.launch.gate, details=details)
    if prepared.grant:
        issue_token(tx, row, prepared.grant)
    keep_launch(tx, row, prepared)
    _announce(tx, row, "mesh.starting")
    return row


def _take_over(tx: Transaction, row: RuntimeRow) -> None:
    """Take the conversation's waiting input from its earlier runtimes. Raises if one still runs."""
    tx.lock(f"{row.provider} {row.conversation}")  # Another project may be resuming it.
    same = runtimes.select().filter_by(provider=row.provider, conversation=row.conversation)
    for other in tx.rows(same.where(runtimes.c.id != row.id)):
        if other.state != "terminal":
            raise StateConflict(
                "this conversation is running already; use that runtime, or stop it first",
                details={"meshSessionId": other.id},
            )
        inputs.hand_over(tx, other, row)


def mark_ready(tx: Transaction, runtime_id: str, process: ProviderProcess) -> None:
    row = _change(
        tx,
        runtime_id,
        state="active",
        pid=process.pid,
        controls=sorted(process.controls),
        features=sorted(process.features - EMBEDDED_ONLY),
    )
    _announce(tx, row, "mesh.started", observationEpoch=row.epoch)


def mark_conversation(tx: Transaction, runtime_id: str, conversation: str) -> None:
    _change(tx, runtime_id, conversation=conversation)


def mark_prompted(tx: Transaction, runtime_id: str) -> None:
    _change(tx, runtime_id, prompted=True)


def open_turn(tx: Transaction, runtime_id: str, turn: TurnState, cursor: str) -> None:
    row = _change(tx, runtime_id, in_turn=True, prompted=True, failure=None)
    input_id = inputs.mark_running(tx, runtime_id, turn, cursor) if turn.prompted else None
    _announce(tx, row, "mesh.turn_started", turnId=turn.id, inputId=input_id)


def refuse_prompt(tx: Transaction, runtime_id: str, refusal: MeshkitError) -> None:
    _change(
        tx, runtime_id, failure=msgspec.to_builtins(inputs.mark_failed(tx, runtime_id, refusal))
    )


def close_turn(
    tx: Transaction, runtime_id: str, turn: TurnState, failure: Diagnostic | None
) -> None:
    outcome = turn.outcome or "error"
    established = runtimes.c.established | (outcome == "completed")
    stored = msgspec.to_builtins(failure)
    row = _change(tx, runtime_id, in_turn=False, established=established, failure=stored)
    input_id = inputs.mark_ended(tx, runtime_id, outcome, failure) if turn.prompted else None
    end = {"outcome": outcome} | ({"failure": stored} if failure else {})
    _announce(tx, row, "mesh.turn_ended", turnId=turn.id, inputId=input_id, **end)


def end(tx: Transaction, runtime_id: str, termination: Termination) -> None:
    """Record a runtime's end. Input in flight becomes uncertain, and queued input stays queued."""
    ending = termination.model_dump(mode="json")
    row = _change(
        tx,
        runtime_id,
        state="terminal",
        termination=ending,
        stop_requested=None,
        pid=None,
        in_turn=False,
    )
    withdraw_all(tx, row)
    control_lease.drop(tx, runtime_id)
    for input_id in inputs.mark_uncertain(tx, runtime_id):
        _announce(tx, row, "mesh.input_uncertain", inputId=input_id)
    _announce(tx, row, "mesh.exited", termination=ending)


def request_stop(tx: Transaction, runtime_id: str) -> None:
    """Ask the runtime's host to stop it. That is no change that a client sees."""
    tx.execute(runtimes.update().filter_by(id=runtime_id).where(ALIVE).values(stop_requested=True))
    tx.notify(HOSTS)


def give_up(tx: Transaction, row: RuntimeRow) -> None:
    """Count a runtime that ended with its host as stopped, so that no client waits for a resume."""
    if (ending := termination_of(row)) and ending.with_its_host:
        end(tx, row.id, Termination(kind="stopped", at=now()))


def _change(tx: Transaction, runtime_id: str, **values: Any) -> RuntimeRow:
    update = runtimes.update().values(**values, revision=runtimes.c.revision + 1, updated_at=now())
    row = tx.one(runtimes.returning(update.filter_by(id=runtime_id)))
    tx.notify(row.session_id)
    return row


def _announce(tx: Transaction, row: RuntimeRow, kind: str, **payload: object) -> None:
    about = {"meshSessionId": row.id, "provider": row.provider}
    append_event(tx, row.session_id, kind, about | {"agentName": row.agent_name} | payload)
