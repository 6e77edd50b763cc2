"""Two hosts and their clients go through a seeded series of faults: each kind once, or more.

The seed fixes the faults and their order. Where each strikes in the work is up to the scheduler.
"""

import os
import random
import time
from collections import Counter
from contextlib import closing, suppress

import psycopg
import pytest

from tests.faults.checks import CHECKS
from tests.faults.clients import Clients
from tests.faults.faults import FAULTS
from tests.faults.site import Site
from tests.support import wait_until

COUNT = int(os.environ.get("MESHKIT_FAULTS", len(FAULTS)))
SEED = int(os.environ.get("MESHKIT_FAULT_SEED", "1"))
PATIENCE = 120
_WAITING = """
SELECT 1 FROM deliveries WHERE starts_turn AND state IN ('queued', 'delivered', 'visible')
UNION SELECT 1 FROM inputs WHERE state IN ('queued', 'sent', 'running')
"""
_RUNNING = "SELECT id, session_id FROM runtimes WHERE state != 'terminal'"


def series(chance):
    faults = []
    while len(faults) < COUNT:
        faults += chance.sample(FAULTS, len(FAULTS))
    return faults[:COUNT]


def completed_turns(site):
    """By agent. This also does what a service manager would for a database that has crashed."""
    query = """
    SELECT agent_name, count(*) FROM inputs JOIN runtimes ON runtimes.id = runtime_id
    WHERE outcome = 'completed' GROUP BY agent_name"""
    while True:
        with suppress(psycopg.OperationalError):
            return Counter(dict(site.query(query)))
        if not site.postgres.is_running():
            site.postgres.start()


def await_recovery(site, clients):
    """Every agent completes a turn again, with nobody's help but that of the clients."""
    before = completed_turns(site)

    def recovered():
        time.sleep(0.4)
        clients.raise_failures()
        assert [api.process.poll() for api in site.hosts] == [None, None]
        return len(completed_turns(site) - before) == 3

    wait_until(recovered, PATIENCE)


def wind_down(site, clients):
    clients.stop_writing()

    def all_done():
        time.sleep(0.2)
        clients.request("POST", f"{site.solo.path}/resume", allowed=[409], **site.solo.scope)
        return not site.query(_WAITING)

    wait_until(all_done, PATIENCE)
    for index in range(2):
        site.processes_of(index)
    for runtime, session in site.query(_RUNNING):
        clients.request("POST", f"/v1/mesh/sessions/{runtime}/stop", transcriptTargetId=session)
    epochs = {epoch for (epoch,) in site.query("SELECT id FROM runtime_epochs")}
    wait_until(lambda: clients.raise_failures() or epochs <= clients.finished, PATIENCE)


@pytest.mark.slow
@pytest.mark.timeout(300 + 60 * COUNT)
def test_nothing_is_lost_doubled_or_left_running(tmp_path):
    chance = random.Random(SEED)
    with closing(Site(tmp_path / "home", disk_mib=256 + COUNT)) as site:
        site.open()
        with closing(Clients(site, SEED)) as clients:
            await_recovery(site, clients)
            for number, fault in enumerate(series(chance), 1):
                time.sleep(chance.uniform(0, 0.5))
                print(f"{number}: {fault.__name__}", flush=True)
                # Its own generator, so that what one fault draws doesn't shift the next.
                fault(site, clients, random.Random(chance.random()))
                completed_turns(site)
                # Some strike while the hosts are still recovering from the last.
                if chance.random() < 0.7 or number == COUNT:
                    await_recovery(site, clients)
            wind_down(site, clients)
            broken = []
            for check in CHECKS:
                try:
                    print(f"{check.__name__}: {check(site, clients)}", flush=True)
                except (AssertionError, pytest.fail.Exception) as exc:
                    broken.append(f"{check.__name__}: {exc}")
            assert not broken, "\n".join(broken)
