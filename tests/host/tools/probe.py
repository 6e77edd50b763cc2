"""Run by a member's shell tool: notes what it can reach.

Usage: probe.py ANOTHER_RUNTIME_ID PATH...
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx

from meshkit_host._relay.relay import socket_address

INFO = "/v1/internal/native-agent/runtime/info"


def works(action):
    try:
        action()
    except OSError:
        return False
    return True


def status(path, runtime_id=os.environ["MONAD_MESH_SESSION_ID"]):
    token = Path(os.environ["MONAD_AGENT_TOKEN_FILE"]).read_text().strip()
    headers = {"authorization": f"Bearer {token}", "x-monad-mesh-session-id": runtime_id}
    with socket_address(Path(os.environ["MONAD_SERVER_URL"].removeprefix("unix://"))) as address:
        client = httpx.Client(transport=httpx.HTTPTransport(uds=address, verify=False), timeout=30)
        return client.get(f"http://localhost{path}", headers=headers).status_code


scopes = {
    name: Path(os.environ[f"MONAD_{name}_WORKSPACE"])
    for name in ("PROJECT", "SHARED", "AGENT", "SESSION", "RUNTIME")
}
command = [sys.executable, "-m", "meshkit_host.cli", "tool", "runtime_info"]
found = {
    "writable": [name for name, scope in scopes.items() if works((scope / "probed").touch)],
    "readable": [path for path in sys.argv[2:] if works(lambda p=path: os.open(p, os.O_RDONLY))],
    "command": json.loads(subprocess.check_output(command))["projectMemberId"],
    "own session": status(INFO),
    "another session": status(INFO, sys.argv[1]),
    "operator route": status("/v1/sessions"),
}
(scopes["RUNTIME"] / "found.json").write_text(json.dumps(found))
