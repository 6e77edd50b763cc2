"""The host beside sandbox-agent. The peer always reads ACP, and has only a raw view."""

import functools
import statistics
import time

from benchmarks.host_servers import host, peer
from benchmarks.measure import heading, interleaved, row

BURST, MISSED, LONG_MESSAGE, CHUNK_BYTES = 100_000, 5000, 20_000, 64
PEER = "sandbox-agent"
PROTOCOLS = {"claude-code": "stream-json", "acp": "ACP"}
VIEWS = {"raw": "raw", "upserts": "convenience", "append": "convenience with `append`"}


def burst(server, *how, readers=1):
    """The CPU is that of the server's own process, without the agent or the readers."""
    with server.conversation(*how) as (subscribe, prompt):
        subscribed = [subscribe() for _ in range(readers)]
        cpu, began = sum(server.process.cpu_times()[:2]), time.monotonic_ns()
        prompt(f"count={BURST}")
        seconds = (max(reader.wait() for reader in subscribed) - began) / 1e9
        cpu = sum(server.process.cpu_times()[:2]) - cpu
    arrived = statistics.mean(len(reader.delays()) for reader in subscribed)
    return {"speed": arrived / seconds, "cpu": cpu, "lost": BURST - arrived}


def resume(server, *how):
    with server.conversation(*how) as (subscribe, prompt):
        before = subscribe()
        prompt("count=1")
        before.wait()
        prompt(f"count={MISSED}")
        (after := subscribe(before.last_id())).wait()
    return {"lost": MISSED - len(after.delays())}


def read(server, how, text):
    with server.conversation(*how) as (subscribe, prompt):
        reader = subscribe()
        prompt(text)
        reader.wait()
    return reader


def latency(server, *how):
    delays = read(server, how, "count=400 rate=200").delays()
    return {"ms": statistics.median(delays.values()) / 1e6}


def wire_cost(server, *how, rate):
    reader = read(server, how, f"count={LONG_MESSAGE} per_message={LONG_MESSAGE} rate={rate}")
    if len(reader.delays()) != LONG_MESSAGE:
        raise AssertionError("the long message came incomplete")
    return {"kilobytes": reader.size / 1000}


def compare(measure, ours, theirs):
    """Gives each protocol's and view's title and figures, with the peer's from the same rounds."""
    contenders = {
        f"{protocol}, {title}": functools.partial(measure, ours, provider, view)
        for provider, protocol in PROTOCOLS.items()
        for view, title in VIEWS.items()
    }
    results = interleaved(contenders | {PEER: functools.partial(measure, theirs)})
    peers = results.pop(PEER)
    return [(title, figures, peers) for title, figures in results.items()]


def worst_loss(measure, losses):
    """A median would hide a loss, so the worst run of each server is noted too."""

    def noting(server, *how):
        figures = measure(server, *how)
        losses[server] = max(losses.get(server, 0), figures["lost"])
        return figures

    return noting


def loss_row(figure, ours, theirs):
    result = "**missed**" if ours else "met"
    print(f"| {figure} | {ours:,.0f} | {theirs:,.0f} | | none | {result} |", flush=True)


def report_burst(ours, theirs, readers, speedup):
    heading(f"Host, a burst of {BURST:,} frames to {readers} reader{'s' * (readers > 1)}", PEER)
    losses = {}
    measure = worst_loss(functools.partial(burst, readers=readers), losses)
    for title, figures, peers in compare(measure, ours, theirs):
        row(f"{title}: frames a second", figures["speed"], peers["speed"], "at least", speedup)
        row(f"{title}: CPU seconds", figures["cpu"], peers["cpu"], "at most", 0.5)
    loss_row("Frames lost a reader, in the worst run", losses[ours], losses[theirs])


def main():
    with host() as ours, peer() as theirs:
        report_burst(ours, theirs, readers=1, speedup=1.5)
        report_burst(ours, theirs, readers=10, speedup=5)

        heading("Host, resume and latency", PEER)
        compare(worst_loss(resume, losses := {}), ours, theirs)
        loss_row(f"Lost of {MISSED:,} missed, in the worst run", losses[ours], losses[theirs])
        for title, figures, peers in compare(latency, ours, theirs):
            row(f"{title}: median ms at 200/s", figures["ms"], peers["ms"], "at most", 3)

        heading(f"Host, kilobytes on the wire for a message of {LONG_MESSAGE:,} chunks", "Its text")
        text = LONG_MESSAGE * CHUNK_BYTES / 1000
        cases = {
            (f"{protocol}, {VIEWS[view]}, {pace}", target): functools.partial(
                wire_cost, ours, provider, view, rate=rate
            )
            for provider, protocol in PROTOCOLS.items()
            for view, target in (("append", 3), ("upserts", 30))
            for rate, pace in ((0, "in a burst"), (4000, "at 4,000/s"))
        }
        for (title, target), figures in interleaved(cases).items():
            row(title, figures["kilobytes"], text, "at most", target)
