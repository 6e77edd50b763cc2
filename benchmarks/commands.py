"""The CPU that the team's commands take, beside the last release's, against one host."""

import functools
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.host_servers import TOKEN, meshkit_serve
from benchmarks.measure import (
    CHECKOUT,
    RELEASE,
    export_release,
    heading,
    interleaved,
    python_path,
    row,
)

COMMANDS = ["status shop/cart", "say shop/cart hello", "task list shop/cart"]


def measure(checkout, url, home):
    env = {"HOME": home, "MESHKIT_URL": url, "MESHKIT_TOKEN": TOKEN}
    env["PYTHONPATH"] = python_path(checkout)
    figures = {}
    for words in COMMANDS:
        command = [sys.executable, "-m", "meshkit_host.cli", *words.split()]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, env=env, check=True, capture_output=True)
        figures[words] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return figures


def main():
    with tempfile.TemporaryDirectory() as home, meshkit_serve() as (url, _, _, client):
        client.agents.put("demo", provider="demo")
        session = client.projects.create_session(client.projects.create("shop").id, "cart")
        client.members.add(session.id, "demo")
        checkouts = {"ours": CHECKOUT, "theirs": export_release(Path(home, "release"))}
        contenders = {
            name: functools.partial(measure, checkout, url, home)
            for name, checkout in checkouts.items()
        }
        for run in contenders.values():
            run()  # This compiles its modules.
        ours, theirs = interleaved(contenders).values()
    heading("CPU seconds of a command", RELEASE)
    for words in COMMANDS:
        row(f"`meshkit {words.partition(' shop')[0]}`", ours[words], theirs[words], "at most", 0.5)
