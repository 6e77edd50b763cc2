import typing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit.testing._model import script as scripted_model
from meshkit_adapters.demo._program.script import directives, steps
from tests.adapters.demo.mcp_server import SERVER
from tests.support import wait_until


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def content(events):
    return [(e.id, e.kind, e.text, e.tool, e.parent_id, e.reason, e.usage) for e in events]


def said(turn):
    return [event.text for event in turn if event.kind == "assistant-message"]


def results(turn):
    return [(e.tool.status, e.tool.output) for e in turn if e.kind == "tool-result"]


def stored_file():
    (file,) = Path.home().glob(".meshkit-demo/conversations/*")
    return file


def test_the_tour_shows_every_kind_of_event_and_history_agrees():
    with mk.connect_sync("demo", approvals="allow") as agent:
        events = list(agent.send("tour"))
        assert content(agent.history()) == content(events)
        assert agent.usage().total == 440
    assert {e.kind for e in events} == set(typing.get_args(typing.get_type_hints(mk.Event)["kind"]))
    assert any(event.approval == "allowed" for event in events)
    assert any(event.parent_id for event in events)


def test_the_greeting_holds_no_directive_for_a_colleague_to_obey():
    with mk.connect_sync("demo") as agent:
        assert directives(agent.send("hello").wait().text) == []


@given(st.lists(st.sampled_from(["[[", "]]", "[", "]", "say", " ", "x", "\n"])).map("".join))
def test_directives_are_read_as_the_scripted_model_reads_them(prompt):
    assert directives(prompt) == list(scripted_model._directives(prompt))


def test_tools_act_only_when_allowed():
    with mk.connect_sync("demo", approvals=lambda asked: "yes" in asked.summary) as agent:
        turn = agent.send("[[write d/f yes é]] [[run cat d/f; : yes]] [[write no x]] [[run >no]]")
        outcomes = results(turn)
    assert outcomes[:2] == [("completed", "Wrote d/f"), ("completed", "yes é")]
    assert [status for status, _ in outcomes[2:]] == ["declined", "declined"]
    assert not Path("no").exists()
    assert turn.text == "done"


def test_a_call_reaches_an_mcp_server_and_can_be_interrupted():
    with mk.connect_sync("demo", mcp_servers={"s": SERVER}) as agent:
        turn = agent.send('[[call add {"a": 1, "b": 2}]] [[call s__greet]] [[call add {}]]')
        outcomes = results(turn)
        assert outcomes[:2] == [("completed", "3"), ("completed", "hi")]
        assert outcomes[2][0] == "failed"
        assert "ends in 'nope'" in agent.send("[[call nope]]").wait().error

        turn = agent.send("[[call hang]]")
        wait_until(Path("hanging").exists)
        agent.interrupt()
        assert turn.wait().outcome == "aborted"
        assert results(agent.send("[[call greet]]")) == [("completed", "hi")]


def test_an_mcp_server_that_cannot_serve_is_named():
    with mk.connect_sync("demo", mcp_servers={"s": {"command": "false"}}) as agent:
        assert "the MCP server s failed" in agent.send("[[call add]]").wait().error
    by_url = {"s": {"url": "http://127.0.0.1:1"}}
    with pytest.raises(mk.Unsupported, match="url"), mk.connect_sync("demo", mcp_servers=by_url):
        pass


def test_a_steer_takes_the_place_of_the_steps_that_are_left():
    with mk.connect_sync("demo", approvals="ask") as agent:
        turn = agent.send("[[run true]] [[say unsteered]]")
        (approval,) = wait_until(agent.approvals)
        agent.steer("[[say steered]]")
        agent.approve(approval.id)
        assert said(turn) == ["steered"]


def test_a_background_subagent_outlives_its_turn_and_can_still_ask():
    with mk.connect_sync("demo", approvals="ask") as agent:
        assert agent.send("[[background [[run touch made]]]]").wait().outcome == "completed"
        agent.approve(wait_until(agent.approvals)[0].id)
        agent.wait_until_idle()
        assert Path("made").exists()


@pytest.mark.parametrize("prompt", ["[[slow many]]", "[[fail 200]]", "[[call add [1]]]"])
def test_a_malformed_directive_fails_the_turn_by_name(prompt):
    with mk.connect_sync("demo") as agent:
        assert agent.send(prompt).wait().error.startswith(prompt[:6])


def test_a_conversation_resumes_after_a_crash_that_cut_its_file():
    with mk.connect_sync("demo", approvals="allow") as agent:
        assert agent.send("[[say apple]] [[run kill -9 $PPID]]").wait().outcome == "error"
    with stored_file().open("a") as file:
        file.write('{"method": "cu')
    with mk.connect_sync("demo", resume=agent.conversation) as agent:
        assert said(agent.send("[[recall apple]] [[recall pear]]")) == ["remembered", "unknown"]
        history = agent.history()
    assert [e.reason for e in history if e.kind == "turn-end"] == ["error", "completed"]
    assert "unknown" not in {event.kind for event in history}


def test_a_damaged_record_hides_no_other():
    with mk.connect_sync("demo") as agent:
        live = list(agent.send("[[say a]]"))
    with stored_file().open("a") as file:
        file.write('{"method": "notice", "params": 1}\n')
    *intact, damaged = mk.read_history("demo", agent.conversation)
    assert content(intact) == content(live)
    assert damaged.kind == "unknown"


def test_a_ref_is_never_a_path():
    with mk.connect_sync("demo") as agent:
        ref = f"../conversations/{agent.conversation}"
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history("demo", ref)
    with pytest.raises(mk.ConversationNotFound), mk.connect_sync("demo", resume=ref):
        pass


def test_the_rule_whose_cue_comes_last_is_obeyed_unless_the_prompt_has_directives():
    rules = 'On "tea": [[say a]]\n  [[say b]]\nNo rule: [[say c]]\nOn "cake": [[say d]]'
    assert steps("cake, then TEA", rules) == [("say", "a"), ("say", "b")]
    assert steps("tea, then cake", rules) == [("say", "d")]
    assert steps("tea [[say e]]", rules) == [("say", "e")]
    assert steps("soup", rules) == steps("soup", "")
