"""Adding up usage. It is recorded whenever a provider reports any."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from meshkit import Usage
from meshkit.wire import (
    NO_USAGE,
    AgentUsage,
    RuntimeUsage,
    Session,
    UsageOverview,
    UsageRecord,
    now,
)
from meshkit_host._base.permissions import Place, columns_of
from meshkit_host._base.sse_format import Chunks, sse_event
from meshkit_host._rules.agents.agents import get_agent
from meshkit_host._rules.runtimes.lifecycle import usage_of
from meshkit_host._rules.teams.sessions import PRESENT, within
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.usage import past_usage

_SPENT = runtimes.c.usage.is_not(None)


def agent_usage(tx: Transaction, name: str) -> AgentUsage:
    """Return all that an agent has ever spent on this host."""
    provider = get_agent(tx, name).provider
    spent = (usage for (agent, _), usage in _ever_spent(tx, None).items() if agent == name)
    return _as_records(name, provider, sum(spent, NO_USAGE))


def overview(tx: Transaction, place: Place | None) -> UsageOverview:
    """Return each agent's total, deleted sessions included, and each remaining runtime's usage."""
    query = sa.select(runtimes.c.id.label("mesh_session_id"))
    query = query.add_columns(*runtimes.c["session_id", "agent_name", "provider"])
    query = query.add_columns(*runtimes.c["usage", "model", "context"])
    query = query.join(sessions).where(_SPENT, PRESENT, within(place)).order_by(runtimes.c.seq)
    return UsageOverview(
        checked_at=now(),
        provider_usage=[_as_records(*who, usage) for who, usage in _ever_spent(tx, place).items()],
        session_usage=[RuntimeUsage(**row) for row in tx.execute(query).mappings()],
    )


def by_member(tx: Transaction, session_id: str) -> dict[str, Usage]:
    """Return what each member's runtimes have spent in a session."""
    query = sa.select(runtimes.c.member_id, runtimes.c.usage).filter_by(session_id=session_id)
    return _added_up(tx.all(query.where(_SPENT)))


def with_usage(tx: Transaction, found: Sequence[Session]) -> list[Session]:
    """Return the sessions, each with what its runtimes have spent."""
    query = sa.select(runtimes.c.session_id, runtimes.c.usage).where(_SPENT)
    spent = _added_up(tx.all(query.where(runtimes.c.session_id.in_([one.id for one in found]))))
    totals = {name: {"usage": usage, "cost_usd": usage.cost_usd} for name, usage in spent.items()}
    return [session.model_copy(update=totals.get(session.id)) for session in found]


async def usage_stream(database: Database, runtime_row: RuntimeRow) -> Chunks:
    """Stream a runtime's usage now and whenever it changes, until the runtime ends."""
    sent = None
    query = runtimes.select().filter_by(id=runtime_row.id)
    async for _ in database.notifier.changes(runtime_row.session_id):
        with database.read() as tx:
            current = tx.find(query)
        if current and (usage := usage_of(current)) and usage != sent:
            yield sse_event("mesh.session_usage", sent := usage)
        if current is None or current.state == "terminal":
            return


def _ever_spent(tx: Transaction, place: Place | None) -> dict[tuple[str, str], Usage]:
    """Return the totals by agent and provider. Deleting a session takes nothing from them."""
    query = sa.select(*runtimes.c["agent_name", "provider", "usage"]).join(sessions)
    rows = tx.all(query.where(_SPENT, within(place)).order_by(runtimes.c.seq))
    if not (place and place.session_id):
        past = sa.select(*past_usage.c["agent_name", "provider", "usage"])
        rows += tx.all(past.filter_by(**columns_of(place)).order_by(past_usage.c.seq))
    return _added_up(((agent, provider), usage) for agent, provider, usage in rows)


def _added_up(rows: Iterable[Sequence[Any]]) -> dict[Any, Usage]:
    """Add up pairs of a key and a stored usage, by key."""
    totals: dict[Any, Usage] = {}
    for key, usage in rows:
        totals[key] = totals.get(key, NO_USAGE) + msgspec.convert(usage, Usage)
    return totals


def _as_records(agent_name: str, provider: str, total: Usage) -> AgentUsage:
    amounts = {
        "totalTokens": total.total,
        "inputTokens": total.input,
        "outputTokens": total.output,
        "costUsd": total.cost_usd,
    }
    records = [UsageRecord(name=name, current=n) for name, n in amounts.items() if n is not None]
    return AgentUsage(
        agent_name=agent_name,
        provider=provider,
        checked_at=now(),
        records=records,
        cost_estimated=total.cost_estimated or None,
    )
