"""One host with many runtimes at once, each with a subscriber."""

import functools
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.host_servers import cpu_seconds, host, loss_row
from benchmarks.measure import CHECKOUT, RELEASE, export_release, heading, row

_LAUNCHES_AT_ONCE, _REQUESTS_AT_ONCE = 4, 64
_SECONDS = 10
_LONGEST_STOP = 20


def for_each(work, items, at_once=_REQUESTS_AT_ONCE):
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(work, items))


@contextmanager
def crowd(checkout, count, text, view, *flags, standalone=False):
    """Gives the host and its runtimes' readers, once all of them stream."""
    with host(checkout, "--max-runtimes", str(count), *flags) as server:
        launch = functools.partial(server.launch, "claude-code", view, standalone=standalone)
        _, subscribes, prompts = zip(
            *for_each(lambda _: launch(), range(count), _LAUNCHES_AT_ONCE), strict=True
        )
        readers = [subscribe() for subscribe in subscribes]
        for_each(lambda prompt: prompt(text), prompts)
        for reader in readers:
            reader.wait_for_a_chunk()
        yield server, readers


def seconds_to_stop(server):
    began = time.monotonic()
    server.process.terminate()
    if code := server.process.wait():
        raise AssertionError(f"the host exited with code {code}")
    return time.monotonic() - began


def busy(checkout, count=200):
    """The CPU is that of the host's own process, without the agents or the readers."""
    hurried = "--drain-timeout", "0"
    with crowd(checkout, count, "count=1000000 rate=20", "append", *hurried) as (server, readers):
        cpu, began = cpu_seconds(server.process), time.monotonic_ns()
        time.sleep(_SECONDS)
        cpu, ended = cpu_seconds(server.process) - cpu, time.monotonic_ns()
        seconds_to_stop(server)
    delays = [delay for reader in readers for delay in reader.delays(began, ended).values()]
    return {"cores": cpu / (ended - began) * 1e9, "ms": statistics.median(delays) / 1e6}


def beside_the_release():
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = map(busy, (CHECKOUT, export_release(Path(folder, "release"))))
    heading("200 members at 20 frames a second", RELEASE)
    row("The host's CPU, cores", ours["cores"], theirs["cores"], "at most", 0.5)
    row("Median latency, ms", ours["ms"], theirs["ms"], "at most", 1)


def stopping(count=1000, frames=240):
    text = f"count={frames} rate=2"
    with crowd(CHECKOUT, count, text, "raw", standalone=True) as (server, readers):
        all_began = time.monotonic_ns()
        if min([reader.wait() for reader in readers]) - all_began < _SECONDS * 1e9:
            raise AssertionError("the first turn was nearly over when the last began")
        seconds = seconds_to_stop(server)
    heading(f"{count:,} standalone runtimes at 2 frames a second, then SIGTERM", "Limit")
    loss_row("Frames lost", sum(frames - len(reader.delays()) for reader in readers), 0)
    row("Seconds to stop", seconds, _LONGEST_STOP, "at most", 1)


def main():
    beside_the_release()
    stopping()
