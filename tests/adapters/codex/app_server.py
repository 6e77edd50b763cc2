"""The plain Codex, as another of the user's programs would drive it."""

import itertools
import json
import subprocess
from contextlib import contextmanager


@contextmanager
def app_server(codex, *flags):
    """Yield a function that makes one request and returns its result."""
    keys, pipe = itertools.count(), subprocess.PIPE
    command = ["codex", "app-server", *flags]
    with subprocess.Popen(command, cwd=codex.cwd, env=codex.env, stdin=pipe, stdout=pipe) as server:

        def request(method, **params):
            frame = {"id": next(keys), "method": method, "params": params}
            server.stdin.write(json.dumps(frame).encode() + b"\n")
            server.stdin.flush()
            frames = map(json.loads, server.stdout)
            reply = next(each for each in frames if each.get("id") == frame["id"])
            assert "error" not in reply, reply
            return reply["result"]

        hello = {"name": "test", "version": "0"}
        request("initialize", clientInfo=hello, capabilities={"experimentalApi": True})
        yield request
