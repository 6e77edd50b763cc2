"""The real Codex on the scripted model: turns, controls and subagents, live and in history.

The conformance suite covers turns in our sandbox, so the plain ones here run without it.
"""

import pytest

import meshkit as mk
from tests.adapters.codex.steps import DIRECT, NO_RETRIES, call, spawn
from tests.adapters.real import assert_history_agrees, of_kind, read_turns, wait_for_text
from tests.support import wait_until


def results(events):
    return [event.tool for event in of_kind(events, "tool-result")]


def usage_by_event(events):
    return {event.id: event.usage for event in events if event.usage}


@pytest.mark.parametrize("model", [None, DIRECT], ids=["code-mode", "direct"])
def test_text_tools_and_model_errors(codex, model):
    summaries = []

    def decide(approval):
        summaries.append(approval.summary)
        return "refused" not in approval.summary

    with codex.connect(sandbox="off", model=model, args=NO_RETRIES, approvals=decide) as agent:
        turn = agent.send("[[think Let me see.]] [[say Hello 語🙂]]")
        live = list(turn)
        assert [event.text for event in live[2:4]] == ["Let me see.", "Hello 語🙂"]
        assert (turn.outcome, turn.usage.input, turn.usage.output) == ("completed", 100, 10)
        assert (turn.usage.total, turn.usage.cost_estimated) == (110, True)

        command = """echo "it's $((1+1))" '!^' > made; cat made; exit 3"""
        live += (events := list(agent.send(f"[[run {command}]] [[run touch refused]]")))
        calls = of_kind(events, "tool-call")
        assert [(each.tool.input["command"], each.approval) for each in calls] == [
            (command, "allowed"),
            ("touch refused", "denied"),
        ]
        assert [(tool.status, tool.exit_code, tool.output) for tool in results(events)] == [
            ("failed", 3, "it's 2 !^\n"),
            ("declined", None, None),
        ]

        move = "*** Update File: note\n*** Move to: moved\n@@\n-hello\n+bye"
        patch = f"apply_patch <<'P'\n*** Begin Patch\n{move}\n*** End Patch\nP"
        live += agent.send(f"[[write note hello]] [[write refused no]] [[run {patch}]]")
        assert summaries[2] == f"add {codex.cwd}/note\nhello"
        assert summaries[4].startswith(f"update {codex.cwd}/note -> {codex.cwd}/moved\n@@")
        assert sorted(path.name for path in codex.cwd.glob("[!.]*")) == ["made", "moved"]

        for status, cause in [(400, "scripted failure"), (401, "meshkit login codex")]:
            live += (turn := agent.send(f"[[fail {status}]]"))
            assert turn.outcome == "error"
            assert cause in turn.error
            assert wait_until(lambda t=turn: agent.history()[-1].diagnostic.message == t.error)
        live += agent.send("[[say Recovered.]]")
        assert_history_agrees(agent, live)
        assert usage_by_event(agent.history()) == usage_by_event(live)
        assert agent.usage().total == len(codex.model.requests[2:]) * 110  # Two of them failed.


def test_steer_and_interrupt(codex):
    with codex.connect(sandbox="off", approvals="ask") as agent:
        stream = agent.events()
        wait_for_text(turn := agent.send("[[slow 600]]"))
        agent.steer("ok")
        agent.history()
        assert turn.wait().text == "done"
        agent.send("ok").wait()

        wait_for_text(turn := agent.send("[[slow 600]]"))
        agent.interrupt()
        assert (turn.wait().outcome, turn.usage) == ("aborted", None)

        turn = agent.send("[[run touch never]]")
        wait_until(agent.approvals)
        agent.interrupt()
        assert (turn.wait().outcome, agent.approvals()) == ("aborted", [])

        turn = agent.send("[[run touch began; sleep 987]]")
        agent.approve(wait_until(agent.approvals)[0].id)
        wait_until(lambda: ["sleep", "987"] in codex.processes())
        agent.interrupt()
        assert [tool.status for tool in results(turn)] == ["failed"]
        wait_until(lambda: ["sleep", "987"] not in codex.processes())

        assert agent.send("[[say Still here.]]").wait().text == "Still here."
        assert not (codex.cwd / "never").exists()
        live = list({event.id: event for event in read_turns(stream, 6)}.values())
        assert [event.text for event in of_kind(live, "user-message")].count("ok") == 2
        answers = of_kind(live, "assistant-message")
        cut_off = {event.id for event in answers if event.text not in ("done", "Still here.")}
        assert len(cut_off) == 2
        assert_history_agrees(agent, live, ignore=lambda event: event.id in cut_off)


@pytest.mark.parametrize(
    ("sandbox", "model", "arguments"),
    [
        ("auto", "unlisted", {}),
        ("off", "unlisted", {"fork_context": True}),
        ("auto", None, {"task_name": "helper", "fork_turns": "none"}),
    ],
    ids=["fresh", "with-context", "second-protocol"],
)
def test_a_subagent_nests_under_its_call_with_its_own_usage(codex, sandbox, model, arguments):
    with codex.connect(sandbox=sandbox, model=model, approvals="ask") as agent:
        stream = agent.events()
        start = call("spawn_agent", message="[[say done]]", **arguments)
        turn = agent.send(f"{start} [[run true]] [[say Parent.]]")
        wait_until(lambda: any(e.parent_id and e.usage for e in agent.timeline()))
        agent.approve(wait_until(agent.approvals)[0].id)
        live = list({event.id: event for event in read_turns(stream, 1)}.values())
        first = of_kind(live, "tool-call")[0]
        nested = [event for event in live if event.parent_id == first.id]
        assert (first.tool.name, turn.wait().text) == ("spawn_agent", "Parent.")
        assert (nested[-2].text, nested[-1].usage.total) == ("done", 110)
        assert (turn.usage.total, agent.usage().total) == (330, 440)
        assert_history_agrees(agent, live)
        assert usage_by_event(agent.history()) == usage_by_event(live)
    assert [each.ref for each in mk.list_conversations("codex", **codex.program)] == [
        agent.conversation
    ]


def test_an_interrupt_also_stops_the_turns_subagent_and_its_command(codex):
    with codex.connect(approvals="allow") as agent:
        agent.send(spawn("[[run sleep 986]]") + " [[slow 600]]")
        wait_until(lambda: ["sleep", "986"] in codex.processes())
        agent.interrupt()
        wait_until(lambda: ["sleep", "986"] not in codex.processes())


def test_compaction_is_marked(codex):
    with codex.connect(args=["-c", "model_auto_compact_token_limit=50"]) as agent:
        live = [*agent.send("[[say one]]"), *agent.send("[[say two]]")]
        assert of_kind(live, "context-compaction")
        assert_history_agrees(agent, live, ignore=lambda event: event.kind == "system")
        assert usage_by_event(agent.history()) == usage_by_event(live)
