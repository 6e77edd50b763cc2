"""One host with many runtimes at once, each with a subscriber."""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.host_servers import cpu_seconds, host, loss_row
from benchmarks.measure import CHECKOUT, RELEASE, export_release, heading, row

_LAUNCHES_AT_ONCE = 3
_LONGEST_STOP = 20


def crowd(checkout, *, runtimes, rate, seconds, view):
    """Have each runtime stream for so long, and then send SIGTERM.

    The CPU is that of the host's own process, while all of them stream.
    """
    with host(checkout, "--max-runtimes", str(runtimes)) as server:
        with ThreadPoolExecutor(_LAUNCHES_AT_ONCE) as pool:
            launched = list(pool.map(lambda _: server.launch("claude-code", view), range(runtimes)))
        readers = [subscribe() for _, subscribe, _ in launched]
        first_end = time.monotonic() + seconds
        for _, _, prompt in launched:
            prompt(f"count={rate * seconds} rate={rate}")
        for reader in readers:
            reader.wait_for_a_chunk()
        if (together := first_end - time.monotonic()) < seconds / 10:
            raise AssertionError("the first turn all but ended before the last began")
        cpu = cpu_seconds(server.process)
        time.sleep(together)
        cores = (cpu_seconds(server.process) - cpu) / together
        for reader in readers:
            reader.wait()
        signalled = time.monotonic()
        server.process.terminate()
        if code := server.process.wait():
            raise AssertionError(f"the host exited with code {code}")
        stop = time.monotonic() - signalled
    delays = [delay / 1e6 for reader in readers for delay in reader.delays().values()]
    lost = runtimes * rate * seconds - len(delays)
    return {"cores": cores, "ms": statistics.median(delays), "lost": lost, "stop": stop}


def beside_the_release():
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (
            crowd(checkout, runtimes=200, rate=20, seconds=40, view="append")
            for checkout in (CHECKOUT, export_release(Path(folder, "release")))
        )
    heading("200 runtimes at 20 frames a second", RELEASE)
    row("The host's CPU, cores", ours["cores"], theirs["cores"], "at most", 0.5)
    row("Median latency, ms", ours["ms"], theirs["ms"], "at most", 1)


def a_thousand():
    ours = crowd(CHECKOUT, runtimes=1000, rate=2, seconds=60, view="raw")
    heading("1,000 runtimes at 2 frames a second, then SIGTERM", "Limit")
    loss_row("Frames lost", ours["lost"], 0)
    row("Seconds to stop", ours["stop"], _LONGEST_STOP, "at most", 1)


def main():
    beside_the_release()
    a_thousand()
