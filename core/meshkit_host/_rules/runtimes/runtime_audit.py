"""The records of a member's process: what it was launched under, and how it ended."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

import sqlalchemy as sa

from meshkit.hosting import Limits
from meshkit.wire import AuditRecord, EnforcedLimits, Profile, Termination
from meshkit_host._base.errors import StoreError
from meshkit_host._rules.audit.actions import UNDER_WAY, give_up_on
from meshkit_host._rules.audit.actors import HOST, acting
from meshkit_host._rules.audit.log import append, if_possible, record
from meshkit_host._rules.audit.owed import entry, record_or_owe
from meshkit_host._rules.audit.reading import latest_step
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.schema import Json
from meshkit_host._store.tables.audit import open_actions
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes

_NO_RESULT = "its process ended before it had a result"


def record_launch(
    tx: Transaction, row: RuntimeRow, limits: Limits, *, gated: bool, details: dict[str, object]
) -> None:
    """Audit the launch of the epoch that has just begun."""
    give_up_on(tx, row.id, _NO_RESULT)
    _close_orphans(tx, row.session_id)
    fields = {
        **acting()._asdict(),
        "action_id": _launch_id(row.epoch or ""),
        "operation": "runtime.launch",
        "target": row.agent_name,
        "outcome": "completed",
        "member_id": row.member_id,
        "mesh_session_id": row.id,
        "epoch": row.epoch,
        "conversation": row.conversation,
        "details": details,
        "gating": "gated" if gated else "observed",
        "limits": EnforcedLimits(
            files="enforced" if limits.enforced else "advisory",
            writable=list(map(str, limits.writable)),
            network="open" if limits.network is None else list(limits.network),
        ),
    }
    append(tx, row.session_id, fields, {"limits": limits})


def launch_of(tx: Transaction, session_id: str, epoch: str) -> AuditRecord | None:
    return latest_step(tx, session_id, _launch_id(epoch))


def context_of(launch: AuditRecord | None) -> dict[str, object]:
    """Return the fields that each action of a process takes over from its launch."""
    if launch is None:
        raise StoreError("the audit has lost this launch; check it with `meshkit audit --verify`")
    limits = launch.limits
    return {
        **launch.model_dump(
            include={"scope", "member_id", "mesh_session_id", "epoch", "gating"}, by_alias=False
        ),
        "actor": HOST.actor.model_copy(update={"kind": "member", "id": launch.member_id}),
        "limits": limits and limits.model_copy(update={"evidence_id": launch.evidence[0].id}),
    }


def record_stop(tx: Transaction, row: RuntimeRow) -> None:
    for due in ending_entries([row], "stop"):
        record_or_owe(tx, due)


def ending_entries(rows: Iterable[RuntimeRow], verb: Literal["stop", "interrupt"]) -> list[Json]:
    """The audit entries for stopping or interrupting these runtimes, if members run in them."""
    return [
        entry(
            row.session_id,
            f"runtime.{verb}",
            row.agent_name,
            member_id=row.member_id,
            runtime_id=row.id,
        )
        for row in rows
        if row.member_id and row.state != "terminal"
    ]


def record_control(
    tx: Transaction,
    row: RuntimeRow,
    verb: str,
    text: str | None = None,
    details: Mapping[str, object] | None = None,
) -> None:
    """Audit what somebody tells a member's runtime directly, which no message shows."""
    if row.member_id:
        facts: dict[str, Any] = {"member_id": row.member_id, "runtime_id": row.id}
        said = None if text is None else {"input": text}
        facts |= {"evidence": said, "details": details}
        record(tx, row.session_id, f"runtime.{verb}", row.agent_name, **facts)


def record_end(tx: Transaction, row: RuntimeRow, termination: Termination) -> None:
    """Audit the end of a member's runtime, and close the calls that it left open."""
    with if_possible(tx):  # Or else `catch_up` does.
        give_up_on(tx, row.id, _NO_RESULT)
    code = termination.error.code if termination.error else None
    due = entry(
        row.session_id,
        "runtime.end",
        row.agent_name,
        by=HOST,
        outcome="failed" if termination.kind == "failed" else "completed",
        member_id=row.member_id,
        runtime_id=row.id,
        details={"kind": termination.kind, "code": code},
    )
    record_or_owe(tx, due)


def catch_up(database: Database) -> None:
    """Close what was left open while an audit couldn't be written, if it now can."""
    with suppress(StoreError):
        with database.read() as tx:
            left = _orphans(tx)
        for session_id, runtime_id in left:
            with suppress(StoreError), database.write(session_id) as tx:
                give_up_on(tx, runtime_id, _NO_RESULT)


def _orphans(tx: Transaction) -> list[tuple[str, str]]:
    """The session and id of each runtime that ended with calls that the audit has as under way."""
    query = sa.select(*open_actions.c["session_id", "runtime_id"]).distinct()
    ended = query.join(runtimes, runtimes.c.id == open_actions.c.runtime_id)
    found = ended.where(runtimes.c.state == "terminal", open_actions.c.outcome.in_(UNDER_WAY))
    return [(session_id, runtime_id) for session_id, runtime_id in tx.all(found)]


def _close_orphans(tx: Transaction, session_id: str) -> None:
    for its_session, runtime_id in _orphans(tx):
        if its_session == session_id:
            give_up_on(tx, runtime_id, _NO_RESULT)


def secrets_of(agent: Profile) -> list[str]:
    """The values given to an agent that may be secrets: all but paths, which fill the records."""
    servers = (agent.adapter_settings and agent.adapter_settings.mcp_servers) or {}
    given = [*(agent.env or {}).values()]
    for server in servers.values():
        # A header may lead with its scheme, and the secret shows without that too.
        given += [*server.env.values(), *(v.rpartition(" ")[2] for v in server.headers.values())]
    return [value for value in given if value and not value.startswith("/")]


def _launch_id(epoch: str) -> str:
    return f"act_{epoch.partition('_')[2]}"
