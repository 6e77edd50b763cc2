"""Turns of the real program, each compared with what it stored."""

import json

import pytest

import meshkit as mk
from tests.adapters.real import assert_history_agrees, of_kind, read_turns, wait_for_text
from tests.support import wait_until


def said(events):
    return [(e.kind, e.text) for e in events if e.kind.endswith("-message")]


def spent(events):
    return sum(event.usage.total for event in events if event.usage)


def delegate(prompt, **options):
    arguments = {"description": "job", "subagent_type": "general-purpose", "prompt": prompt}
    text = json.dumps(arguments | options).replace("[[", r"\u005b[").replace("]]", r"\u005d]")
    return f"[[call Agent {text}]]"


def next_approval(agent):
    return wait_until(agent.approvals)[0]


def test_text_tools_and_model_errors(claude):
    with claude.connect(approvals="ask") as agent:
        stream = agent.events()
        turn = agent.send("[[think Let me see.]] [[say Hello 語🙂 there.]]")
        assert [e.kind for e in turn] == [
            *("turn-start", "user-message", "reasoning", "assistant-message", "turn-end")
        ]
        assert (turn.outcome, turn.text) == ("completed", "Hello 語🙂 there.")
        assert (turn.usage.input, turn.usage.output) == (100, 10)
        assert turn.usage.cost_usd > 0

        turn = agent.send("[[run touch yes; exit 3]] [[run touch no]] [[say Over.]]")
        assert next_approval(agent).summary == "touch yes; exit 3"
        agent.approve(next_approval(agent).id)
        agent.approve(next_approval(agent).id, "deny", reason="Not that one.")
        approved, denied = (event.tool for event in of_kind(turn, "tool-result"))
        assert (approved.status, approved.exit_code) == ("failed", 3)
        assert (denied.status, denied.output) == ("declined", "Not that one.")
        assert (claude.cwd / "yes").exists()
        assert not (claude.cwd / "no").exists()
        assert turn.usage.total == 330

        for status, cause in [(400, "400"), (429, "rate limit"), (401, "meshkit login")]:
            turn = agent.send(f"[[fail {status}]]").wait()
            assert (turn.outcome, turn.text) == ("error", "")
            assert cause in turn.error
        assert agent.send("<ide_note> [[say Recovered.]]").wait().text == "Recovered."

        live = read_turns(stream, 6)
        assert_history_agrees(agent, live)
        assert [e.diagnostic for e in agent.history()] == [e.diagnostic for e in live]
        assert spent(agent.history()) == spent(live) == agent.usage().total
        assert of_kind(live, "unknown") == []


def test_interrupt_and_steer(claude):
    with claude.connect(approvals="ask") as agent:
        stream = agent.events()
        turn = agent.send("[[slow 600]]")
        wait_for_text(turn)
        agent.interrupt()
        assert turn.wait().outcome == "aborted"
        assert turn.text.startswith("0 ")

        for cancel in False, True:
            turn = agent.send("[[run touch never]]")
            approval = next_approval(agent)
            agent.approve(approval.id, "cancel") if cancel else agent.interrupt()
            assert turn.wait().outcome == "aborted"
            with pytest.raises(mk.ApprovalExpired):
                agent.approve(approval.id)
        assert not (claude.cwd / "never").exists()

        turn = agent.send("[[run touch begun; sleep 600]]")
        agent.approve(next_approval(agent).id)
        wait_until((claude.cwd / "begun").exists)
        agent.interrupt()
        assert of_kind(turn, "tool-result")[0].tool.status == "failed"

        turn = agent.send("[[run touch made]] [[say Not steered.]]")
        approval = next_approval(agent)
        agent.steer("[[say Steered.]]")
        agent.approve(approval.id)
        assert said(turn)[1:] == [
            ("user-message", "[[say Steered.]]"),
            ("assistant-message", "Steered."),
        ]
        live = read_turns(stream, 5)

        # With no tool result left to join at, steers become the next turn, as one message.
        wait_for_text(agent.send("[[slow 600]]"))
        agent.steer("Late.")
        agent.steer("[[say Later.]]")
        agent.interrupt()
        live += read_turns(stream, 1)
        late = read_turns(stream, 1)
        assert said(late) == [
            ("user-message", "Late.\n[[say Later.]]"),
            ("assistant-message", "Later."),
        ]
        assert_history_agrees(agent, live + late)


