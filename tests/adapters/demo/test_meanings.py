"""The demo shows each thing that means the same on every provider."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.form_server import SERVER
from tests.adapters.real import assert_history_agrees, changed_lines, of_kind
from tests.support import wait_until


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_calls_have_kinds_paths_and_diffs_before_they_are_approved():
    asked, here = [], Path.cwd()
    Path("p.png").write_bytes(b"picture")
    with mk.connect_sync("demo", approvals=lambda ask: asked.append(ask) or True) as agent:
        changes = "[[write a one two]] [[edit a two 2]] [[move a b]] [[delete b]]"
        events = list(agent.send(f"{changes} [[run true]] [[read p.png]]"))
        assert_history_agrees(agent, events)
    assert [ask.kind for ask in asked] == ["edit", "edit", "move", "delete", "execute"]
    assert [changed_lines(ask) for ask in asked[:4]] == [
        *(["+one two"], ["-one two", "+one 2"], [], ["-one 2"])
    ]
    assert (asked[2].paths, asked[4].command) == ((f"{here}/a", f"{here}/b"), "true")
    assert of_kind(events, "tool-result")[-1].tool.images == (mk.Image("image/png", b"picture"),)


def test_output_and_usage_come_while_a_command_runs():
    with mk.connect_sync("demo", approvals="allow", model="demo-priced") as agent:
        turn = agent.send("[[run echo early; until test -e go; do sleep 0.02; done]]")
        shown = (op.event for op in turn.operations() if isinstance(op, mk.Upsert))
        result = next(event for event in shown if event.kind == "tool-result")
        assert (result.streaming, result.text) == (True, "early\n")
        assert (agent.usage().total, agent.usage().cost_usd) == (110, 0.01)
        Path("go").touch()
        assert list(turn)[-1].model == "demo-priced"
        assert agent.context() == mk.ContextUse(220, 200_000)
        agent.compact()
        assert agent.context().used == 110


def test_questions_forms_and_checklists():
    answers = iter(["tea", "hunter2", "3", "s3cret"])
    options = {"questions": lambda _: next(answers), "mcp_servers": {"shop": SERVER}}
    with mk.connect_sync("demo", **options) as agent:
        prompt = "[[ask Which? | tea | cake]] [[secret Key?]] [[call order]] [[todo x a | ~ b | c]]"
        results = of_kind(turn := agent.send(prompt), "tool-result")
    assert [e.text for e in results] == ["tea", "Got 7 characters", "3 with a code of 6"]
    assert [(item.text, item.status) for item in turn.checklist] == [
        *(("a", "completed"), ("b", "in_progress"), ("c", "pending"))
    ]


def test_failures_are_typed():
    with mk.connect_sync("demo") as agent:
        events = list(turn := agent.send("[[retry 529 1]] [[fail 429 600]]"))
        assert_history_agrees(agent, events)
    assert [e.diagnostic.code for e in events if e.diagnostic] == ["overloaded", "rate-limited"]
    assert timedelta(minutes=9) < turn.failure.retry_at - datetime.now(UTC) <= timedelta(minutes=10)


def test_settings_change_between_turns_and_a_plan_changes_nothing():
    with mk.connect_sync("demo", approvals="allow", mode="plan", reasoning_effort="low") as agent:
        assert [model.id for model in agent.models()] == ["demo", "demo-priced"]
        assert [command.name for command in agent.commands()] == ["compact"]
        events = list(agent.send("[[write a x]] [[plan Write b.]] [[write b x]] [[effort]]"))
        assert [path.name for path in Path().iterdir()] == ["b"]
        assert [e.mode for e in events if e.mode] == ["default"]
        assert events[-2].text == "low"
        agent.configure(model="other", reasoning_effort="high")
        said = of_kind(agent.send("[[model]] [[effort]]"), "assistant-message")
        assert [event.text for event in said] == ["other", "high"]
        with pytest.raises(mk.InvalidOption, match="low, medium, high"):
            agent.configure(reasoning_effort="most")


def test_a_loop_goes_on_until_it_is_interrupted():
    with mk.connect_sync("demo") as agent:
        turn = agent.send("[[loop [[read missing]]]]")
        wait_until(lambda: agent.usage().total > 330)
        agent.interrupt()
        assert turn.wait().outcome == "aborted"
