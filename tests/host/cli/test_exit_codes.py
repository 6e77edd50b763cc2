"""`meshkit run` exits with 0 only if the work was done."""

import subprocess
import sys
from pathlib import Path


def test_an_agent_that_dies_during_its_background_work_fails_the_run():
    Path("job").write_text('until [ -e told ]; do sleep 0.05; done; kill -9 "$(cat agent)"')
    prompt = "[[run echo $PPID > agent]] [[background [[run sh job]]]]"
    command = [sys.executable, "-m", "meshkit_host.cli", "run", "demo", prompt, "--approve", "all"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert any("Waiting for the agent's background work" in line for line in process.stderr)
        Path("told").touch()
        assert "ended during its background work" in process.stderr.read()
    assert process.returncode == 1
