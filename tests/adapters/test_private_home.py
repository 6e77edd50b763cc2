"""The real programs find no secret in a home, and its toolchains work."""

import functools
import json
import os
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.adapters.real import Real
from tests.core.system import homes
from tests.ordinary_user import UID, hand_over
from tests.support import require_sandbox

CALLER = """
import json, sys, meshkit
with meshkit.connect_sync(sys.argv[1], **json.loads(sys.argv[2])) as agent:
    for event in agent.send("[[run id -u > user; sh checks.sh > results 2> errors]]"):
        if event.diagnostic:
            print(event.text)
"""
PROVIDERS = ("claude-code", "codex", "gemini", "opencode", "pi", "qwen")
# If we are root, each program runs as an ordinary user, and in CI the quickest as root too.
IS_ROOT = os.geteuid() == 0
CASES = [pytest.param(name, IS_ROOT, id=name) for name in PROVIDERS] + [
    pytest.param(name, False, id=f"{name} as root", marks=[pytest.mark.on_demand] * (name != "pi"))
    for name in PROVIDERS
    if IS_ROOT
]
CASES += [
    pytest.param(name, IS_ROOT, id=name, marks=pytest.mark.on_demand)
    for name in ("cline", "copilot")
]


@pytest.fixture(scope="module")
def registry_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("registry")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        homes.fill_registry(folder, url := f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever).start()
        yield url
        server.shutdown()


@pytest.mark.timeout(300)
@pytest.mark.parametrize(("provider", "as_another"), CASES)
def test_secrets_are_unreadable_and_toolchains_work(
    provider, as_another, tmp_path, scripted_model, registry_url
):
    require_sandbox()
    real = Real(provider, tmp_path, scripted_model)
    folders, real.cwd = homes.furnish(real.home, registry_url)
    env = {"PATH": f"{folders}{os.pathsep}{real.env['PATH']}"}
    options = real.options(env=env, approvals="allow", sandbox="require", timeout=120)

    own = {name: str(real.make(f"caller-{name}")) for name in ("TMPDIR", "HOME", "MONAD_HOME")}
    user = hand_over(real.folder) if as_another else ()
    caller = [*user, sys.executable, "-c", CALLER, provider, json.dumps(options)]
    done = subprocess.run(caller, capture_output=True, text=True, env=os.environ | own)

    assert done.returncode == 0, done.stderr
    errors = (real.cwd / "errors").read_text()
    assert (real.cwd / "results").read_text().splitlines() == homes.PASSED, errors
    assert int((real.cwd / "user").read_text()) == (UID if user else os.geteuid())
    assert done.stdout.count("commits are unsigned") == 1
    assert homes.SECRET not in json.dumps(scripted_model.requests)
    assert not (real.home / ".cargo/registry").exists()
    assert list((real.home / ".local/share/uv/tools").iterdir()) == []
