"""The longest silence of a stream of 100 frames a second, while the host does heavy work."""

import base64
import itertools
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from benchmarks.host_servers import TOKEN, Host
from benchmarks.records import PLAIN, host, post_messages
from meshkit.client import SyncClient
from meshkit.wire import MAX_BYTES, new_id
from meshkit_host import Settings
from meshkit_host._base.open_files import raise_file_limit
from tests.host.hosting import RuntimeApi
from tests.host.teams import Team

RATE, TARGET_MS = 100, 100
REVIEWS, MEMBERS, STREAMS, CHAIN, FILES, MESSAGES = 100, 10, 1000, 500, 10, 3000
JSON = {"content-type": "application/json"}


def send(api, method, path, body, status=200, **headers):
    reply = api.request(method, path, content=body, headers=JSON | headers, timeout=120)
    assert reply.status_code == status, reply.text


def at_once(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        list(pool.map(work, items))


def until(condition):
    while not condition():
        time.sleep(0.1)


def nothing(served, timed):
    with timed("Nothing else"):
        time.sleep(2)


def large_requests(served, timed):
    agent = {"name": "large", "provider": "demo"}
    wrong = {"mcpServers": {str(n): {"command": "x", "args": [[]] * 1000} for n in range(9)}}
    fields = {"args": [1] * 500_000}, {"args": [1] * 15_000_000}, {"adapterSettings": wrong}
    bodies = [json.dumps({"agent": agent | one}, separators=(",", ":")).encode() for one in fields]
    with timed("Refusing bodies of up to 15 million numbers, or of 9,000 wrong items"):
        for body in bodies:
            send(served.api, "PUT", "/v1/mesh/agents/large", body, 400)
    with timed("The first read of the OpenAPI document"):
        served.api.ok("GET", "/openapi.json")


def work(served, timed):
    api, team = served.api, Team(served.api)
    for number in range(MEMBERS):
        team.add(f"member{number}")
    for _ in range(REVIEWS):
        task = api.ok("POST", f"{team.path}/tasks", {"text": "Look", "review": True})["task"]
        finish = {"move": "finish", "evidence": "Checked", "expectedVersion": task["version"]}
        api.ok("POST", f"{team.path}/tasks/{task['id']}/move", finish)
    with timed(f"The inbox with {REVIEWS} reviews and {MEMBERS} members, in five consoles"):
        at_once(lambda _: api.ok("GET", "/v1/inbox"), range(5))
    with timed(f"Making a chain of {CHAIN} tasks, and reading it"):
        last = []
        for _ in range(CHAIN):
            added = api.ok("POST", f"{team.path}/tasks", {"text": "Next", "dependsOn": last})
            last = [added["task"]["id"]]
        api.ok("GET", f"{team.path}/work")


def streams(served, timed):
    api, team = served.api, Team(served.api)
    request = f"GET {team.path}/mesh-state/stream HTTP/1.1\r\nhost: localhost\r\n"
    request += f"authorization: Bearer {TOKEN}\r\n\r\n"

    def hear(stream, word):
        while word not in (data := stream.recv(65536)):
            assert data, "the stream ended"

    with ExitStack() as opened:
        sockets = []
        for _ in range(STREAMS):
            address = api.base_url.host, api.base_url.port
            sockets.append(opened.enter_context(socket.create_connection(address, 60)))
            sockets[-1].sendall(request.encode())
            hear(sockets[-1], b"snapshot")
        with timed(f"A post and a task in a session with {STREAMS:,} state streams"):
            team.post("Hello", generate=False)
            api.ok("POST", f"{team.path}/tasks", {"text": "Heard"})
            for stream in sockets:
                hear(stream, b"Heard")


def attachments(served, timed):
    api, team = served.api, Team(served.api)

    def message():
        file = {"name": "large", "dataBase64": base64.b64encode(os.urandom(MAX_BYTES)).decode()}
        return json.dumps({"text": "", "generate": False, "attachments": [file]}).encode()

    def upload(body):
        send(api, "POST", f"{team.path}/messages", body, **{"idempotency-key": new_id("idem")})

    def download(file):
        assert len(api.get(f"{team.path}/attachments/{file['id']}").content) == MAX_BYTES

    bodies = [message() for _ in range(FILES)]
    with timed(f"Uploading {FILES} attachments of 20 MiB at once, and downloading them"):
        at_once(upload, bodies)
        at_once(download, api.ok("GET", f"{team.path}/attachments")["attachments"])
    post_messages(team, MESSAGES)
    with timed(f"Branching, verifying, backing up and deleting them and {MESSAGES:,} messages"):
        branch = api.ok("POST", f"{team.path}/branch", {})["sessionId"]
        api.ok("GET", f"{team.path}/audit/verify")
        backup = [sys.executable, *PLAIN, "backup", served.home / "backup"]
        subprocess.run(backup, env={"HOME": str(served.home)}, check=True, capture_output=True)
        for session in (branch, team.id):
            api.ok("DELETE", f"/v1/sessions/{session}")
        kept = served.home / ".meshkit" / "attachments"
        until(lambda: not any(path.is_file() for path in kept.rglob("*")))


def clean_up(served, timed):
    runtime, subscribe, prompt = served.launch("claude-code", "raw")
    reader = subscribe()
    prompt("count=2000 size=25000 per_message=10")
    reader.wait()
    served.client.runtimes.stop(runtime)
    with timed("Cleaning up a runtime's output of 50 MB"):
        cleaned = served.api.ok("POST", "/v1/mesh/clean-up", {"outputDays": 0, "dryRun": False})
    assert runtime.id in json.dumps(cleaned), cleaned


@contextmanager
def watched(served):
    """Gives a list that gets the arrival times of a stream, which another process reads."""
    runtime, subscribe, prompt = served.launch("acp", "raw")
    ours, theirs = multiprocessing.Pipe()

    def read():
        reader = subscribe()
        theirs.send("subscribed")
        reader.wait()
        theirs.send([at for at, _ in reader.lines()])

    reading, arrivals = multiprocessing.get_context("fork").Process(target=read, daemon=True), []
    reading.start()
    ours.recv()
    prompt(f"count={RATE * 3600} rate={RATE}")
    yield arrivals
    RuntimeApi(served.api, runtime.id, runtime.session_id).post("/interrupt")
    arrivals += ours.recv()
    reading.join()


def main():
    raise_file_limit(Settings())
    spans = {}

    @contextmanager
    def timed(figure):
        began = time.monotonic_ns()
        yield
        time.sleep(0.3)  # What the host does after its reply counts too.
        spans[figure] = began, time.monotonic_ns()

    with host() as (api, process), SyncClient(api.url, token=TOKEN) as client:
        home = api.workspace.parent
        api.workspace.rmdir()  # `Host` makes it.
        served = Host(api.url, home, process, client)
        served.api, served.home = api, home
        with watched(served) as arrivals:
            time.sleep(0.5)
            for case in (nothing, large_requests, work, streams, attachments, clean_up):
                case(served, timed)
    print(f"\n### The longest silence of a stream of {RATE} frames a second\n")
    print("| Meanwhile | ms | Target | Result |\n| --- | ---: | --- | --- |")
    gaps = list(itertools.pairwise(arrivals))
    for figure, (began, ended) in spans.items():
        longest = max(b - a for a, b in gaps if a < ended and b > began) / 1e6
        result = "met" if longest <= TARGET_MS else "**missed**"
        print(f"| {figure} | {longest:.0f} | at most {TARGET_MS} | {result} |", flush=True)
