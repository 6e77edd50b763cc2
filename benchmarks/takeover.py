"""How long a host on PostgreSQL takes to mark the runtime of a failed one as lost."""

import signal
import sys
import tempfile
import time

from benchmarks.host_servers import TOKEN, serving
from benchmarks.measure import RUNS, heading, row
from meshkit.client import SyncClient
from tests import postgres

LIMIT = 15
FAILURES = {"`kill -9`": signal.SIGKILL, "A freeze": signal.SIGSTOP}


def seconds_until_lost(failure):
    command = [sys.executable, "-m", "meshkit_host.cli", "serve"]
    with postgres.database() as database, tempfile.TemporaryDirectory() as folder:
        shared = {"MESHKIT_TOKEN": TOKEN, "MESHKIT_DATABASE": database}
        shared["MONAD_HOME"] = f"{folder}/home"
        with (
            serving(command, **shared) as (failing_url, work, failing),
            serving(command, **shared) as (other_url, _, _),
            SyncClient(failing_url, token=TOKEN) as owner,
            SyncClient(other_url, token=TOKEN) as other,
        ):
            owner.agents.put("demo", provider="demo")
            session = owner.sessions.create("benchmark").id
            runtime = owner.runtimes.start("demo", session=session, cwd=work)
            failing.send_signal(failure)
            began = time.monotonic()
            while not other.runtimes.get(runtime.id, session=session).lifecycle.termination:
                time.sleep(0.05)
            return time.monotonic() - began


def main():
    heading("Seconds until a failed host's runtime is marked lost, in the worst run", "Limit")
    for name, failure in FAILURES.items():
        row(name, max(seconds_until_lost(failure) for _ in range(RUNS)), LIMIT, "at most", 1)
