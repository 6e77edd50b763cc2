"""The embedding API beside claude-agent-sdk and the official ACP SDK."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import FIREHOSE, heading, interleaved, row

BURST = 100_000
CLAUDE_SDK, ACP_SDK = "claude-agent-sdk", "agent-client-protocol"


def python(*arguments):
    with tempfile.TemporaryDirectory() as home:
        env = {
            "CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK": "1",
            "HOME": home,
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(Path(__file__).parents[1]),
        }
        command = [sys.executable, *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=env, cwd=home))


def read(libraries, count, rate=0):
    run = functools.partial(python, "-m", "benchmarks.sdk_readers")
    contenders = {name: functools.partial(run, name, FIREHOSE, count, rate) for name in libraries}
    return interleaved(contenders).values()


def import_time(statement):
    clock = "time.perf_counter() * 1000"
    code = f"import time; t = {clock}; {statement}; print('{{\"ms\": %f}}' % ({clock} - t))"
    return functools.partial(python, "-c", code)


def main():
    heading("Embedding", "Peer")
    readers = ["claude-code", "meshkit-run", CLAUDE_SDK, "acp", ACP_SDK]
    ours, printed, theirs, ours_on_acp, theirs_on_acp = read(readers, BURST)
    speed, memory = "frames_per_cpu_second", "peak_megabytes"
    row("A burst: frames per CPU second", ours[speed], theirs[speed], "at least", 6)
    row("The same through `meshkit run --json`", printed[speed], theirs[speed], "at least", 5)
    row("The same on ACP", ours_on_acp[speed], theirs_on_acp[speed], "at least", 8)
    row("Peak memory, MB", ours[memory], theirs[memory], "at most", 0.8)
    ours, theirs = read(["claude-code", CLAUDE_SDK], 400, rate=200)
    row("At 200/s: median latency, ms", ours["latency_ms"], theirs["latency_ms"], "at most", 1.5)
    statements = ["from meshkit import connect", "import claude_agent_sdk"]
    ours, theirs = interleaved({text: import_time(text) for text in statements}).values()
    row(f"`{statements[0]}`, ms", ours["ms"], theirs["ms"], "at most", 0.25)
