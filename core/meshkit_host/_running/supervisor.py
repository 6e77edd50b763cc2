"""Starts, finds and stops runtimes. One that another host owns is reached through its record."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import anyio
import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit.hosting import Journal, ProviderProcess
from meshkit.wire import Failure, RuntimeRole, Termination, new_id
from meshkit_host._base.errors import (
    Elsewhere,
    HostUnavailable,
    Lapsed,
    LimitReached,
    StateConflict,
    StoreError,
)
from meshkit_host._base.fibers import lane
from meshkit_host._base.logs import report
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import Wakeup, start_task, tried_again
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._rules.messages.deliveries import hold_back
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._rules.runtimes.inputs import cancel_queued
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan, Prepared, prepare
from meshkit_host._rules.runtimes.member_turns import turns_of
from meshkit_host._rules.runtimes.other_projects import added_since, shows_any, working_directories
from meshkit_host._rules.runtimes.runtime_audit import record_stop
from meshkit_host._rules.runtimes.views import Views
from meshkit_host._rules.teams.sessions import get_session, require_inside
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.hosted import HostedRuntime, not_running
from meshkit_host._running.recovery import reconcile
from meshkit_host._running.sender import StillHolds
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.scopes import WHOLE_HOST, writing_to
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes

_SHUT_DOWN = Failure(
    code="HOST_SHUT_DOWN", message="the host shut down; resume to carry on", retryable=True
)


class _Outrun(Exception):
    """The runtime has changed since its launch was planned."""


class Supervisor:
    """Holds the runtimes of this host, and records the end of each."""

    def __init__(
        self,
        settings: Settings,
        cluster: Cluster,
        database: Database,
        journal: Journal,
        providers: Providers,
        metrics: Metrics,
    ) -> None:
        self._settings = settings
        self._cluster = cluster
        self._database = database
        self._journal = journal
        self._providers = providers
        self._metrics = metrics
        # A runtime is this host's from before its admission commits until its end has.
        self._admitting: set[str] = set()
        self._admitted = Wakeup()
        self._hosted: dict[str, HostedRuntime] = {}
        self._unrecorded: dict[str, Termination] = {}
        self._ending: dict[str, HostedRuntime] = {}
        self._draining = False
        self.views = Views(cluster.id, self._unrecorded)
        metrics.runtimes.set_function(lambda: len(self._hosted))

    def find(self, runtime_id: str) -> HostedRuntime | None:
        """Return the runtime, if it runs on this host."""
        return None if self._cluster.lapsed else self._hosted.get(runtime_id)

    def here(self) -> list[HostedRuntime]:
        """Return the runtimes that run on this host."""
        return [] if self._cluster.lapsed else list(self._hosted.values())

    def get(self, runtime_id: str) -> HostedRuntime:
        if (hosted := self.find(runtime_id)) is None:
            raise not_running()
        return hosted

    def is_running(self, tx: Transaction, runtime_id: str | None) -> bool:
        """Whether the runtime runs, on whichever host."""
        row = tx.find(runtimes.select().filter_by(id=runtime_id))
        return row is not None and not self.views.termination(row)

    def require_here(self, row: RuntimeRow) -> None:
        """Raise unless the runtime runs on this host, or has ended."""
        if not (self.find(row.id) or self.views.termination(row)):
            raise Elsewhere(row.host_id or "")

    def has_any_in(self, session_id: str) -> bool:
        """Whether a runtime of the session may still write to the records."""
        return bool(self._alive(runtimes.c.session_id == session_id))

    @property
    def is_full(self) -> bool:
        return len(self._hosted) + len(self._admitting) >= self._settings.max_runtimes

    def require_fit(self) -> None:
        """Raise unless the host can take on work."""
        if self._draining:
            raise HostUnavailable("the host is shutting down; try again when it is back")
        if self._cluster.lapsed:
            raise Lapsed
        if self._unrecorded:
            raise StoreError("the records can't be written; free some space on the host's disk")

    async def start(self, session_id: str, plan: LaunchPlan, role: RuntimeRole) -> str:
        """Start a new runtime, and return its id once the provider is ready."""
        prepared = await self.prepare(session_id, plan)
        create = partial(lifecycle.create, session_id=session_id, plan=plan, role=role)
        return await self.launch(session_id, prepared, create)

    async def launch(
        self, session_id: str, prepared: Prepared, create: Callable[[Transaction], RuntimeRow]
    ) -> str:
        """Start the runtime whose row `create` makes. All that it writes commits together."""
        with writing_to(session_id), ExitStack() as in_lane:
            with self._admission(prepared, create) as row:
                in_lane.enter_context(lane(row.id))
                hosted = self._host(row, prepared)
            await hosted.start()
        return hosted.id

    async def resume(self, row: RuntimeRow, *, restart: bool = False) -> bool:
        """Carry on its conversation in a new process. Only `restart` replaces one that runs.

        Returns False if it was running already.
        """
        with lane(row.id):
            return await self._resume(row, restart)

    async def _resume(self, row: RuntimeRow, restart: bool) -> bool:
        def reclaim(tx: Transaction) -> RuntimeRow:
            if self._reread(tx, row).revision != row.revision:
                raise _Outrun
            return row

        with self._database.read() as tx:
            wanted = restart or not self.is_running(tx, row.id)
        while wanted:
            prepared, row = await self._prepare_again(row)
            if row.state == "terminal":
                with suppress(_Outrun):
                    await self.launch(row.session_id, prepared, reclaim)
                    return True
            elif wanted := restart:
                self.require_here(row)
                await self.get(row.id).restart(prepared)
                return True
        # Somebody else's resume may still be under way.
        async for _ in self._database.notifier.changes(row.session_id):
            with self._database.read() as tx:
                row = self._reread(tx, row)
                if row.state != "starting" or self.views.termination(row):
                    break
        return False

    async def stop(self, *unwanted: RuntimeRow) -> None:
        """Stop them at somebody's wish, which also cancels the input that waits for them."""
        try:
            with self._database.write(_scope_of(unwanted)) as tx:
                for runtime in unwanted:
                    cancel_queued(tx, runtime)
                    hold_back(tx, runtime)
                    record_stop(tx, runtime)
        finally:
            await self.end(*(runtime.id for runtime in unwanted))

    async def end(self, *runtime_ids: str | None) -> None:
        """Stop their processes, on whichever host, and leave their input queued."""
        here = [
            hosted for runtime_id in runtime_ids if (hosted := self._hosted.get(runtime_id or ""))
        ]
        others = {*runtime_ids} - {None, *self._hosted, *self._unrecorded}
        try:
            if elsewhere := others and self._alive(runtimes.c.id.in_(others)):
                with self._database.write(_scope_of(elsewhere)) as tx:
                    for runtime in elsewhere:
                        lifecycle.request_stop(tx, runtime.id)
        finally:
            await _stop_all(here)
        for runtime in elsewhere or ():
            await self._await_stop(runtime)

    async def stop_session(self, session_id: str) -> None:
        await self.end(*(row.id for row in self._alive(runtimes.c.session_id == session_id)))

    def review(self) -> None:
        """Mark what a dead host ran as lost, and stop what other hosts have asked for."""
        for asked in self._alive(runtimes.c.stop_requested, runtimes.c.host_id == self._cluster.id):
            if (hosted := self.find(asked.id)) and not hosted.stopping:
                start_task(hosted.stop)
        reconcile(self._database, self._journal, self._cluster, self._is_own)

    def _is_own(self, runtime_id: str) -> bool:
        return any(runtime_id in own for own in (self._admitting, self._hosted, self._ending))

    async def abandon_all(self) -> None:
        """Stop all runtimes after the lease has lapsed. Some host's `review` records their ends."""
        await self._await_admissions()
        await _stop_all(self._hosted.values())
        for runtime_id in list(self._ending):
            with lane(runtime_id):
                self._forget(runtime_id)

    async def drain(self, timeout: float) -> None:
        """Take no more work, give running turns some time, and stop every runtime."""
        self._draining = True
        await self._await_admissions()
        for hosted in self._hosted.values():
            hosted.sender.halt()
        with anyio.move_on_after(timeout):
            while any(hosted.busy or hosted.sender.sending for hosted in self._hosted.values()):
                await anyio.sleep(0.05)
        await _stop_all(self._hosted.values(), _SHUT_DOWN)

    def record_endings(self) -> None:
        """Record the ends that are still owed. One that fails is tried again on the next call."""
        for runtime_id in list(self._unrecorded):
            with lane(runtime_id):
                hosted = self._ending.get(runtime_id)
                if hosted and self._record_end(hosted, self._unrecorded[runtime_id]):
                    self._forget(runtime_id)

    def _record_end(self, hosted: HostedRuntime, termination: Termination) -> bool:
        own = runtimes.c.host_id == self._cluster.id  # An earlier try may have committed unheard.

        def record(tx: Transaction) -> None:
            if tx.count(runtimes, runtimes.c.id == hosted.id, own, lifecycle.ALIVE):
                hosted.record_end(tx, termination)

        with tried_again("recording a runtime's end"):
            self._database.persist(record, hosted.session_id)
            return True
        return False

    def _forget(self, runtime_id: str) -> None:
        self._unrecorded.pop(runtime_id, None)
        self._ending.pop(runtime_id, None)
        self._database.secrets.forget(runtime_id)

    async def prepare(self, session_id: str, plan: LaunchPlan) -> Prepared:
        """Check a planned launch, and raise whatever would keep it from starting."""
        with self._database.read() as tx:
            taken = working_directories(tx) if plan.member else []
        home = self._settings.home
        prepared = await run_sync(prepare, plan, self._providers, home, session_id, taken)
        self.require_fit()
        with self._database.read() as tx:
            session = get_session(tx, session_id)
        if plan.member is None:  # A member may have a working directory of its own.
            require_inside(session, prepared.launch.cwd)
        return prepared

    async def _hide_later_projects(
        self, hosted: HostedRuntime, process: ProviderProcess
    ) -> StillHolds:
        """Restart a member that can read a project which was added since its launch."""
        with self._database.read() as tx:
            known = working_directories(tx)
        adapter, added = hosted.feed.adapter, added_since(process.launch, known)
        if len(added) > 0 and await run_sync(shows_any, adapter, process.launch, added):
            prepared, _ = await self._prepare_again(hosted.turns.row)
            with suppress(StateConflict):  # Somebody else is restarting or stopping it.
                if not hosted.busy:
                    await hosted.restart(prepared)
        return lambda tx: set(working_directories(tx)).issubset(known)

    async def _prepare_again(self, row: RuntimeRow) -> tuple[Prepared, RuntimeRow]:
        # Preparing takes a while, and a first prompt meanwhile changes what there is to resume.
        prepared = None
        while True:
            with self._database.read() as tx:
                row = self._reread(tx, row)
                plan = turns_of(row).plan_next_launch(tx, self._settings.home)
            if prepared and prepared.plan == plan:
                return prepared, row
            prepared = await self.prepare(row.session_id, plan)

    async def _await_stop(self, row: RuntimeRow) -> None:
        with anyio.move_on_after(self._settings.provider_timeout):
            async for _ in self._database.notifier.changes(row.session_id):
                if not self._alive(runtimes.c.id == row.id, runtimes.c.stop_requested):
                    return
        raise StoreError("its host has been asked to stop it, and has yet to record that it has")

    def _alive(self, *conditions: sa.ColumnElement[bool]) -> list[RuntimeRow]:
        with self._database.read() as tx:
            return tx.rows(runtimes.select().where(lifecycle.ALIVE, *conditions))

    def _reread(self, tx: Transaction, row: RuntimeRow) -> RuntimeRow:
        return lifecycle.get_runtime(tx, row.session_id, row.id)

    @contextmanager
    def _admission(
        self, prepared: Prepared, claim: Callable[[Transaction], RuntimeRow]
    ) -> Iterator[RuntimeRow]:
        """Commit a runtime's new epoch, and keep its place here until the block has hosted it."""
        with ExitStack() as place:
            with self._database.write() as tx:
                row = claim(tx)
                self.require_fit()
                if self.is_full:
                    limit = self._settings.max_runtimes
                    raise LimitReached(f"the host has its limit of {limit} runtimes; stop one")
                self._admitting.add(row.id)
                place.callback(self._admitted.notify)
                place.callback(self._admitting.remove, row.id)
                turns_of(row).admit(tx)
                row = lifecycle.begin_epoch(tx, row.id, new_id("oep"), prepared, self._cluster.id)
            yield row

    async def _await_admissions(self) -> None:
        while self._admitting:
            await self._admitted.wait()

    def _host(self, row: RuntimeRow, prepared: Prepared) -> HostedRuntime:
        self._hosted[row.id] = hosted = HostedRuntime(
            row,
            prepared,
            cluster=self._cluster,
            database=self._database,
            journal=self._journal,
            settings=self._settings,
            metrics=self._metrics,
            on_end=self._release,
        )
        if (
            prepared.plan.member
            and prepared.launch.confined
            and "resume" in prepared.adapter.features
        ):
            hosted.sender.before_prompt = partial(self._hide_later_projects, hosted)
        report("runtime starting", meshSessionId=row.id, provider=row.provider)
        return hosted

    def _release(self, hosted: HostedRuntime, termination: Termination) -> None:
        # It stays hosted meanwhile, so nobody sees an end that the records are about to have.
        if self._record_end(hosted, termination):
            self._forget(hosted.id)
        else:
            self._unrecorded[hosted.id], self._ending[hosted.id] = termination, hosted
        del self._hosted[hosted.id]
        self._database.notifier.notify([hosted.session_id])
        self._metrics.ended_runtimes.labels(hosted.feed.adapter.name, termination.kind).inc()
        report(
            "runtime ended",
            level=logging.WARNING if termination.kind == "failed" else logging.INFO,
            meshSessionId=hosted.id,
            kind=termination.kind,
            code=termination.error.code if termination.error else None,
            exitCode=termination.exit_code,
        )


def _scope_of(rows: Iterable[RuntimeRow]) -> str | None:
    sessions = {row.session_id for row in rows}
    return WHOLE_HOST if len(sessions) > 1 else next(iter(sessions), None)


async def _stop_all(running: Iterable[HostedRuntime], cause: Failure | None = None) -> None:
    async with anyio.create_task_group() as tasks:
        for hosted in list(running):
            tasks.start_soon(hosted.stop, cause)
