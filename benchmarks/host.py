"""The host beside sandbox-agent. The peer always reads ACP, and has only a raw view."""

import functools
import statistics
import time

from benchmarks.host_servers import cpu_seconds, host, loss_row, peer
from benchmarks.measure import heading, interleaved, row

BURST, RATE, SECONDS = 100_000, 200, 2
PEER = "sandbox-agent"
PROVIDERS, VIEWS = ("claude-code", "acp"), ("raw", "upserts", "append")
_MARGIN = 0.25


def burst(server, *how):
    with server.conversation(*how) as (subscribe, prompt):
        reader, began = subscribe(), time.monotonic_ns()
        prompt(f"count={BURST}")
        seconds = (reader.wait() - began) / 1e9
    arrived = len(reader.delays())
    server.worst_loss = max(server.worst_loss, BURST - arrived)  # A median would hide it.
    return {"speed": arrived / seconds}


def steady(server, *how):
    """The CPU is that of the server's own process, between the turn's start and its end."""
    with server.conversation(*how) as (subscribe, prompt):
        reader = subscribe()
        prompt(f"count={int(RATE * (SECONDS + 2 * _MARGIN))} rate={RATE}")
        reader.wait_for_a_chunk()
        time.sleep(_MARGIN)
        cpu = cpu_seconds(server.process)
        time.sleep(SECONDS)
        cpu = cpu_seconds(server.process) - cpu
        reader.wait()
    return {"ms": statistics.median(reader.delays().values()) / 1e6, "cpu": 1000 * cpu / SECONDS}


def compare(measure, ours, theirs):
    """Gives the figures of each protocol's each view, and the peer's from the same rounds."""
    contenders = {
        f"{provider} {view}": functools.partial(measure, ours, provider, view)
        for provider in PROVIDERS
        for view in VIEWS
    }
    *views, peers = interleaved(contenders | {PEER: functools.partial(measure, theirs)}).values()
    return {figure: [view[figure] for view in views] for figure in peers}, peers


def main():
    heading("The host, on its worst view", PEER)
    with host() as ours, peer() as theirs:
        views, peers = compare(steady, ours, theirs)
        row(f"At {RATE}/s: median latency, ms", max(views["ms"]), peers["ms"], "at most", 1.5)
        row(f"At {RATE}/s: CPU, ms a second", max(views["cpu"]), peers["cpu"], "at most", 2)
        views, peers = compare(burst, ours, theirs)
        row("A burst: frames a second", min(views["speed"]), peers["speed"], "at least", 3)
        loss_row("A burst: frames lost, in the worst run", ours.worst_loss, theirs.worst_loss)
