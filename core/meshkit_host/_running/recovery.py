"""Making the records and the journal say how a runtime ended, when its host or a store failed."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa

from meshkit import JournalError, TurnEnded
from meshkit.hosting import Epoch, Journal, TurnState, answer_to, end_open_turn
from meshkit.wire import Failure, Termination, now
from meshkit_host._base.logs import log, report
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._rules.runtimes.inputs import running_turn
from meshkit_host._rules.runtimes.member_turns import turns_of
from meshkit_host._rules.runtimes.turns import Turns
from meshkit_host._running.cluster import Cluster
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import runtimes

LOST = Failure(
    code="HOST_LOST", message="the host died while this ran; resume to carry on", retryable=True
)


def reconcile(
    database: Database, journal: Journal, cluster: Cluster, is_own: Callable[[str], bool]
) -> None:
    """Mark as lost each runtime whose host is gone, unless it is one of this host's own.

    Its processes ended with its host, or with that host's lease.
    """
    others, holder = cluster.present(), bindings.c.replacing_host_id
    ownerless = sa.func.coalesce(runtimes.c.host_id, "").not_in(others) & lifecycle.ALIVE
    held = bindings.c.replacing_until.is_not(None) & (holder != cluster.id) & holder.not_in(others)
    with database.read() as tx:
        found = tx.all(sa.select(*runtimes.c["id", "session_id"]).where(ownerless))
        abandoned = tx.count(bindings, held)
    if abandoned:
        with database.write() as tx:
            tx.execute(bindings.update().where(held).values(replacing_until=None))
    for runtime_id, session_id in [one for one in found if not is_own(one[0])]:
        # Read again, and with the journal's part inside, since every host is doing the same.
        with database.write(session_id) as tx:
            row = tx.find(runtimes.select().filter_by(id=runtime_id).where(ownerless))
            if row and not is_own(runtime_id):  # This host may have resumed it meanwhile.
                epoch = Epoch(journal, lifecycle.epoch_of(row))
                turns = turns_of(row)
                end_open_turn(epoch, LOST.message, conversation=row.conversation)
                catch_up_on_turns(tx, turns, epoch)
                turns.runtime_ended(tx, Termination(kind="failed", at=now(), error=LOST))
                report("runtime lost", meshSessionId=row.id, hostId=row.host_id)


def catch_up_on_turns(
    tx: Transaction,
    turns: Turns,
    epoch: Epoch,
    missed: Sequence[Callable[[Transaction], None]] = (),
) -> None:
    """Record what only the journal has of the turns of a process that is gone.

    `missed` are the starts and ends that this host heard of and couldn't write. A running turn
    that the journal has as completed is completed in the records too, so that its answer is posted.
    """
    tx.execute(sa.text("SAVEPOINT last_turn"))
    try:
        for record in missed:
            record(tx)
        turn_id = running_turn(tx, turns.row.id)
        if turn_id is not None and answer_to(epoch, turn_id) is not None:
            turns.turn_ended(tx, epoch, TurnState(turn_id, end=TurnEnded("completed")))
    except (sa.exc.OperationalError, JournalError):
        raise  # The store is away or full, and all this is tried again.
    except Exception:
        # This may be what failed the runtime, whose end must be recorded even so.
        log.exception("a turn's end can't be recorded, so its input is shown as uncertain")
        tx.execute(sa.text("ROLLBACK TO SAVEPOINT last_turn"))
