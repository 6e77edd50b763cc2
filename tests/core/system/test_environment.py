import os

import pytest

from meshkit._system.process import filter_environment, find_program
from tests.core.system.processes import in_both_modes, make_launch, output


def test_only_basic_and_declared_variables_pass(monkeypatch):
    allowed = {"LANG": "C", "https_proxy": "http://127.0.0.1:1", "TOY_KEY": "k", "TZ": "UTC"}
    refused = {"DEPLOY_TOKEN": "x", "CLAUDECODE": "1", "toy_key": "x", "LC_SECRET": "x"}
    for name, value in (allowed | refused).items():
        monkeypatch.setenv(name, value)
    env = filter_environment(iter(["TOY_*"]), {})
    assert allowed.items() <= env.items()
    assert not refused.keys() & env.keys()


def test_passed_variables_win_and_none_takes_ours(monkeypatch):
    monkeypatch.setenv("OURS", "mine")
    monkeypatch.setenv("TZ", "UTC")
    env = filter_environment([], {"OURS": None, "UNSET": None, "TZ": "", "NEW": "a=b"})
    assert (env["OURS"], env["TZ"], env["NEW"]) == ("mine", "", "a=b")
    assert "UNSET" not in env


@in_both_modes
def test_no_process_in_reach_holds_an_undeclared_variable(tmp_path, monkeypatch, confined):
    monkeypatch.setenv("DEPLOY_TOKEN", "canary")
    seen = output(make_launch(tmp_path, confined=confined), "env; cat /proc/$PPID/environ")
    assert f"HOME={os.environ['HOME']}" in seen
    assert "canary" not in seen


@pytest.fixture
def tool(tmp_path):
    path = tmp_path / "bin" / "tool"
    path.parent.mkdir()
    path.touch(mode=0o755)
    return path


def test_a_program_is_found_by_the_launchs_path(tmp_path, tool):
    launch = make_launch(tmp_path, env={"PATH": str(tool.parent)})
    assert find_program(launch, "tool") == str(tool)
    assert find_program(launch, "sh") is None


@pytest.mark.parametrize("name", ["bin/tool", "tool"])
def test_a_relative_program_is_the_callers_not_the_agents(tmp_path, tool, monkeypatch, name):
    launch = make_launch(tmp_path, env={"PATH": "bin"})
    monkeypatch.chdir(tool.parent)
    assert find_program(launch, name) is None
    monkeypatch.chdir(tmp_path)
    assert find_program(launch, name) == str(tool)
