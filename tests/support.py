"""What tests share: the real programs, the sandbox, the optional corpus, and waiting."""

import functools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from meshkit.testing import leave_network

REPOSITORY = Path(__file__).parent.parent
TOOLS = REPOSITORY / ".tools"  # scripts/install-providers fills TOOLS / "bin"
SHARED = Path(shared).resolve() if (shared := os.environ.get("MESHKIT_SHARED")) else None


def require(condition, reason):
    """Skip the test unless the condition holds. In CI, where it always must, fail instead."""
    __tracebackhide__ = True
    if condition:
        return
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def provider_path(*programs):
    """A PATH that holds our installs of the real programs, which may only run offline."""
    __tracebackhide__ = True
    for program in programs:
        installed = (TOOLS / "bin" / program).exists()
        require(installed, f"{program} is not installed; run scripts/install-providers")
    require(leave_network(), "real programs run only in a network namespace, and none can be made")
    return f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}"


def require_sandbox():
    __tracebackhide__ = True
    require(_bubblewrap_starts(), "bubblewrap is not installed, or can't start here")


@functools.cache
def _bubblewrap_starts():
    probe = ["bwrap", "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "true"]
    return shutil.which("bwrap") and subprocess.run(probe, capture_output=True).returncode == 0


def corpus(provider):
    """The provider's entries in the corpus manifest, each with `file` as an absolute Path.

    With no corpus, this gives one skipped parameter, so it suits `pytest.mark.parametrize`.
    """
    if SHARED is None:
        reason = "set MESHKIT_SHARED to a folder that holds corpus/manifest.json"
        if "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip(reason)
        return [pytest.param({"file": Path("no-corpus")}, marks=pytest.mark.skip(reason=reason))]
    folder = SHARED / "corpus"
    entries = json.loads((folder / "manifest.json").read_bytes())
    return [e | {"file": folder / e["file"]} for e in entries if e["provider"] == provider]


def wait_until(predicate, timeout=30):
    """Poll until the predicate gives something true, and return that. It blocks an event loop."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        if time.monotonic() > deadline:
            pytest.fail(f"the condition was still false after {timeout} s")
        time.sleep(0.02)
    return result
