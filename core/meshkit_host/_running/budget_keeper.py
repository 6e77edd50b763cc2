"""Brings to this host's runtimes what has happened to their budgets elsewhere.

A runtime learns where its budgets stand whenever it records what it has spent. This is for the
rest: what others spend, on any host, a limit that is changed, and a new day.
"""

from collections.abc import Callable
from functools import partial

from meshkit_host._base.tasks import start_task, tried_again
from meshkit_host._rules.budgets.holding import announce_hold, newly_held, stopped_runtimes
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store.database import Database


def keep_to_budgets(cluster: Cluster, database: Database, supervisor: Supervisor) -> None:
    """Brake or release each runtime, and tell sessions of the messages that have to wait."""
    with tried_again("keeping to budgets"):
        with database.read() as tx:
            stopped, held = stopped_runtimes(tx, cluster.id), newly_held(tx)
        for hosted in supervisor.here():
            if (hosted.id in stopped) != hosted.braked:
                _apart(hosted.review_budgets)
        for member in held:
            announce = partial(announce_hold, member=member)
            _apart(partial(database.persist, announce, member.session_id))


def _apart(step: Callable[[], object]) -> None:
    """Take a step in a task of its own, so that a project that is stuck holds up no other."""

    async def take() -> None:
        with tried_again("keeping to a budget"):
            step()

    start_task(take)
