"""What the real programs can reach, and that they leave nothing behind."""

import json
import subprocess
import sys

import pytest

from tests.adapters.real import Real, of_kind
from tests.support import require_sandbox, wait_until

pytestmark = pytest.mark.parametrize("sandbox", ["require", "off"])
LINGER = "[[run sleep 612 & sleep 613]]"
PARENT = """
import json, sys, meshkit
with meshkit.connect_sync(sys.argv[1], **json.loads(sys.argv[2])) as agent:
    agent.send(sys.argv[3]).wait()
"""


@pytest.fixture(params=["claude-code", "codex"])
def real(request, tmp_path, scripted_model):
    require_sandbox()  # With ours off, the programs' own sandboxes need bubblewrap.
    return Real(request.param, tmp_path, scripted_model)


def wait_for_the_command(real):
    wait_until(lambda: ["sleep", "612"] in real.processes(), timeout=60)


def test_tools_reach_only_the_roots_and_allowed_variables_and_end_on_an_exception(
    real, sandbox, monkeypatch
):
    root, outside = real.make("root"), real.make("outside")
    monkeypatch.setenv("DEPLOY_CANARY", "withheld-value")
    monkeypatch.setenv("CLAUDECODE", "1")
    options = {"roots": [root], "env": {"GRANTED": "passed-value"}, "approvals": "allow"}
    with pytest.raises(KeyError), real.connect(sandbox=sandbox, **options) as agent:
        assert agent.sandbox == ("advisory" if sandbox == "off" else "enforced")
        events = list(agent.send(f"[[run touch here {root}/inside {outside}/escaped]] [[run env]]"))
        variables = str(of_kind(events, "tool-result")[-1].tool.output)
        agent.send(LINGER)
        wait_for_the_command(real)
        raise KeyError("the caller's own")

    assert real.processes() == []
    assert (real.cwd / "here").exists()
    assert (root / "inside").exists()
    assert "GRANTED=passed-value" in variables
    assert "withheld-value" not in json.dumps(real.model.requests)
    escaped = list(outside.iterdir())
    if escaped and (real.provider, sandbox) == ("codex", "off"):
        pytest.xfail("Codex runs an approved command again outside its sandbox when that blocks it")
    assert escaped == []


@pytest.mark.parametrize(
    "real", ["claude-code", pytest.param("codex", marks=pytest.mark.on_demand)], indirect=True
)
def test_no_process_is_left_after_the_parent_is_killed(real, sandbox):
    options = json.dumps(real.options(sandbox=sandbox, approvals="allow"))
    with subprocess.Popen([sys.executable, "-c", PARENT, real.provider, options, LINGER]) as parent:
        try:
            wait_for_the_command(real)
        finally:
            parent.kill()
    wait_until(lambda: not real.processes())
