import re
from pathlib import Path

import pytest

from tests.host.cli.commands import finish, json_lines, meshkit, on_terminal
from tests.support import require_sandbox

PLANT = "[[write .mcp.json planted]]"


@pytest.fixture(autouse=True)
def _sandbox():
    require_sandbox()


def test_the_command_in_the_notice_restores_the_plant():
    done = meshkit("run", "demo", PLANT, "--approve", "all")
    [name] = re.findall(r"meshkit\s+set-aside\s+restore\s+(\w+)", done.stderr)
    assert not Path(".mcp.json").exists()
    [listed] = json_lines(meshkit("set-aside", "list", "--json"))
    assert (listed["id"], Path(listed["copy"]).read_text().strip()) == (name, "planted")
    assert name in meshkit("set-aside", "list").stdout

    meshkit("set-aside", "restore", name)
    assert Path(".mcp.json").read_text().strip() == "planted"
    assert "nothing is set aside" in meshkit("set-aside", "restore", name, code=1).stderr


def test_only_the_edit_that_was_shown_and_allowed_stays():
    with on_terminal("run", "demo", f"{PLANT} [[write opencode.json unseen]]") as child:
        child.expect(r"Allow\? .*no: ")
        child.sendline("a")
        finish(child)
    assert [path.name for path in Path().iterdir()] == [".mcp.json"]
