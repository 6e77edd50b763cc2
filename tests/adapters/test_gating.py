"""Under `gate`, every tool call asks first, and a person is asked no more than before."""

import json

import pytest

import meshkit as mk
from tests.adapters.real import Real, of_kind

READS = {
    "demo": "[[read {path}]]",
    "pi": '[[call read {{"path": "{path}"}}]]',
    "claude-code": '[[call Read {{"file_path": "{path}"}}]]',
}


@pytest.fixture(params=READS)
def provider(request):
    return request.param


@pytest.fixture
def connect(provider, tmp_path, scripted_model):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/note").write_text("a private note")
    if provider == "demo":
        return lambda **options: mk.connect_sync("demo", cwd=tmp_path / "work", **options)
    real = Real(provider, tmp_path, scripted_model)
    if provider == "claude-code":
        (real.make("home/.claude") / "settings.json").write_text('{"disableAllHooks": true}')
    return real.connect


def outputs(turn):
    return json.dumps([event.tool.output for event in of_kind(turn, "tool-result")])


def test_a_function_decides_every_call_and_knows_which_may_write(provider, connect, tmp_path):
    asked, allowing = [], False

    def decide(approval):
        asked.append((approval.writes, approval.routine))
        return allowing or mk.Answer("deny", "not today")

    read = READS[provider].format(path=tmp_path / "work/note")
    with connect(gate=True, approvals=decide) as agent:
        refused = outputs(agent.send(f"{read} [[run cat note]]"))
        assert (refused.count("not today"), "a private note" in refused) == (2, False)
        # Claude Code itself would run `cat` unasked.
        assert asked == [(False, True), (True, provider == "claude-code")]
        allowing = True
        assert outputs(agent.send(f"{read} [[run cat note]]")).count("a private note") == 2


def test_a_read_needs_no_approval_and_a_write_still_does(provider, connect, tmp_path):
    read = READS[provider].format(path=tmp_path / "work/note")
    with connect(gate=True, approvals="deny") as agent:
        events = list(agent.send(f"{read} [[run touch made]]"))
    assert [call.approval for call in of_kind(events, "tool-call")] == [None, "denied"]
    assert "a private note" in outputs(events)
    assert not (tmp_path / "work/made").exists()


def test_the_calls_of_a_claude_code_subagent_are_gated_too(tmp_path, scripted_model):
    asked = []
    task = json.dumps({"description": "look", "prompt": "<run echo nested>"})
    task = task.replace("<", r"\u005b[").replace(">", r"\u005d]")
    claude = Real("claude-code", tmp_path, scripted_model)
    with claude.connect(gate=True, approvals=lambda ask: asked.append(ask) or True) as agent:
        list(agent.send(f"[[call Agent {task}]]"))
        agent.wait_until_idle()
    assert [(ask.tool.name, ask.writes) for ask in asked] == [("Agent", False), ("Bash", True)]


def test_a_provider_that_cannot_promise_it_refuses_the_option():
    with (
        pytest.raises(mk.Unsupported, match="gate"),
        mk.connect_sync("terminal", command=["sh"], gate=True),
    ):
        pass
