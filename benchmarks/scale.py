"""One host with many runtimes at once, each with a subscriber."""

import functools
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.host_servers import cpu_seconds, host, loss_row
from benchmarks.measure import CHECKOUT, RELEASE, export_release, heading, row

_REQUESTS_AT_ONCE = 4
_SECONDS = 10
_LONGEST_STOP = 20


def crowd(checkout, *, runtimes, rate, view, standalone=False):
    """Have all the runtimes stream together, end their turns, and then send SIGTERM.

    The CPU is that of the host's own process. It and the latency are of that time together.
    """
    with (
        host(checkout, "--max-runtimes", str(runtimes)) as server,
        ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool,
    ):
        launch = functools.partial(server.launch, "claude-code", view, standalone=standalone)
        launched = list(pool.map(lambda _: launch(), range(runtimes)))
        started, subscribes, prompts = zip(*launched, strict=True)
        readers = [subscribe() for subscribe in subscribes]
        list(pool.map(lambda prompt: prompt(f"count=1000000 rate={rate}"), prompts))
        for reader in readers:
            reader.wait_for_a_chunk()
        cpu, began = cpu_seconds(server.process), time.monotonic_ns()
        time.sleep(_SECONDS)
        cpu, ended = cpu_seconds(server.process) - cpu, time.monotonic_ns()
        list(pool.map(server.interrupt, started))
        for reader in readers:
            reader.wait()
        signalled = time.monotonic()
        server.process.terminate()
        if code := server.process.wait():
            raise AssertionError(f"the host exited with code {code}")
        stop = time.monotonic() - signalled
    delays = [delay for reader in readers for delay in reader.delays(began, ended).values()]
    return {
        "cores": cpu / (ended - began) * 1e9,
        "ms": statistics.median(delays) / 1e6,
        "lost": sum(reader.lost() for reader in readers),
        "stop": stop,
    }


def beside_the_release():
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (
            crowd(checkout, runtimes=200, rate=20, view="append")
            for checkout in (CHECKOUT, export_release(Path(folder, "release")))
        )
    heading("200 members at 20 frames a second", RELEASE)
    row("The host's CPU, cores", ours["cores"], theirs["cores"], "at most", 0.5)
    row("Median latency, ms", ours["ms"], theirs["ms"], "at most", 1)


def a_thousand():
    ours = crowd(CHECKOUT, runtimes=1000, rate=2, view="raw", standalone=True)
    heading("1,000 standalone runtimes at 2 frames a second, then SIGTERM", "Limit")
    loss_row("Frames lost", ours["lost"], 0)
    row("Seconds to stop", ours["stop"], _LONGEST_STOP, "at most", 1)


def main():
    beside_the_release()
    a_thousand()
