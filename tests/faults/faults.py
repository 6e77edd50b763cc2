"""The faults. Each returns once its cause is over, without waiting for the hosts to recover."""

import errno
import os
import signal
import socket
import time
from contextlib import ExitStack, suppress
from datetime import datetime

import psutil

from tests.faults.site import LEASE
from tests.support import wait_until


def _busy_host(site, chance):
    return chance.choice([index for index in range(2) if site.providers_of(index)] or [0, 1])


def kill_host(site, clients, chance):
    index = _busy_host(site, chance)
    site.hosts[index].process.kill()
    # Sometimes its successor is there before its lease has run out, and sometimes long after.
    time.sleep(chance.choice([0, 0, LEASE]))
    site.start_host(index)


def kill_provider(site, clients, chance):
    running = wait_until(lambda: site.providers_of(0) + site.providers_of(1), 120)
    with suppress(psutil.NoSuchProcess):
        chance.choice(running).kill()


def _freeze(site, index, seconds):
    process = site.hosts[index].process
    process.send_signal(signal.SIGSTOP)
    try:
        site.processes_of(index)
        time.sleep(seconds)
    finally:
        process.send_signal(signal.SIGCONT)


def freeze_host_past_its_lease(site, clients, chance):
    _freeze(site, _busy_host(site, chance), chance.uniform(1.3, 2) * LEASE)


def freeze_host_near_its_deadline(site, clients, chance):
    _freeze(site, _busy_host(site, chance), chance.uniform(0.5, 1.1) * LEASE)


def restart_database(site, clients, chance):
    with site.postgres.stopped(chance.choice(["fast", "immediate"])):
        time.sleep(chance.choice([0, 0, 1, LEASE]))


def drop_connections(site, clients, chance):
    """The database ends one of the hosts' connections after another, busy ones first."""
    drop = """
    SELECT pg_terminate_backend(pid) FROM (
        SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'meshkit%'
        ORDER BY state = 'idle', random() LIMIT 1) chosen"""
    for _ in range(chance.randint(10, 40)):
        site.query(drop)
        time.sleep(chance.uniform(0, 0.1))


def step_clock(site, clients, chance):
    """Back or on, by up to an hour."""
    offset = site.step_clock(chance.choice([-1, 1]) * chance.randint(1, 3600))

    def shows_in_the_records():
        [(at,)] = site.query("SELECT updated_at FROM inputs ORDER BY seq DESC LIMIT 1")
        return abs(datetime.fromisoformat(at).timestamp() - time.time() - offset) < 2

    wait_until(shows_in_the_records, 120)


def fill_disk(site, clients, chance):
    """The database's. It refuses writes, or crashes if it is its log that has no room."""

    def refusals():
        return site.postgres.log.read_text().count("No space left on device")

    before, filler = refusals(), os.open(site.postgres.disk / "filler", os.O_WRONLY)
    try:
        while refusals() == before:
            try:
                os.write(filler, bytes(1 << 20))
            except OSError as exc:
                if exc.errno != errno.ENOSPC:
                    raise
                time.sleep(0.1)
        time.sleep(chance.uniform(0, LEASE))
    finally:
        os.ftruncate(filler, 0)
        os.close(filler)


def stall_readers(site, clients, chance):
    """They take nothing of a flood, on either host, and work must go on regardless."""
    solo, floods = (
        site.solo,
        "SELECT count(*) FROM inputs WHERE state = 'ended' AND preview ~ 'flood'",
    )
    with ExitStack() as readers:
        for api in site.hosts:
            for view in ("raw", "convenience"):
                reader = readers.enter_context(socket.socket())
                reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                reader.connect(("127.0.0.1", api.base_url.port))
                target = f"{solo.path}/stream/{view}?transcriptTargetId={solo.session}"
                headers = f"host: localhost\r\nauthorization: Bearer {api.token}"
                reader.sendall(f"GET {target} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        before = site.query(floods)

        def has_flooded():
            waiting = floods.replace("= 'ended'", "IN ('queued', 'sent', 'running')")
            clients.wants_flood = site.query(waiting) == [(0,)]
            time.sleep(0.2)
            return site.query(floods) > before

        wait_until(has_flooded, 120)
        clients.wants_flood = False


FAULTS = [
    kill_host,
    kill_provider,
    freeze_host_past_its_lease,
    freeze_host_near_its_deadline,
    restart_database,
    drop_connections,
    step_clock,
    fill_disk,
    stall_readers,
]
