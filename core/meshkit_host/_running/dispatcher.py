"""Gets each member for whom a turn is due a runtime to take it.

It keeps no queue and starts nothing of its own: it acts on the deliveries in the records, so a new
host carries on where the last one stopped. Each of several hosts wakes its own runtimes. Any may
launch a member that has none, and admission lets just one of them by.
"""

import functools
from contextlib import suppress

import anyio
import sqlalchemy as sa
from cachetools import LRUCache

from meshkit import ConversationNotFound, ProviderError
from meshkit.wire import Termination
from meshkit_host._base.errors import HostUnavailable, StoreError, as_failure
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import as_meshkit_error, start_task, tried_again
from meshkit_host._rules.budgets.holding import AFFORDABLE
from meshkit_host._rules.messages.deliveries import DUE, STARTS_TURN, queued_for
from meshkit_host._rules.runtimes import lifecycle, member_turns
from meshkit_host._rules.runtimes.barred import barred_runtimes
from meshkit_host._rules.runtimes.lifecycle import ALIVE, get_runtime
from meshkit_host._rules.runtimes.member_launch import plan_for_member
from meshkit_host._rules.teams.bindings import (
    BeingReplaced,
    get_bound,
    get_working,
    require_unreplaced,
)
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._running.budget_keeper import keep_to_budgets
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.eviction import making_room
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions

_HEAD_START = 1.0
"""How many seconds the host with most room gets to launch a member before the others try."""
_WAITING = sa.select(deliveries.c.session_id, deliveries.c.member_id).where(
    deliveries.c.state == "queued", STARTS_TURN, AFFORDABLE
)
_DUE = (
    sa.select(bindings.c.session_id, bindings.c.member_id, bindings.c.runtime_id, ALIVE)
    .outerjoin_from(bindings, runtimes, runtimes.c.id == bindings.c.runtime_id)
    .where(sa.tuple_(bindings.c.session_id, bindings.c.member_id).in_(_WAITING))
    .where(sa.exists().where(sessions.c.id == bindings.c.session_id, PRESENT))
)


class _Outrun(Exception):
    """Another launch began the member's conversation meanwhile, which this one must not replace."""


class Dispatcher:
    """Wakes or launches the members for whom a turn is due."""

    def __init__(
        self, settings: Settings, cluster: Cluster, database: Database, supervisor: Supervisor
    ) -> None:
        self._cluster = cluster
        self._home = settings.home
        self._database = database
        self._runtimes = supervisor
        self._launching: set[tuple[str, str]] = set()
        self._launched_for: LRUCache[tuple[str, str], bool] = LRUCache(settings.max_runtimes * 4)

    async def run(self) -> None:
        """Dispatch whenever a turn may be due, until the host closes. Start it after recovery."""
        async for _ in self._database.notifier.changes(DUE):
            self.dispatch()

    def dispatch(self) -> None:
        """Wake or launch each member for whom a turn is due. What fails stays queued."""
        keep_to_budgets(self._cluster, self._database, self._runtimes)
        with tried_again("dispatching"), suppress(HostUnavailable):
            self._runtimes.require_fit()
            with self._database.read() as tx:
                due = tx.all(_DUE)
            for session_id, member_id, runtime_id, alive in due:
                if hosted := self._runtimes.find(runtime_id):
                    hosted.sender.wake()
                elif not alive and (session_id, member_id) not in self._launching:
                    self._launching.add((session_id, member_id))
                    start_task(functools.partial(self._launch_for_turn, session_id, member_id))

    async def launch(self, session_id: str, member_id: str) -> bool:
        """Resume the member's conversation in this session, or begin its first.

        Returns False if it was running already.
        """
        with self._database.read() as tx:
            bound = get_working(tx, session_id, member_id)
            require_unreplaced(bound, bound.runtime_id)
            row = get_runtime(tx, session_id, bound.runtime_id) if bound.runtime_id else None
            plan = plan_for_member(tx, self._home, session_id, member_id)
        if row and not _never_began(row, plan.agent.provider):
            try:
                return await self._runtimes.resume(row)
            except ConversationNotFound as exc:
                # A provider that died early in its first turn may have stored nothing.
                if row.established:
                    raise ConversationNotFound(
                        f"this member's conversation is missing or damaged ({exc}); "
                        "restore the provider's files, or launch it with Fresh"
                    ) from exc

        def create(tx: Transaction) -> RuntimeRow:
            if get_bound(tx, session_id, member_id).runtime_id != bound.runtime_id:
                raise _Outrun
            return lifecycle.create(tx, session_id, plan, "managed-project-agent")

        try:
            prepared = await self._runtimes.prepare(session_id, plan)
            await self._runtimes.launch(session_id, prepared, create)
        except _Outrun:
            return await self.launch(session_id, member_id)
        return True

    async def stop_barred(self) -> None:
        """Stop all runtimes that may no longer work where they run."""
        with self._database.read() as tx:
            running = barred_runtimes(tx)
        async with anyio.create_task_group() as tasks:
            for runtime in running:
                tasks.start_soon(self._stop, runtime)

    async def _stop(self, row: RuntimeRow) -> None:
        with suppress(StoreError):  # It is stopped even so.
            await self._runtimes.stop(row)

    async def _launch_for_turn(self, session_id: str, member_id: str) -> None:
        try:
            with tried_again("launching a member"), suppress(HostUnavailable, BeingReplaced):
                if not self._cluster.is_emptiest():
                    await anyio.sleep(_HEAD_START)
                    if self._runtimes.is_full:
                        return
                await self._launch_or_report(session_id, member_id)
                self._database.notifier.notify([DUE])
        finally:
            self._launching.discard((session_id, member_id))

    async def _launch_or_report(self, session_id: str, member_id: str) -> None:
        due = deliveries.select().where(queued_for(session_id, member_id), STARTS_TURN)
        with self._database.read() as tx:
            oldest = tx.find(due.order_by(deliveries.c.seq).limit(1))
            ending = get_bound(tx, session_id, member_id).termination if oldest else None
        if oldest is None:
            return
        try:
            # A program that starts well and then dies at once must not be launched for ever.
            blameless = ending and Termination.model_validate(ending).with_its_host
            if (attempt := (oldest.id, oldest.updated_at)) in self._launched_for and not blameless:
                raise ProviderError("its runtime ended before it took the message")
            launch = functools.partial(self.launch, session_id, member_id)
            await making_room(self._database, self._runtimes, launch)
            self._launched_for[attempt] = True
        except (StoreError, BeingReplaced):
            raise
        except Exception as exc:
            error = as_meshkit_error(exc)
            self._runtimes.require_fit()
            with self._database.write(session_id) as tx:
                # Somebody else's launch may have got there first, and that is as good.
                current = get_bound(tx, session_id, member_id).runtime_id
                if not self._runtimes.is_running(tx, current):
                    member_turns.not_launched(tx, session_id, member_id, as_failure(error).message)


def _never_began(row: RuntimeRow, provider: str) -> bool:
    """Whether it has ended with no turn completed, and can't be carried on."""
    stuck = row.provider != provider or (row.prompted and row.conversation is None)
    return stuck and row.state == "terminal" and not row.established
