"""After a host has died: make the records and the journal say so."""

from meshkit._epoch import Epoch
from meshkit._events import Source
from meshkit._ids import now
from meshkit._journal import Batch, Journal
from meshkit._live_pages import newest_first
from meshkit._parts import Message, Reasoning, TurnEnded
from meshkit._projection import Projection
from meshkit._wire.errors import Failure
from meshkit._wire.runtimes import Termination
from meshkit_host._members.tables import bindings
from meshkit_host._operations.logs import report
from meshkit_host._runtimes import records
from meshkit_host._runtimes.tables import runtimes
from meshkit_host._store.database import Database, Row

_LOST = Failure(
    code="HOST_LOST", message="the host died while this ran; resume to carry on", retryable=True
)


def reconcile(database: Database, journal: Journal) -> None:
    """Call this before any runtime starts. Their processes ended with the host that had them."""
    with database.read() as tx:
        lost = tx.all(runtimes.select().where(records.ALIVE))
        replacing = tx.count(bindings, held := bindings.c.replacing_until.is_not(None))
    if replacing:
        with database.write() as tx:
            tx.execute(bindings.update().where(held).values(replacing_until=None))
    for runtime in lost:
        mark_lost(database, journal, runtime)


def mark_lost(database: Database, journal: Journal, runtime: Row) -> None:
    _end_open_turn(Epoch(journal, runtime.epoch), runtime.conversation)
    termination = Termination(kind="failed", at=now(), error=_LOST)
    with database.write() as tx:
        records.end(tx, runtime.id, termination, records.usage_of(runtime))
    report("runtime lost", meshSessionId=runtime.id)


def _end_open_turn(epoch: Epoch, conversation: str | None) -> None:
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
            projection.add(TurnEnded("error", _LOST.message, id=event.id.removesuffix(":start")))
            epoch.commit(Batch(epoch.head + 1, at, [None], projection.flush()))
            return
        if event.approval == "pending":
            projection.mark_approval(event.id, "cancelled")
        elif event.streaming:
            part = Reasoning if event.kind == "reasoning" else Message
            projection.add(part(event.id, event.text or "", parent=event.parent_id))
