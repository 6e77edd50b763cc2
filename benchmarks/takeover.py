"""How long a host on PostgreSQL takes to mark the runtime of a failed one as lost."""

import signal
import tempfile
import time

from benchmarks.host_servers import meshkit_serve
from benchmarks.measure import heading, row
from tests import postgres

LIMIT = 15


def seconds_until_lost(failure):
    with postgres.database() as database, tempfile.TemporaryDirectory() as folder:
        shared = {"MESHKIT_DATABASE": database, "MONAD_HOME": f"{folder}/home"}
        with (
            meshkit_serve(**shared) as (_, work, failing, owner),
            meshkit_serve(**shared) as (_, _, _, other),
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
    heading("Seconds until a failed host's runtime is marked lost", "Limit")
    slowest = max(map(seconds_until_lost, (signal.SIGKILL, signal.SIGSTOP)))
    row("After `kill -9` or a freeze, whichever takes longer", slowest, LIMIT, "at most", 1)
