"""The two servers under measurement, each in its own process with a fresh home."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.host_reader import Reader
from benchmarks.measure import CHECKOUT, FIREHOSE, python_path
from meshkit.client import SyncClient

TOOLS = Path(__file__).parents[1] / ".tools" / "bin"
TOKEN = "benchmark-" * 4


@contextmanager
def serving(command, **variables):
    """Gives the server's URL, home and process, once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with tempfile.TemporaryDirectory() as home:
        path = os.pathsep.join([str(TOOLS), os.environ["PATH"]])
        process = psutil.Popen(
            [*command, "--host", address[0], "--port", str(address[1])],
            env={"HOME": home, "PATH": path, **variables},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(address):
                    break
                time.sleep(0.05)
            else:
                sys.exit(f"{command[0]} exited with code {process.returncode}")
            yield f"http://{address[0]}:{address[1]}", Path(home), process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def cpu_seconds(process):
    """Read a process's CPU clock, by Linux's id for it. /proc counts only hundredths."""
    return time.clock_gettime(~process.pid << 3 | 2)


def loss_row(figure, ours, theirs):
    result = "**missed**" if ours else "met"
    print(f"| {figure} | {ours:,} | {theirs:,} | | none | {result} |", flush=True)


class Host:
    """`meshkit serve` as it comes, with the journal on disk and the sandbox.

    A runtime is a project's member under audit, read with a viewer's token, unless `standalone`.
    """

    worst_loss = 0

    def __init__(self, url, home, process, client):
        self.url, self.process, self.client = url, process, client
        self._work = work = home / "work"
        work.mkdir()
        for provider in ("claude-code", "acp"):
            client.agents.put(provider, provider=provider, command=FIREHOSE)
        self._project = client.projects.create("benchmark", cwd=work).id
        self._viewer = client.access.issue_token(self._project, "viewer", conversations=True).secret

    def launch(self, provider, view, *, standalone=False):
        """Returns a runtime, its `subscribe()`, and its `prompt(text)`, which doesn't wait."""
        client = self.client
        if standalone:
            session, token = client.sessions.create("benchmark").id, TOKEN
            runtime = client.runtimes.start(provider, session=session, cwd=self._work)
        else:
            session, token = client.projects.create_session(self._project, "one").id, self._viewer
            member = client.members.add(session, provider, name=f"m{uuid.uuid4().hex}").member.id
            runtime = client.launches.resume(session, member).launch.runtime
        route = "raw" if view == "raw" else "convenience"
        url = f"{self.url}/v1/mesh/sessions/{runtime.id}/stream/{route}"
        url += f"?transcriptTargetId={session}{'&append=true' * (view == 'append')}"
        raw_end = b"stopReason" if provider == "acp" else b"total_cost_usd"

        def subscribe():
            headers = {"authorization": f"Bearer {token}"}
            return Reader(url, headers, raw_end if view == "raw" else b'"turn-end"')

        return runtime, subscribe, lambda text: client.runtimes.send(runtime, text)

    @contextmanager
    def conversation(self, provider, view):
        runtime, *controls = self.launch(provider, view)
        try:
            yield controls
        finally:
            self.client.runtimes.stop(runtime)


class Peer:
    """sandbox-agent with one worker thread, which takes less CPU than its default."""

    worst_loss = 0

    def __init__(self, url, home, launcher):
        agents = home / ".local/share/sandbox-agent/bin/agent_processes"
        agents.mkdir(parents=True, exist_ok=True)
        (agents / "pi-acp").symlink_to(FIREHOSE)
        self.url = url
        (self.process,) = launcher.children()
        self._numbers = itertools.count()

    @contextmanager
    def conversation(self):
        url = f"{self.url}/v1/acp/s{next(self._numbers)}"
        with httpx.Client(trust_env=False, timeout=300) as http, ThreadPoolExecutor() as pool:

            def call(method, query="", **params):
                frame = {"jsonrpc": "2.0", "id": next(self._numbers), "method": method}
                reply = http.post(url + query, json=frame | {"params": params})
                return reply.raise_for_status().json()["result"]

            call("initialize", "?agent=pi", protocolVersion=1)
            session = call("session/new", cwd="/", mcpServers=[])["sessionId"]

            def prompt(text):
                blocks = [{"type": "text", "text": text}]
                pool.submit(call, "session/prompt", sessionId=session, prompt=blocks)

            # Its DELETE can hang, so the idle agent is left until the server ends.
            yield (lambda: Reader(url, {}, b"stopReason")), prompt


@contextmanager
def meshkit_serve(*flags, **variables):
    """Gives what `serving` does, and the operator's client."""
    command = [sys.executable, "-m", "meshkit_host.cli", "serve", *flags]
    with (
        serving(command, MESHKIT_TOKEN=TOKEN, **variables) as (url, home, process),
        SyncClient(url, token=TOKEN) as client,
    ):
        yield url, home, process, client


@contextmanager
def host(checkout=CHECKOUT, *flags):
    with meshkit_serve(*flags, PYTHONPATH=python_path(checkout)) as server:
        yield Host(*server)


@contextmanager
def peer():
    if not (program := TOOLS / "sandbox-agent").exists():
        sys.exit("sandbox-agent is not installed; run scripts/install-providers --peers")
    command = [program, "server", "--no-token", "--no-telemetry"]
    with serving(command, TOKIO_WORKER_THREADS="1") as server:
        yield Peer(*server)
