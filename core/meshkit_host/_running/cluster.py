"""This host among those that share its records. On SQLite it is the only one, and never lapses."""

import logging
import secrets
import socket
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any

import anyio
import sqlalchemy as sa

from meshkit import InvalidOption, LaunchError
from meshkit.hosting import Deadline, private_folder
from meshkit.wire import new_id
from meshkit_host._base import home
from meshkit_host._base.errors import StoreError
from meshkit_host._base.logs import report
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import Wakeup
from meshkit_host._running.address import is_loopback, listen_for_peers
from meshkit_host._store.database import Database
from meshkit_host._store.tables.cluster import HOSTS, HostRow, hosts
from meshkit_host._store.tables.runtimes import runtimes

LEASE_RANGE = (2, 3600)
_SOCKET_FILE = "host.sock"


class Cluster:
    """This host's lease, and what it knows of the other hosts."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.id = new_id("host")
        self.peers: dict[str, HostRow] = {}
        """The other hosts by id, as of the latest `review`."""
        self.listener: socket.socket | None = None
        """Where they reach this one."""
        self.socket_file = settings.home.resolve() / _SOCKET_FILE
        """Where the runtimes of this host reach it."""
        self.departed = Wakeup()
        """Notified when another host has gone."""
        self.review_seconds = 1.0
        self._settings = settings
        self._database = database
        self._lease = None
        self._url = ""
        self._held = ExitStack()
        self._eldest = self._draining = False
        self._reviewed = Wakeup()
        if database.server:
            from meshkit_host._running.lease import Lease

            if not LEASE_RANGE[0] <= settings.lease <= LEASE_RANGE[1]:
                raise InvalidOption("the lease must be from {} to {} seconds".format(*LEASE_RANGE))
            self._lease = Lease(database, database.server, self.id, settings.lease)
            self.review_seconds = self._lease.interval
            self.listener, self._url = listen_for_peers(settings.peer_address)
            self._held.enter_context(self.listener)
            # The home is every host's.
            self.socket_file = self._held.enter_context(private_folder()) / _SOCKET_FILE

    @property
    def deadline(self) -> Deadline | None:
        """The deadline for the watchdog of each provider that starts now."""
        return self._lease.deadline if self._lease else None

    @property
    def secret(self) -> str | None:
        return self._lease.secret if self._lease and not self.lapsed else None

    def proof(self, secret: str) -> str:
        """Return what a request to the host with this secret must show. No dump gives it away."""
        assert self._database.cipher, "the records haven't been unlocked"
        return self._database.cipher.sign(secret)

    @property
    def lapsed(self) -> bool:
        """Whether its lease is over: its providers are dead, and it must join again to commit."""
        return self._lease is not None and not self._lease.deadline.remaining

    @property
    def leads(self) -> bool:
        """Whether work that belongs to no runtime is this host's. It goes to the eldest."""
        return self._eldest and not (self._draining or self.lapsed)

    def join(self) -> None:
        if self._lease:
            about = {
                "url": self._url,
                "machine": socket.gethostname(),
                "home": home.identity(self._settings.home),
                "max_runtimes": self._settings.max_runtimes,
                "draining": self._draining,
            }
            self._eldest = False
            self._lease.take(secrets.token_urlsafe(32), about)
            report("host joined", hostId=self.id, peerUrl=self._url)
        self.review()

    def check_peers(self) -> None:
        """Catch the two usual mistakes in setting up a second machine."""
        for peer in self.peers.values():
            apart = is_loopback(peer.url) != is_loopback(self._url)
            if peer.machine != socket.gethostname() and (apart or not self._settings.peer_address):
                raise LaunchError(
                    f"a host on {peer.machine} uses this database, and is out of reach; "
                    "give each a --peer-address"
                )
            if peer.home != home.identity(self._settings.home):
                what = "another host has another home; they must share one, at the same path"
                report(what, level=logging.WARNING, hostId=peer.id)

    def review(self) -> bool:
        """Remove the hosts whose lease has expired. Returns whether any is newly gone."""
        for host_id in self._lease.remove_expired() if self._lease else ():
            report("host lost", level=logging.WARNING, hostId=host_id)
        present = []
        if self._lease:
            with self._database.read() as tx:
                present = tx.rows(hosts.select().order_by(hosts.c.joined_at))
        known, self.peers = self.peers, {row.id: row for row in present if row.id != self.id}
        self._eldest = next((row.id for row in present if not row.draining), self.id) == self.id
        self._reviewed.notify()
        if gone := {p.secret for p in known.values()} - {p.secret for p in self.peers.values()}:
            self.departed.notify()
        return bool(gone)

    def present(self) -> sa.Select[tuple[str]]:
        """The ids of the other hosts, for a query. Rows in SQLite could only be a backup's."""
        return sa.select(hosts.c.id).where(hosts.c.id != self.id if self._lease else sa.false())

    def is_emptiest(self) -> bool:
        """Whether no host that takes work has a smaller share of its runtimes in use."""
        if not (others := [peer for peer in self.peers.values() if not peer.draining]):
            return True
        count = sa.select(runtimes.c.host_id, sa.func.count()).group_by(runtimes.c.host_id)
        with self._database.read() as tx:
            running = dict(tx.all(count.where(runtimes.c.state != "terminal")))
        own = min(1, running.get(self.id, 0) / self._settings.max_runtimes)
        return all(own <= running.get(peer.id, 0) / peer.max_runtimes for peer in others)

    async def while_leading(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Start the work each time that this host comes to lead, and cancel it when it stops to."""
        while True:
            while not self.leads:
                await self._reviewed.wait()
            secret = self.secret
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(work)
                while self.leads and self.secret == secret:
                    with anyio.move_on_after(self.deadline.remaining if self.deadline else None):
                        await self._reviewed.wait()
                tasks.cancel_scope.cancel()

    def begin_draining(self) -> None:
        """Tell the others to stop leaving work to this host."""
        was_draining, self._draining = self._draining, True
        self._reviewed.notify()
        if not was_draining and self.secret:
            with suppress(StoreError), self._database.write(HOSTS) as tx:
                tx.execute(hosts.update().filter_by(id=self.id).values(draining=True))
                tx.notify(HOSTS)

    def leave(self) -> None:
        """Give up the lease. This host's runtimes must have ended. Safe to repeat."""
        self._held.close()
        if self._lease and self._lease.secret and not self._lease.released.is_set():
            with suppress(StoreError):  # Then the lease runs out by itself.
                self._lease.release()
