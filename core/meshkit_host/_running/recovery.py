"""After a host has died: make the records and the journal say so."""

from collections.abc import Collection

import sqlalchemy as sa

from meshkit import Message, Reasoning, Source, TurnEnded
from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import newest_first
from meshkit._journal.protocol import Batch, Journal
from meshkit._runner.projection import Projection
from meshkit.wire import Failure, Termination, now
from meshkit_host._base.logs import report
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._running.cluster import Cluster
from meshkit_host._store.database import Database
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import runtimes

LOST = Failure(
    code="HOST_LOST", message="the host died while this ran; resume to carry on", retryable=True
)


def reconcile(database: Database, journal: Journal, cluster: Cluster, own: Collection[str]) -> None:
    """A runtime is lost unless its host is present, or it is one of this host's `own`.

    Its processes ended with its host, or with that host's lease.
    """
    others, holder = cluster.present(), bindings.c.replacing_host_id
    ownerless = sa.func.coalesce(runtimes.c.host_id, "").not_in(others) & lifecycle.ALIVE
    held = bindings.c.replacing_until.is_not(None) & (holder != cluster.id) & holder.not_in(others)
    with database.read() as tx:
        found = tx.all(sa.select(runtimes.c.id).where(ownerless))
        abandoned = tx.count(bindings, held)
    if abandoned:
        with database.write() as tx:
            tx.execute(bindings.update().where(held).values(replacing_until=None))
    for runtime_id in [row.id for row in found if row.id not in own]:
        # Read again, and with the journal's part inside, since every host is doing the same.
        with database.write() as tx:
            if runtime := tx.first(runtimes.select().filter_by(id=runtime_id).where(ownerless)):
                end_open_turn(Epoch(journal, runtime.epoch), runtime.conversation, LOST.message)
                termination = Termination(kind="failed", at=now(), error=LOST)
                lifecycle.end(tx, runtime.id, termination, lifecycle.usage_of(runtime))
                report("runtime lost", meshSessionId=runtime.id, hostId=runtime.host_id)


def end_open_turn(epoch: Epoch, conversation: str | None, cause: str) -> None:
    """Every turn ends once, this one too: with an error, its text closed and nothing pending."""
    projection = Projection(
        source=lambda position: Source(epoch.cursor(position)),
        recall=epoch.recall,
        conversation=conversation,
    )
    projection.position, projection.at = epoch.head + 1, (at := now())
    for event in newest_first(epoch):
        if event.kind == "turn-end":
            return
        if event.kind == "turn-start":
            projection.add(TurnEnded("error", cause, id=event.id.removesuffix(":start")))
            epoch.commit(Batch(epoch.head + 1, at, [None], projection.flush()))
            return
        if event.approval == "pending":
            projection.mark_approval(event.id, "cancelled")
        elif event.streaming:
            part = Reasoning if event.kind == "reasoning" else Message
            projection.add(part(event.id, event.text or "", parent=event.parent_id))
