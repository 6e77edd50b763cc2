"""After a host has died: make the records and the journal say so."""

from collections.abc import Collection

import sqlalchemy as sa

from meshkit.hosting import Epoch, Journal, end_open_turn
from meshkit.wire import Failure, Termination, now
from meshkit_host._base.logs import report
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._rules.runtimes.member_turns import turns_of
from meshkit_host._running.cluster import Cluster
from meshkit_host._store.database import Database
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import runtimes

LOST = Failure(
    code="HOST_LOST", message="the host died while this ran; resume to carry on", retryable=True
)


def reconcile(database: Database, journal: Journal, cluster: Cluster, own: Collection[str]) -> None:
    """Mark as lost each runtime whose host is gone, unless it is one of this host's `own`.

    Its processes ended with its host, or with that host's lease.
    """
    others, holder = cluster.present(), bindings.c.replacing_host_id
    ownerless = sa.func.coalesce(runtimes.c.host_id, "").not_in(others) & lifecycle.ALIVE
    held = bindings.c.replacing_until.is_not(None) & (holder != cluster.id) & holder.not_in(others)
    with database.read() as tx:
        found = tx.values(sa.select(runtimes.c.id).where(ownerless))
        abandoned = tx.count(bindings, held)
    if abandoned:
        with database.write() as tx:
            tx.execute(bindings.update().where(held).values(replacing_until=None))
    for runtime_id in [name for name in found if name not in own]:
        # Read again, and with the journal's part inside, since every host is doing the same.
        with database.write() as tx:
            if row := tx.find(runtimes.select().filter_by(id=runtime_id).where(ownerless)):
                epoch = Epoch(journal, lifecycle.epoch_of(row))
                end_open_turn(epoch, LOST.message, conversation=row.conversation)
                termination = Termination(kind="failed", at=now(), error=LOST)
                turns_of(row).runtime_ended(tx, termination, lifecycle.usage_of(row))
                report("runtime lost", meshSessionId=row.id, hostId=row.host_id)
