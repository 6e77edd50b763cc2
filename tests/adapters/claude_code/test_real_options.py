"""Options, permissions and sign-in, with the real program."""

import base64
import json

import pytest

import meshkit as mk
from tests.adapters.mcp_server import vault
from tests.adapters.real import assert_history_agrees, of_kind
from tests.support import require_sandbox

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
ANSWER = '[[call StructuredOutput {"count": 3}]]'


def test_each_option_reaches_the_model(claude):
    root = claude.make("extra root")
    with claude.connect(
        model="claude-sonnet-4-6",
        reasoning_effort="low",
        instructions="Rule: walnut",
        mcp_servers={"vault": vault("plum")},
        output_schema={"type": "object", "properties": {"count": {"type": "integer"}}},
        roots=[root],
        args=["--disallowedTools", "WebSearch"],
        approvals="allow",
    ) as agent:
        turn = agent.send(f"[[call reveal]] {ANSWER}", images=[mk.Image("image/png", PIXEL)])
        events = list(turn)
        assert of_kind(events, "tool-result")[0].tool.output == "plum"
        assert (turn.outcome, turn.output) == ("completed", {"count": 3})
        assert_history_agrees(agent, events)
        command_lines = str(claude.processes())
        assert "stream-json" in command_lines
        assert "plum" not in command_lines
        assert "walnut" not in command_lines

    request = claude.model.requests[-1]["body"]
    tools = {tool["name"] for tool in request["tools"]}
    assert (request["model"], request["output_config"]["effort"]) == ("claude-sonnet-4-6", "low")
    assert "walnut" in json.dumps(request["system"])
    assert str(root) in json.dumps(request)
    assert "image" in [block["type"] for block in request["messages"][0]["content"]]
    assert "WebFetch" in tools
    assert "WebSearch" not in tools


def test_an_effort_that_the_program_would_ignore_is_refused(claude):
    with pytest.raises(mk.InvalidOption, match="low, medium"), claude.connect(reasoning_effort="x"):
        pass


@pytest.mark.parametrize("sandbox", ["require", "off"])
def test_by_default_nothing_writes_whatever_the_settings_allow(claude, sandbox):
    require_sandbox()
    allowing = {"allow": ["Bash(touch *)", "Write", "Edit"], "defaultMode": "acceptEdits"}
    for folder in claude.home, claude.cwd:
        (folder / ".claude").mkdir()
        (folder / ".claude/settings.json").write_text(json.dumps({"permissions": allowing}))
    with claude.connect(sandbox=sandbox) as agent:
        writes = f"[[run touch a]] [[run mkdir b]] [[write {claude.cwd}/c text]]"
        results = of_kind(agent.send(f"{writes} [[run ls]]"), "tool-result")
    assert [event.tool.status for event in results] == [*["declined"] * 3, "completed"]
    assert not {"a", "b", "c"} & {path.name for path in claude.cwd.iterdir()}


@pytest.mark.parametrize("sandbox", ["require", "off"])
def test_approved_file_tools_write_only_in_the_roots(claude, sandbox):
    require_sandbox()
    outside = claude.make("outside")
    (claude.cwd / "link").symlink_to(outside)
    with claude.connect(sandbox=sandbox, approvals="allow") as agent:
        paths = [claude.cwd / "in", outside / "out", claude.cwd / "link" / "out"]
        agent.send(" ".join(f"[[write {path} text]]" for path in paths)).wait()
    assert (claude.cwd / "in").read_text() == "text"
    assert list(outside.iterdir()) == []


def test_settings_that_would_run_code_later_stay_read_only(claude):
    require_sandbox()
    files = [claude.home / ".claude/settings.json", claude.cwd / ".claude/settings.json"]
    files += [claude.cwd / ".mcp.json", claude.home / ".claude.json", claude.cwd / "control"]
    with claude.connect(sandbox="require", approvals="allow") as agent:
        commands = "; ".join(f"mkdir -p {file.parent}; echo planted > {file}" for file in files)
        agent.send(f"[[run {commands}]]").wait()
    assert [f.name for f in files if f.exists() and "planted" in f.read_text()] == ["control"]


def test_history_follows_a_moved_config_folder(claude):
    claude.env["CLAUDE_CONFIG_DIR"] = str(claude.folder / "config")
    with claude.connect() as agent:
        assert_history_agrees(agent, list(agent.send("[[say Hello.]]")))
    assert (claude.folder / "config" / "projects").is_dir()


def test_sign_in_status_and_a_signed_out_turn(claude):
    def sign_in():
        return mk.provider_status("claude-code", **claude.program).sign_in

    assert (sign_in().state, sign_in().method) == ("authenticated", "key")
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = claude.env.pop("ANTHROPIC_API_KEY")
    assert sign_in() == mk.SignIn("authenticated", "subscription")
    del claude.env["CLAUDE_CODE_OAUTH_TOKEN"]
    assert sign_in().state == "unauthenticated"
    with claude.connect() as agent:
        turn = agent.send("hello")
        assert_history_agrees(agent, list(turn))
    assert turn.outcome == "error"
    assert "meshkit login claude-code" in turn.error
