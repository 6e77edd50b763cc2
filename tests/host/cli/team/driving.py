"""What the tests of the team commands share."""

import contextlib
import subprocess
import time

from tests.host.cli.commands import MESHKIT, json_lines, meshkit


def record(*arguments, **options):
    (only,) = json_lines(meshkit(*arguments, "--json", **options))
    return only


def refusal(*arguments, code):
    done = meshkit(*arguments, code=code)
    assert done.stdout == ""
    return done.stderr


@contextlib.contextmanager
def in_background(*arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([MESHKIT, *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(stream, text):
    seen = ""
    while text not in seen:
        line = stream.readline()
        assert line, seen
        seen += line
    return seen


def eventually(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def the_approval(client):
    """The runtime that asks, and its approval."""
    (runtime,) = eventually(lambda: [r for r in client.runtimes.list() if r.pending_approval_count])
    (approval,) = client.runtimes.approvals(runtime)
    return runtime, approval


def set_rules(client, name, rules, **settings):
    client.agents.put(name, provider="demo", settings={"instructions": rules, **settings})
