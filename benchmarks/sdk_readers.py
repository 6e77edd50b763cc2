"""Reads one turn of the fake agent through one library, in a process of its own, and measures it.

Usage: python -m benchmarks.sdk_readers LIBRARY FIREHOSE COUNT RATE
"""

import asyncio
import contextlib
import json
import resource
import statistics
import sys
import time
from pathlib import Path


class Meter:
    def __init__(self, count, rate):
        self.prompt = f"count={count} rate={rate}"
        self._count = count
        self._timed = rate > 0
        self._seen = 0
        self._delays = []
        self.figures = {}

    def start(self):
        self._cpu = time.process_time()

    def take(self, text):
        """`text` is one or more whole chunks, each of which begins `#<number>@<time>;`."""
        if text and not text.startswith(f"#{self._seen}@"):
            raise AssertionError(f"chunk {self._seen} is missing or out of order")
        self._seen += text.count("#")
        if self._timed:
            now = time.monotonic_ns()
            self._delays += [now - int(c.split(";")[0]) for c in text.split("@")[1:]]

    def stop(self, texts=()):
        """`texts` are checked after the clock has stopped."""
        cpu = time.process_time() - self._cpu
        for text in texts:
            self.take(text)
        if self._seen != self._count:
            raise AssertionError(f"{self._seen} of {self._count} chunks arrived")
        self.figures = {
            "frames_per_cpu_second": self._count / cpu,
            "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
            "latency_ms": statistics.median(self._delays or [0]) / 1e6,
        }


async def read_meshkit(provider, firehose, meter):
    import meshkit

    async with meshkit.connect(provider, command=[firehose]) as agent:
        meter.start()
        turn, lengths = await agent.send(meter.prompt), {}
        async for operation in turn.operations():
            if isinstance(operation, meshkit.Append):
                meter.take(operation.text)
                lengths[operation.event_id] += len(operation.text)
            elif (event := operation.event).kind == "assistant-message":
                meter.take(event.text[lengths.get(event.id, 0) :])
                lengths[event.id] = len(event.text)
        meter.stop()
        meter.figures["peak_megabytes"] += supervisors_megabytes(firehose)


def read_meshkit_run(firehose, meter):
    """Measure a whole `meshkit run --json`, after one that has loaded what it imports."""
    from meshkit_host.cli import main

    def run(prompt):
        with Path("events").open("w") as file, contextlib.redirect_stdout(file):
            assert main(["run", "claude-code", prompt, "--command", firehose, "--json"]) == 0

    def printed():
        for event in map(json.loads, Path("events").read_bytes().splitlines()):
            if event["kind"] == "assistant-message":
                yield event["text"]

    run("count=1")
    meter.start()
    run(meter.prompt)
    meter.stop(printed())


def supervisors_megabytes(firehose):
    """The private memory of the watchdog and bubblewrap, which the peers don't run."""
    import psutil

    children = psutil.Process().children(recursive=True)
    ours = [child for child in children if child.cmdline()[1:2] != [firehose]]
    return sum(child.memory_full_info().uss for child in ours) / 2**20


async def read_claude_agent_sdk(firehose, meter):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, StreamEvent

    options = ClaudeAgentOptions(cli_path=firehose, include_partial_messages=True)
    async with ClaudeSDKClient(options) as client:
        meter.start()
        await client.query(meter.prompt)
        async for message in client.receive_response():
            if isinstance(message, StreamEvent) and "delta" in message.event:
                meter.take(message.event["delta"]["text"])
        meter.stop()


async def read_acp_sdk(firehose, meter):
    import acp

    class Client:
        async def session_update(self, session_id, update, **_):
            meter.take(update.content.text)

    async with acp.spawn_agent_process(Client(), firehose) as (connection, _):
        await connection.initialize(protocol_version=1)
        session = await connection.new_session(cwd="/", mcp_servers=[])
        meter.start()
        await connection.prompt(
            session_id=session.session_id,
            prompt=[acp.schema.TextContentBlock(type="text", text=meter.prompt)],
        )
        meter.stop()


if __name__ == "__main__":
    library, firehose, count, rate = sys.argv[1:]
    meter = Meter(int(count), int(rate))
    peers = {"claude-agent-sdk": read_claude_agent_sdk, "agent-client-protocol": read_acp_sdk}
    if library in peers:
        asyncio.run(peers[library](firehose, meter))
    elif library == "meshkit-run":
        read_meshkit_run(firehose, meter)
    else:
        asyncio.run(read_meshkit(library, firehose, meter))
    print(json.dumps(meter.figures))
