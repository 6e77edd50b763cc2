import json
import sys
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.pi.support import assistant, texts, user
from tests.adapters.real import of_kind

COMMAND = [sys.executable, "-I", "-S", Path(__file__).with_name("fake_pi.py")]
START, SETTLED = {"type": "agent_start"}, {"type": "agent_settled", "aborted": False}


@pytest.fixture
def agent(tmp_path):
    with mk.connect_sync("pi", command=COMMAND, cwd=tmp_path, approvals="allow") as agent:
        yield agent


def said(message):
    return [{"type": kind, "message": message} for kind in ("message_start", "message_end")]


def test_a_retry_that_succeeds_is_one_completed_turn_with_a_notice(agent):
    frames = [
        *(START, *said(user("hi", 1)), *said(assistant("", 2, "error", errorMessage="529"))),
        {"type": "agent_end", "willRetry": True},
        {"type": "auto_retry_start", "attempt": 1, "errorMessage": "529"},
        *(START, *said(assistant("Hello", 3)), {"type": "agent_end"}, SETTLED),
    ]
    events = list(turn := agent.send(json.dumps(frames)))
    assert (turn.outcome, turn.text) == ("completed", "Hello")
    assert texts(events, "system") == ["Retrying after: 529"]
    assert len(of_kind(events, "turn-start")) == 1


def test_every_other_dialog_is_declined_in_its_own_shape_even_when_idle(agent):
    dialogs = [
        {"type": "extension_ui_request", "id": method, "method": method, "title": "Sure?"}
        for method in ("confirm", "select", "input", "editor", "invented")
    ]
    frames = [step for dialog in dialogs for step in (dialog, "read")]
    events = agent.events()
    agent.send(json.dumps([*frames, START, *said(user("hi", 1)), SETTLED])).wait()
    agent.stop()
    replies = [json.loads(text) for text in texts(events, "system") if text.startswith("{")]
    response = {"type": "extension_ui_response"}
    assert replies == [
        response | {"id": "confirm", "confirmed": False},
        *(response | {"id": dialog["id"], "cancelled": True} for dialog in dialogs[1:]),
    ]


def test_a_steer_that_misses_its_turn_is_not_taken_for_the_next_prompts_answer(agent):
    def turn(text, at):
        return json.dumps([START, *said(user("hi", at)), *said(assistant(text, at)), SETTLED])

    agent.send(json.dumps([START, *said(user("hi", 1))]))
    queued = agent.send(turn("for the prompt", 3))
    agent.steer(turn("for the steer", 2))
    assert queued.wait().text == "for the prompt"


def test_a_compaction_before_the_prompt_does_not_hold_up_the_sender(agent):
    compacting = {"type": "compaction_start"}
    refusal = {"type": "response", "id": "3", "success": False, "error": "no room"}
    turn = agent.send(json.dumps([compacting, refusal])).wait()
    assert (turn.outcome, turn.error) == ("error", "no room")
    turn = agent.send(json.dumps([compacting]))
    agent.stop()
    assert turn.wait().outcome == "aborted"


def test_messages_of_one_millisecond_stay_apart(agent):
    frames = [START, *said(user("ok", 1)), *said(user("ok", 1)), *said(assistant("", 1)), SETTLED]
    assert texts(agent.send(json.dumps(frames)), "user-message") == ["ok", "ok"]


def test_an_unknown_frame_is_shown_and_a_call_that_never_ran_gets_a_result(agent):
    reply = assistant("", 2, "aborted", content=[{"type": "toolCall", "id": "c", "name": "bash"}])
    frames = [START, *said(user("hi", 1)), {"type": "novel"}, *said(reply), SETTLED]
    events = list(agent.send(json.dumps(frames)))
    assert texts(events, "unknown") == ["a frame of the type novel"]
    assert of_kind(events, "tool-result")[0].tool.status == "failed"
    assert events[-1].reason == "aborted"


@pytest.mark.parametrize("ref", ["missing", "*", "../x", "ab", "empty"])
def test_a_missing_conversation_is_never_started_afresh(tmp_path, ref):
    (folder := Path.home() / ".pi/agent/sessions/--other--").mkdir(parents=True)
    (folder / "1_abc.jsonl").write_text(json.dumps({"type": "session", "id": "abc"}))
    (folder / "1_empty.jsonl").touch()
    with (
        pytest.raises(mk.ConversationNotFound, match="has no conversation"),
        mk.connect_sync("pi", command=COMMAND, cwd=tmp_path, resume=ref),
    ):
        pass
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history("pi", ref, cwd=tmp_path)
