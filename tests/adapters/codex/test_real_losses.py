"""What the real Codex could lose or misreport without a word, live and in history."""

import pytest

import meshkit as mk
from tests.adapters.codex.app_server import app_server
from tests.adapters.codex.steps import call
from tests.adapters.real import assert_history_agrees, of_kind
from tests.support import wait_until


def texts(events, kind="assistant-message"):
    return [event.text for event in of_kind(events, kind)]


def notice(event):
    return event.kind == "system"


def listed(codex, cwd):
    return [each.ref for each in mk.list_conversations("codex", **codex.program | {"cwd": cwd})]


def test_a_script_shows_as_its_calls_or_as_its_failure_also_after_a_resume(codex):
    two = 'await Promise.all(["true", "echo b"].map((cmd) => tools.exec_command({cmd})))'
    scripts = [two, "throw new Error('boom')", "text(1 + 1)", "syntax error"]
    prompt, ref, earlier = "".join(call("exec", input=script) for script in scripts), None, []
    for _ in range(2):
        with codex.connect(approvals="allow", resume=ref) as agent:
            live = list(agent.send(prompt))
            results = [event.tool for event in of_kind(live, "tool-result")]
            assert [(tool.name, tool.status) for tool in results] == [
                *[("shell", "completed")] * 2,
                *[("exec", "failed")] * 2,
            ]
            assert "boom" in results[2].output
            stored = {event.id: event.tool and event.tool.status for event in agent.history()}
            assert stored == {e.id: e.tool and e.tool.status for e in earlier + live}
            ref, earlier = agent.conversation, live


def test_a_command_left_running_is_waited_for_or_named_when_it_is_ended(codex):
    waits = "until [ -e go ]; do sleep 0.05; done; touch built"
    with codex.connect(approvals="allow") as agent:
        stream = agent.events()
        agent.send(call("exec_command", cmd=waits, yield_time_ms=250)).wait()
        (codex.cwd / "go").touch()
        agent.wait_until_idle()
        assert (codex.cwd / "built").exists()
        wait_until(lambda: len(of_kind(agent.history(), "tool-result")) == 1)
        agent.send(call("exec_command", cmd="sleep 985", yield_time_ms=250)).wait()
        agent.stop()
        assert any("sleep 985" in text for text in texts(stream, "system"))


def test_a_server_that_fails_is_named_and_a_path_is_only_text(codex):
    with codex.connect(mcp_servers={"broken": {"command": "false"}}) as agent:
        assert agent.send("/etc/hosts looks wrong").wait().text == "done"
        wait_until(lambda: any("broken didn't start" in str(e.text) for e in agent.timeline()))


def test_compact_compacts_or_is_refused(codex):
    with codex.connect() as agent:
        live = list(agent.send("[[say one]]"))
        live += (compacting := agent.send("/compact"))
        assert compacting.outcome == "completed"
        assert len(of_kind(live, "context-compaction")) == 1
        assert "/compact" not in str([r["body"]["input"] for r in codex.model.requests])
        assert_history_agrees(agent, live, ignore=notice)
        with pytest.raises(mk.Unsupported, match="send it alone"):
            agent.send("/compact keep the plan")


def test_a_stream_that_breaks_gives_the_answer_once(codex):
    with codex.connect() as agent:
        turn = agent.send("[[break alpha beta gamma]]").wait()
        assert (turn.outcome, turn.text) == ("completed", "alpha beta gamma")
        assert texts(agent.timeline()) == texts(agent.history()) == ["alpha beta gamma"]


def test_a_conversation_reads_as_it_stands_after_a_revert_and_a_renamed_folder(codex):
    with codex.connect() as agent:
        kept, dropped = (list(agent.send(f"[[say {word}]]")) for word in ("kept", "dropped"))
        ref = agent.conversation
    with app_server(codex) as request:
        request("thread/resume", threadId=ref)
        request("thread/revert", threadId=ref, beforeTurnId=dropped[0].id.removesuffix(":start"))
    renamed = codex.cwd.rename(codex.folder / "renamed")
    with codex.connect(resume=ref, cwd=renamed) as agent:
        live = list(agent.send("[[recall dropped]]"))
        assert texts(live) == ["unknown"]
        assert_history_agrees(agent, live, earlier=kept)
        assert sum(event.usage.total for event in agent.history() if event.usage) == 220
    assert listed(codex, renamed) == [ref]
