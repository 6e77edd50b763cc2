"""The line that installs an extra. tests/packaging runs it in a real environment."""

import importlib.metadata
import json
import shlex
import sys

import pytest

from meshkit_host._base import extras
from meshkit_host.cli import main
from meshkit_host.cli._commands import built_in_commands, plugin_commands

LIGHT = {
    "models",
    "set-aside",
    "run",
    "history",
    "providers",
    "login",
    "check",
    "record",
    "new-adapter",
}
PIP = [sys.executable, "-m", "pip", "install"]


@pytest.fixture
def info(tmp_path, monkeypatch):
    """The metadata folder of a meshkit whose extra `host` is not installed."""
    folder = tmp_path / "meshkit/meshkit-1.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: meshkit\nRequires-Dist: no-web>=1; extra == 'host'\n")
    real, copy = importlib.metadata.distribution, importlib.metadata.Distribution.at(folder)
    monkeypatch.setattr(
        importlib.metadata, "distribution", lambda name: copy if name == "meshkit" else real(name)
    )
    monkeypatch.setattr(sys, "prefix", str(folder.parent))
    return folder


def line(info, **origin):
    (info / "direct_url.json").write_text(json.dumps(origin))
    return shlex.split(extras.install_command("host"))


def test_every_command_of_the_host_says_how_to_install_it(info, capsys):
    for name in (built_in_commands() | plugin_commands()).keys() - LIGHT:
        assert main([name]) == 2
        assert capsys.readouterr().err.endswith(f"\n  {shlex.join([*PIP, 'no-web>=1'])}\n")


def test_the_line_names_the_source_of_this_copy(info, tmp_path):
    (clone := tmp_path / "my clone").mkdir()
    assert line(info, url=clone.as_uri(), dir_info={}) == [*PIP, f"{clone}[host]"]
    editable = line(info, url=clone.as_uri(), dir_info={"editable": True})
    assert editable == [*PIP, "--editable", f"{clone}[host]"]
    commit = line(info, url="https://example.org/m", vcs_info={"vcs": "git", "commit_id": "abc"})
    assert commit == [*PIP, "meshkit[host] @ git+https://example.org/m@abc"]


def test_a_source_that_is_gone_leaves_the_packages_to_name(info, tmp_path):
    assert line(info, url=(tmp_path / "gone.whl").as_uri(), archive_info={}) == [*PIP, "no-web>=1"]


@pytest.mark.parametrize(
    ("file", "text", "installer"),
    [
        ("pipx_metadata.json", "{}", ["pipx"]),
        ("uv-receipt.toml", '[tool]\nrequirements = [{name = "meshkit"}]', ["uv", "tool"]),
    ],
)
def test_a_tool_is_installed_again_by_its_manager(info, tmp_path, file, text, installer):
    (info.parent / file).write_text(text)
    command = line(info, url=tmp_path.as_uri(), dir_info={})
    assert command == [*installer, "install", "--force", f"{tmp_path}[host]"]
