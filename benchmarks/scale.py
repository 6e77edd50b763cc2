"""One host with many runtimes at once, and with a burst ten times as long."""

import functools
import re
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.host_servers import host
from benchmarks.measure import heading, interleaved, row

RUNTIMES, RATE, SECONDS = 200, 20, 60
SHORT, LONG = 100_000, 1_000_000


def cpu_seconds(server):
    return sum(server.process.cpu_times()[:2])


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def supervisors_megabytes(server):
    """The private memory of the watchdogs and sandboxes, without the agents."""
    children = server.process.children(recursive=True)
    ours = [child for child in children if "firehose" not in "".join(child.cmdline()[1:2])]
    return sum(child.memory_full_info().uss for child in ours) / 2**20


def report_crowd():
    frames = RATE * SECONDS
    with host() as server, ExitStack() as running:
        idle = peak_megabytes(server)
        conversations = [
            running.enter_context(server.conversation("claude-code", "append"))
            for _ in range(RUNTIMES)
        ]
        readers = [subscribe() for subscribe, _ in conversations]
        cpu, began = cpu_seconds(server), time.monotonic_ns()
        for _, prompt in conversations:
            prompt(f"count={frames} rate={RATE}", wait=False)
        seconds = (max(reader.wait() for reader in readers) - began) / 1e9
        cpu = cpu_seconds(server) - cpu
        peak, supervisors = peak_megabytes(server), supervisors_megabytes(server)
    delays = [delay / 1e6 for reader in readers for delay in reader.delays().values()]
    figures = {
        f"Frames lost of {RUNTIMES * frames:,} (target: none)": RUNTIMES * frames - len(delays),
        "Median latency, ms": statistics.median(delays),
        "99th percentile of latency, ms": statistics.quantiles(delays, n=100)[-1],
        "The host's CPU, cores": cpu / seconds,
        "The host's memory with no runtime, MB": idle,
        "The host's memory for each runtime, MB": (peak - idle) / RUNTIMES,
        "Watchdog and sandbox for each runtime, MB": supervisors / RUNTIMES,
    }
    print(f"\n### {RUNTIMES} runtimes at {RATE} frames a second, each with a subscriber\n")
    print("| Figure | meshkit |\n| --- | ---: |")
    for figure, value in figures.items():
        print(f"| {figure} | {value:.3g} |", flush=True)


def burst_on_a_new_host(count):
    with host() as server, server.conversation("claude-code", "append") as (subscribe, prompt):
        reader, cpu = subscribe(), cpu_seconds(server)
        prompt(f"count={count}", wait=False)
        reader.wait()
        figures = {"cpu": cpu_seconds(server) - cpu, "memory": peak_megabytes(server)}
    if len(reader.delays()) != count:
        raise AssertionError("the burst came incomplete")
    return figures


def main():
    report_crowd()
    heading(f"Host, a burst of {LONG:,} frames", f"{SHORT:,} frames")
    bursts = {count: functools.partial(burst_on_a_new_host, count) for count in (LONG, SHORT)}
    long, short = interleaved(bursts).values()
    row("CPU seconds", long["cpu"], short["cpu"], "at most", 11)
    row("Peak memory, MB", long["memory"], short["memory"], "at most", 1)
