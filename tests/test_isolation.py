"""No test can reach the network, or the developer's accounts and agent programs."""

import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from meshkit.testing import leave_network
from tests.isolation import AGENT_PROGRAMS, isolated
from tests.support import TOOLS, provider_path, require, wait_until


def test_the_suite_has_left_the_network():
    require(leave_network(), "no network namespace can be made here")
    assert socket.if_nameindex()[0][1] == "lo"
    assert Path("/proc/net/route").read_text().splitlines()[1:] == []


@pytest.mark.parametrize("attempt", range(2))
def test_each_test_has_an_empty_home(attempt):
    assert list(Path.home().iterdir()) == []
    assert Path(os.environ["MONAD_HOME"]).parent == Path.home()
    (Path.home() / "trace").touch()


def test_only_harmless_variables_are_inherited(tmp_path):
    names = ["ANTHROPIC_API_KEY", "CODEX_HOME", "MESHKIT_TOKEN", "SSH_AUTH_SOCK", "LANG"]
    assert isolated(dict.fromkeys(names, "set"), tmp_path).keys() == {"LANG", "PATH"}


def test_an_agent_program_is_hidden_and_its_neighbours_are_not(tmp_path):
    for program in "claude", "neighbour":
        (tmp_path / program).touch(mode=0o755)
    path = isolated({"PATH": str(tmp_path)}, tmp_path / "mirrors")["PATH"]
    assert shutil.which("claude", path=path) is None
    assert Path(shutil.which("neighbour", path=path)).samefile(tmp_path / "neighbour")
    assert Path(shutil.which("python", path=path)).samefile(sys.executable)


@pytest.mark.parametrize("program", sorted(AGENT_PROGRAMS))
def test_a_real_program_is_reached_only_on_request(program):
    assert shutil.which(program) is None
    assert shutil.which(program, path=provider_path(program)) == str(TOOLS / "bin" / program)


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail), ("", pytest.skip)])
def test_a_missing_requirement_fails_in_ci_and_skips_elsewhere(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="absent") as raised:
        provider_path("absent")
    assert raised.type is outcome.Exception


def test_waiting_in_vain_fails():
    with pytest.raises(pytest.fail.Exception, match="still false"):
        wait_until(lambda: False, timeout=0)
