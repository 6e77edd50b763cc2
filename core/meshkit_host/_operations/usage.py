"""Adding up usage. It is recorded as each turn ends."""

from collections.abc import Iterable, Sequence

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
from meshkit_host._base.permissions import Place
from meshkit_host._base.sse_format import Chunks, sse_event
from meshkit_host._rules.agents.agents import get_agent
from meshkit_host._rules.runtimes.lifecycle import VISIBLE, usage_of
from meshkit_host._rules.teams.sessions import within
from meshkit_host._store.database import Database, Row, Transaction
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

_SPENDERS = (
    sa.select(*runtimes.c["id", "session_id", "agent_name", "provider", "usage"])
    .where(runtimes.c.usage.is_not(None), VISIBLE)
    .order_by(runtimes.c.started_at)
)


def agent_usage(tx: Transaction, name: str) -> AgentUsage:
    agent = get_agent(tx, name)
    rows = tx.all(_SPENDERS.where(runtimes.c.agent_name == name))
    return _total(name, agent.provider, filter(None, map(usage_of, rows)))


def overview(tx: Transaction, place: Place | None) -> UsageOverview:
    reached = runtimes.c.session_id.in_(sa.select(sessions.c.id).where(within(place)))
    each = [
        RuntimeUsage.model_validate(row._asdict() | {"mesh_session_id": row.id})
        for row in tx.all(_SPENDERS.where(reached))
    ]
    by_agent: dict[tuple[str, str], list[Usage]] = {}
    for runtime in each:
        by_agent.setdefault((runtime.agent_name, runtime.provider), []).append(runtime.usage)
    totals = [_total(*agent, spent) for agent, spent in by_agent.items()]
    return UsageOverview(checked_at=now(), provider_usage=totals, session_usage=each)


def with_usage(tx: Transaction, found: Sequence[Session]) -> list[Session]:
    spent: dict[str, Usage] = {}
    for row in tx.all(_SPENDERS.where(runtimes.c.session_id.in_([s.id for s in found]))):
        if usage := usage_of(row):
            spent[row.session_id] = spent.get(row.session_id, NO_USAGE) + usage
    totals = {name: {"usage": usage, "cost_usd": usage.cost_usd} for name, usage in spent.items()}
    return [session.model_copy(update=totals.get(session.id)) for session in found]


async def usage_stream(database: Database, runtime: Row) -> Chunks:
    """The runtime's usage now and whenever it changes, until the runtime ends."""
    sent = None
    query = sa.select(*runtimes.c["state", "usage"]).filter_by(id=runtime.id)
    async for _ in database.notifier.changes(runtime.session_id):
        with database.read() as tx:
            current = tx.first(query)
        if current and (usage := usage_of(current)) and usage != sent:
            yield sse_event("mesh.session_usage", sent := usage)
        if current is None or current.state == "terminal":
            return


def _total(agent_name: str, provider: str, spent: Iterable[Usage]) -> AgentUsage:
    total = sum(spent, NO_USAGE)
    amounts = {
        "totalTokens": total.total,
        "inputTokens": total.input,
        "outputTokens": total.output,
        "costUsd": total.cost_usd,
    }
    records = [UsageRecord(name=name, current=n) for name, n in amounts.items() if n is not None]
    return AgentUsage(agent_name=agent_name, provider=provider, checked_at=now(), records=records)