def test_nested_subagents_and_one_that_outlives_its_turn(claude):
    with claude.connect(approvals="ask") as agent:
        stream = agent.events()
        inner = delegate("[[run touch no]] [[say Inner.]]", run_in_background=False)
        outer = delegate(f"[[think Hm.]] {inner} [[say Outer.]]", run_in_background=False)
        turn = agent.send(f"{outer} [[say Top.]]")
        agent.approve(next_approval(agent).id, "deny")
        events = list(turn)
        first, second = {e.id: e for e in of_kind(events, "tool-call") if e.tool.name == "Agent"}
        assert [(e.text, e.parent_id) for e in of_kind(events, "assistant-message")] == [
            *(("Inner.", second), ("Outer.", first), ("Top.", None))
        ]
        assert (turn.text, turn.usage.total) == ("Top.", 660)

        turn = agent.send(f"{delegate('[[run touch later]] [[say Child.]]')} [[say Parent.]]")
        assert turn.wait().text == "Parent."
        agent.approve(next_approval(agent).id)
        live = [event for event in read_turns(stream, 3) if event.approval != "pending"]
        assert (claude.cwd / "later").exists()
        assert [e.kind for e in live[-3:]] == ["turn-start", "assistant-message", "turn-end"]

        assert_history_agrees(agent, live, ignore=lambda event: event.kind == "system")
        (notification,) = of_kind(agent.history(), "system")
        assert "<task-notification>" in notification.text
        assert spent(agent.history()) == spent(agent.timeline()) == agent.usage().total == 1210


def test_slash_commands_and_compaction(claude):
    commands = claude.home / ".claude" / "commands"
    commands.mkdir(parents=True)
    (commands / "greet.md").write_text("[[say Hello $ARGUMENTS]]")
    with claude.connect() as agent:
        stream = agent.events()
        assert agent.send("/greet marmalade").wait().text == "Hello marmalade"
        (compaction,) = of_kind(agent.send("/compact"), "context-compaction")
        assert "summary" in compaction.text
        assert "Estimated cost" in of_kind(agent.send("/usage"), "system")[0].text
        assert agent.send("/login [[say plain]]").wait().text == "plain"
        agent.send("[[say quince]]").wait()
        before = read_turns(stream, 5)
        assert_history_agrees(agent, before)
        first = agent.conversation

        assert agent.send("/clear").wait().outcome == "completed"
        assert agent.send("[[recall quince]]").wait().text == "unknown"
        assert agent.conversation != first
        after = read_turns(stream, 2)
        ids = [event.id for event in before + after]
        assert [event.id for event in agent.timeline()] == ids
    assert [e.id for e in mk.read_history("claude-code", agent.conversation, **claude.program)] == [
        event.id for event in after
    ]


def test_automatic_compaction(claude):
    with claude.connect(env={"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "0.001"}) as agent:
        live = [event for n in range(3) for event in agent.send(f"[[say {n}]]")]
        assert of_kind(live, "context-compaction")
        assert_history_agrees(agent, live)


def test_resume_and_fork(claude):
    with claude.connect(instructions="Rule: walnut") as agent:
        agent.send(f"pelican {delegate('[[say Child.]]', run_in_background=False)}").wait()
        wait_for_text(agent.send("[[slow 600]]"))
        original = agent.conversation
    first = mk.read_history("claude-code", original, **claude.program)
    assert [event.reason for event in of_kind(first, "turn-end")] == ["completed", "aborted"]

    with claude.connect(resume=original, instructions="Rule: almond") as agent:
        turn = agent.send("[[recall pelican]]")
        second = list(turn)
        assert (turn.text, turn.usage.total, agent.conversation) == ("remembered", 110, original)
        system = json.dumps(claude.model.requests[-1]["body"]["system"])
        assert "almond" in system
        assert "walnut" not in system
        assert_history_agrees(agent, second, earlier=first)

    with claude.connect(resume=original, fork=True) as agent:
        fork = agent.conversation
        turn = agent.send("[[recall pelican]]")
        third = list(turn)
        assert (turn.text, turn.usage.total, agent.conversation) == ("remembered", 110, fork)
        assert_history_agrees(agent, third, earlier=first + second)

    assert len(mk.read_history("claude-code", original, **claude.program)) == len(first + second)
    listed = mk.list_conversations("claude-code", **claude.program)
    assert [conversation.ref for conversation in listed] == [fork, original]


def test_a_missing_conversation_is_not_replaced_by_a_new_one(claude):
    missing = "00000000-0000-4000-8000-000000000000"
    with pytest.raises(mk.ConversationNotFound, match=missing), claude.connect(resume=missing):
        pass
    assert mk.list_conversations("claude-code", **claude.program) == []
    assert claude.processes() == []
