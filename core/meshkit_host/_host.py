"""The parts of a running host, and their lifetime. Nothing here knows of routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial

import anyio
from anyio.to_thread import run_sync

from meshkit.hosting import Journal, sweep_snapshots
from meshkit_host._base import home as _home
from meshkit_host._base import reserve
from meshkit_host._base.fibers import as_fiber
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import run_within, start_task, tried_again
from meshkit_host._http.credentials import Credentials
from meshkit_host._http.forwarding import Forwarder
from meshkit_host._http.observation_streams import RawEncoder
from meshkit_host._http.session_feeds import SessionFeeds
from meshkit_host._http.sse import Subscribers
from meshkit_host._rules.agents.key import unlock
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._rules.audit.owed import OwedRecords
from meshkit_host._rules.runtimes.runtime_audit import catch_up
from meshkit_host._rules.teams.repeats import Expiry
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.cut_off_merges import finish_merges
from meshkit_host._running.dispatcher import Dispatcher
from meshkit_host._running.feeds import Feeds
from meshkit_host._running.logins import Logins
from meshkit_host._running.removing import Remover
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store.database import Database
from meshkit_host._store.opening import open_database, open_journal
from meshkit_host._store.shrinking import make_shrinkable
from meshkit_host._store.tables.cluster import HOSTS

_TIDY_SECONDS = 1.0
_SWEEP_SECONDS = 600


class Host:
    def __init__(
        self,
        settings: Settings,
        metrics: Metrics,
        cluster: Cluster,
        database: Database,
        journal: Journal,
    ) -> None:
        self.settings = settings
        self.metrics = metrics
        self.cluster = cluster
        self.database = database
        self.journal = journal
        token = _home.operator_token(settings.home, settings.token)
        database.secrets.add("host", [token, database.server.password if database.server else None])
        self._owed = OwedRecords(database, settings.home)
        self._keys = Expiry(database)
        self.credentials = Credentials(token, database)
        self.providers = Providers(settings.adapters)
        self.runtimes = Supervisor(settings, cluster, database, journal, self.providers, metrics)
        self.dispatcher = Dispatcher(settings, cluster, database, self.runtimes)
        self.feeds = Feeds(settings, database, journal, self.providers, self.runtimes)
        self.raw_encoder = RawEncoder()
        self.session_feeds = SessionFeeds(database)
        self.subscribers = Subscribers(settings, metrics)
        self.forwarder = Forwarder(settings, cluster, self.subscribers)
        self.logins = Logins(settings, cluster, self.providers, database.notifier)
        self._remover = Remover(settings, database, journal, self.runtimes)
        self._drained = anyio.Event()
        self._chores: list[tuple[anyio.CancelScope, anyio.Event]] = []

    async def open(self) -> None:
        """Join the other hosts, see to what a dead one left, and begin the background work."""
        self.cluster.join()
        self.cluster.check_peers()
        self.runtimes.review()
        merges = partial(finish_merges, self.database, self.settings.home)
        keeping = (self.keep_in_step, self.keep_tidy, self.keep_removing, self.keep_snapshots_fresh)
        for chore in (*keeping, self.dispatcher.run, merges):
            self._chores.append(handles := (anyio.CancelScope(), anyio.Event()))
            start_task(partial(run_within, chore, *handles))

    async def close(self) -> None:
        """Drain, wait until the background work is out of the stores, and give up the lease."""
        await self.drain(self.settings.drain_timeout)
        for scope, _ in self._chores:
            scope.cancel()
        for _, ended in self._chores:
            await ended.wait()
        self.cluster.leave()

    async def drain(self, timeout: float) -> None:
        """End all work and every stream. Safe to repeat."""
        self.cluster.begin_draining()
        await self.runtimes.drain(timeout)
        await self.logins.stop_all()
        self.database.notifier.close()
        self._drained.set()
        await self.forwarder.close()

    async def keep_in_step(self) -> None:
        """Follow the other hosts' coming and going and their requests, and keep this lease."""
        changes = self.database.notifier.changes(HOSTS)
        while not self._drained.is_set():
            with tried_again("reviewing the hosts"):
                await self._review()
            with anyio.move_on_after(self.cluster.review_seconds):
                await anext(changes, None)

    async def _review(self) -> None:
        if self.cluster.lapsed:
            await self.runtimes.abandon_all()
            if self._drained.is_set():
                return
            self.cluster.join()
        if self.cluster.review():
            start_task(self._stop_barred)  # The host that left may have been about to.
        self.forwarder.drop_departed()
        self.runtimes.review()

    async def _stop_barred(self) -> None:
        while not self._drained.is_set():
            with tried_again("stopping barred runtimes"):
                await self.dispatcher.stop_barred()
                return
            await anyio.sleep(_TIDY_SECONDS)

    async def keep_tidy(self) -> None:
        """Do what was put off or has failed, every second. No chore's error holds up another."""
        while not self._drained.is_set():
            self.runtimes.record_endings()
            with tried_again("completing the audit"):
                catch_up(self.database)
                self._owed.write()
            self.dispatcher.dispatch()
            if self.cluster.leads:
                with tried_again("removing old idempotency keys"):
                    self._keys.sweep()
            with tried_again("ending unattended sign-ins"):
                await self.logins.drop_unattended()
            with anyio.move_on_after(_TIDY_SECONDS):
                await self._drained.wait()

    async def keep_snapshots_fresh(self) -> None:
        """Remove old snapshots. That may wait for a busy store, so it is no chore of the above."""
        while not self._drained.is_set():
            with tried_again("removing old snapshots"):
                await run_sync(sweep_snapshots, self.settings.home)
            with anyio.move_on_after(_SWEEP_SECONDS):
                await self._drained.wait()

    async def keep_removing(self) -> None:
        """Remove what was deleted, which may take long, and fill the reserve once there is room."""
        while not self._drained.is_set():
            if self.cluster.leads:
                with tried_again("removing what was deleted"):
                    await self._remover.remove_deleted()
                with tried_again("removing attachments' contents"):
                    self._remover.collect_contents()
                await run_sync(reserve.hold_back, self.settings.home, self.settings.reserve)
            with anyio.move_on_after(_TIDY_SECONDS):
                await self._drained.wait()

    async def make_room(self) -> None:
        """See that a request to remove things can be recorded, even on a full disk."""
        await run_sync(reserve.make_room, self.settings.home, reserve.TO_REMOVE)


@asynccontextmanager
async def open_host(settings: Settings, metrics: Metrics) -> AsyncIterator[Host]:
    home = settings.home
    with ExitStack() as held:
        reserve.make_room(home, reserve.TO_OPEN)
        held.enter_context(_home.hold(home, shared=bool(settings.database)))
        database = held.enter_context(closing(open_database(settings)))
        cluster = Cluster(settings, database)
        held.callback(cluster.leave)
        database.migrate(home)
        unlock(database, home)
        journal = open_journal(settings, database)
        held.callback(journal.close)
        make_shrinkable(settings)
        reserve.hold_back(home, settings.reserve)
        host = Host(settings, metrics, cluster, database, journal)
        database.loop = asyncio.get_running_loop()
        try:
            await as_fiber(host.open())
            yield host
        finally:
            with anyio.CancelScope(shield=True):
                await as_fiber(host.close())
