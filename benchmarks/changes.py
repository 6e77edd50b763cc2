"""What tracking a turn's changes costs, and whether it holds up a host's other streams."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import meshkit
from meshkit.client import SyncClient

FILES = int(os.environ.get("MESHKIT_BENCHMARK_FILES", "20000"))
FILES_IN_EACH, FILE_BYTES, TURNS = 10, 4000, 10
TARGET, LINEAR, STALL = 0.5, 10, 0.1
EDIT = "[[run date +%N >> src/0/0/0.py]]"


def make_tree(top, files):
    for number in range(files // FILES_IN_EACH):
        (folder := top / f"src/{number // 50}/{number}").mkdir(parents=True)
        for name in range(FILES_IN_EACH):
            (folder / f"{name}.py").write_text(os.urandom(FILE_BYTES // 2).hex())
    (top / ".gitignore").write_text("*.log\n")
    (top / "build.log").touch()
    subprocess.run("git init -q && git add .", shell=True, cwd=top, check=True)
    time.sleep(2)  # git reads a file again while it is as new as the index.


def cpu():
    """Seconds spent by the whole machine: what git spends in the sandbox never reaches a parent."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def turn_costs(tree, *, track):
    """The CPU seconds of the first turn and of a later one, each of which edits a file."""
    costs = []
    with meshkit.connect_sync("demo", cwd=tree, approvals="allow", track_changes=track) as agent:
        for _ in range(1 + TURNS):
            start = cpu()
            turn = agent.send(EDIT).wait()
            costs.append(cpu() - start)
            assert len(turn.changes or ()) == track, list(turn)
    return costs[0], statistics.mean(costs[1:])


@contextmanager
def host(home):
    command = [sys.executable, "-m", "meshkit_host.cli", "serve", "--port", "0"]
    os.environ["MONAD_HOME"] = str(home)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            process.stdout.readline()
            with SyncClient() as client:
                yield client
        finally:
            process.terminate()


def longest_delay(tree, home):
    """How late a stream's pieces come, at worst, while a member's turns in the tree are tracked."""
    with host(home) as client:
        client.agents.put("demo", provider="demo", settings={"approvals": "all"})
        project = client.projects.create("shop", cwd=str(tree))
        session = client.projects.create_session(project.id, "work").id
        client.members.add(session, "demo")
        with client.connect("demo", cwd=home.parent) as bystander:
            arrivals = []
            turn = bystander.send("[[loop [[slow 1000]]]]")  # A piece each tenth of a second.

            def listen():
                arrivals.extend(time.monotonic() for _ in turn.operations())

            (listener := threading.Thread(target=listen)).start()
            for _ in range(3):
                message = client.sessions.post(session, EDIT)
                client.deliveries.fan_out(session, message, wait=True)
            assert client.diffs.get(session).members
            bystander.interrupt()
            listener.join()
    return max(later - earlier for earlier, later in itertools.pairwise(arrivals)) - 0.1


def measure(files):
    with tempfile.TemporaryDirectory() as temporary:
        make_tree(tree := Path(temporary, "tree"), files)
        os.environ["HOME"] = temporary + "/home"
        os.environ["MONAD_HOME"] = temporary + "/home/.meshkit"
        Path.home().mkdir()
        (_, plain), (first, later) = (turn_costs(tree, track=track) for track in (False, True))
        return first - plain, later - plain, longest_delay(tree, Path(temporary, "host/home"))


def main():
    environment = dict(os.environ)
    try:
        small, large = measure(FILES), measure(10 * FILES)
    finally:
        os.environ.clear()
        os.environ.update(environment)
    print("\n### Tracking changes\n")
    print(f"| Figure | {FILES:,} files | {10 * FILES:,} files | Target | Result |")
    print("| --- | ---: | ---: | --- | --- |")
    cheap = small[1] <= TARGET and large[1] <= LINEAR * small[1]
    rows = [
        ("CPU seconds added to the first turn", "", None),
        ("CPU seconds added to a later turn", f"at most {TARGET}, then {LINEAR} times that", cheap),
        (
            "Longest delay of another stream, s",
            f"at most {STALL}",
            max(small[2], large[2]) <= STALL,
        ),
    ]
    for (figure, target, met), *values in zip(rows, small, large, strict=True):
        result = {None: "", True: "met", False: "**missed**"}[met]
        print("|", " | ".join([figure, *(f"{v:.3f}" for v in values), target, result]), "|")
