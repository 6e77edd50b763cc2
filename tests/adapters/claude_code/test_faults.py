"""What the real program won't do on demand."""

import json
import sys
from pathlib import Path

import pytest

import meshkit as mk
from meshkit_adapters.claude_code import meshkit_driver
from tests.adapters.claude_code import frames as f
from tests.adapters.real import of_kind, read_turns
from tests.support import wait_until

FAKE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fake_claude.py"))]
NOTIFIED = {"origin": {"kind": "task-notification"}}


def connect(**options):
    return mk.connect_sync("claude-code", **{"command": FAKE, "sandbox": "off"} | options)


@pytest.fixture
def agent(tmp_path):
    with connect(cwd=tmp_path, approvals="ask") as agent:
        yield agent


def send(agent, *steps):
    return agent.send(json.dumps(steps))


def raw(agent):
    return (json.loads(frame.data) for frame in agent.observe_raw())


def heard(agent):
    """What the fake has read from us."""
    return (frame["heard"] for frame in raw(agent) if "heard" in frame)


def test_unknown_frames_and_blocks_are_shown_and_the_turn_goes_on(agent):
    blocks = [{"type": "hologram"}, {"type": "text", "text": "after"}]
    noise = {"type": "rate_limit_event"}
    turn = send(agent, f.ECHO, {"type": "never_seen"}, noise, f.assistant(blocks), f.result())
    assert [e.text for e in of_kind(turn, "unknown")] == ["never_seen", "assistant/hologram"]
    assert (turn.outcome, turn.text) == ("completed", "after")
    assert {"type": "never_seen"} in raw(agent)


def test_a_lone_surrogate_is_kept_raw_and_repaired_in_the_event(agent):
    turn = send(agent, f.ECHO, f.tool_use("t"), f.tool_result("t", "a\udcb2b"), f.result())
    assert of_kind(turn, "tool-result")[0].tool.output == "a\ufffdb"
    assert next(frame for frame in agent.observe_raw() if "\\udcb2" in frame.data)


@pytest.mark.parametrize(
    "leftover",
    [
        [f.system("task_notification"), f.result()],
        [f.ECHO, f.system("task_notification"), f.result()],
        [f.result("stale", **NOTIFIED)],
        [
            *(f.lifecycle("queued"), f.system("init"), f.assistant("stale")),
            *(f.result("stale", **NOTIFIED), f.lifecycle("started")),
        ],
    ],
)
def test_a_leftover_background_result_is_not_the_answer(agent, leftover):
    turn = send(agent, *leftover, f.assistant("real"), f.result("real"))
    assert [event.text for event in of_kind(turn, "assistant-message")] == ["real"]
    assert turn.outcome == "completed"


def test_a_result_with_no_turn_behind_it_only_adds_its_usage(agent):
    stream, usage = agent.events(), {"input_tokens": 10}
    send(agent, f.result(usage=usage, **NOTIFIED), f.ECHO, f.result("real", usage=usage))
    events = read_turns(stream, 1)
    assert [event.kind for event in events] == ["turn-start", "user-message", "turn-end"]
    assert events[-1].usage.total == 20


def test_a_steer_that_the_program_drops_is_reported():
    driver = meshkit_driver(mk.Launch(provider="claude-code", cwd="."))
    (written,) = driver.steer("turn", "text")
    (notice,) = driver.receive(f.lifecycle("discarded") | {"command_uuid": written.frame["uuid"]})
    assert notice.text == "a steer was discarded; send it again"


def test_a_prompt_that_joins_the_programs_own_turn_still_gets_a_turn(agent):
    stream = agent.events()
    own = [f.lifecycle("queued"), f.assistant("own"), f.tool_use("t"), f.tool_result("t")]
    turn = send(agent, *own, f.ECHO, f.lifecycle("started"), f.assistant("real"), f.result())
    assert [event.text for event in of_kind(turn, "assistant-message")] == ["real"]
    assert len(of_kind(read_turns(stream, 2), "user-message")) == 1


def test_what_the_programs_own_turn_spent_before_a_prompt_joined_it_counts_once(agent):
    reply = [f.stream("message_start", message={"id": "own"})]
    reply.append(f.stream("message_delta", usage={"input_tokens": 10}))
    answer = f.result("real", usage={"input_tokens": 30})
    send(agent, f.lifecycle("queued"), *reply, f.ECHO, answer).wait()
    assert agent.usage().total == 30


def test_a_prompt_that_the_program_drops_ends_as_an_error(agent):
    turn = send(agent, f.lifecycle("queued"), f.lifecycle("cancelled")).wait()
    assert (turn.outcome, turn.error) == ("error", "the prompt was cancelled; send it again")


def test_a_prompt_sent_before_an_interrupt_lands_gets_its_own_answer(agent):
    aborted = f.result(is_error=True, terminal_reason="aborted_streaming")
    first = send(agent, f.ECHO, "read", f.assistant("A"), aborted)
    second = send(agent, f.ECHO, f.assistant("B"), f.result("B"))
    agent.interrupt()
    assert (first.wait().outcome, first.text) == ("aborted", "A")
    assert (second.wait().outcome, second.text) == ("completed", "B")


def test_an_ignored_interrupt_is_reported(tmp_path):
    with connect(cwd=tmp_path, timeout=3) as agent:
        send(agent, f.ECHO)
        with pytest.raises(mk.ProviderTimeout, match="acknowledge the interrupt"):
            agent.interrupt()


def test_an_exit_after_a_clean_result_is_reported_apart(agent):
    stream = agent.events()
    assert send(agent, f.ECHO, f.assistant("hi"), f.result("hi"), 1).wait().outcome == "completed"
    assert "exited with code 1" in list(stream)[-1].diagnostic.message


def test_a_successful_result_that_is_an_error_fails_the_turn(agent):
    turn = send(agent, f.ECHO, f.result("Slow down", is_error=True, api_error_status=429)).wait()
    assert turn.outcome == "error"
    assert "rate limit (Slow down)" in turn.error


def test_a_failure_beside_an_answer_gives_its_cause_and_not_the_answer(agent):
    failed = f.result("The plan.", is_error=True, errors=["No classifier was reachable"])
    turn = send(agent, f.ECHO, f.assistant("The plan."), failed).wait()
    assert (turn.text, turn.error) == ("The plan.", "No classifier was reachable")


@pytest.mark.parametrize("key", ["supersedes", "retracted_message_uuids"])
def test_a_message_that_the_program_replaces_is_taken_back(agent, key):
    first = f.assistant("wrong")
    second = f.assistant("right", **{key: [first["uuid"]]})
    operations = list(send(agent, f.ECHO, first, second, f.result()).operations())
    removed = [each.event_id for each in operations if isinstance(each, mk.Remove)]
    assert removed == [f"{first['message']['id']}:0"]


def test_an_approval_outside_a_turn_can_be_answered(agent):
    ask = f.request("r", "can_use_tool", tool_name="Bash", input={"command": "ls"}, agent_id="a")
    send(agent, f.ECHO, f.result(), ask, "read").wait()
    (approval,) = wait_until(agent.approvals)
    agent.approve(approval.id)
    answer = next(heard(agent))["response"]
    assert (answer["request_id"], answer["response"]["behavior"]) == ("r", "allow")


def test_a_withdrawn_approval_is_closed_and_never_answered(agent):
    ask = f.request("r", "can_use_tool", tool_name="Bash", tool_use_id="t", agent_id="a")
    withdraw = {"type": "control_cancel_request", "request_id": "r"}
    turn = send(agent, f.ECHO, ask, withdraw, f.result(), "read")
    assert of_kind(turn, "tool-call")[-1].approval == "cancelled"
    with pytest.raises(mk.ApprovalExpired):
        agent.approve("t")
    send(agent)
    assert next(heard(agent))["type"] == "user"


def test_every_other_request_gets_one_refusal_of_its_own_shape(agent):
    send(agent, f.request("1", "elicitation"), "read", f.request("2", "made_up"), "read")
    answers = heard(agent)
    declined, refused = next(answers)["response"], next(answers)["response"]
    assert declined == {"subtype": "success", "request_id": "1", "response": {"action": "decline"}}
    assert (refused["subtype"], refused["request_id"]) == ("error", "2")


def test_text_of_a_request_that_was_tried_again_is_taken_back(agent):
    again = [*f.streamed("m2", "whole"), f.assistant("whole", message="m2")]
    turn = send(agent, f.ECHO, *f.streamed("m1", "cut o"), *again, f.result())
    assert [(e.id, e.text) for e in of_kind(turn, "assistant-message")] == [("m2:0", "whole")]


def test_usage_is_the_results_alone(agent):
    usage = {"input_tokens": 100, "output_tokens": 40, "cache_read_input_tokens": 7}
    blocks = [f.assistant("part", message="m", usage=usage) for _ in range(3)]
    turn = send(agent, f.ECHO, *blocks, f.result(usage=usage)).wait()
    assert turn.usage == agent.usage() == mk.Usage(147, 107, 40, cache_read=7)


def test_a_surrounding_claude_codes_variables_are_not_passed(tmp_path, monkeypatch):
    withheld = {"DEPLOY_TOKEN", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"}
    for name in {*withheld, "ANTHROPIC_API_KEY"}:
        monkeypatch.setenv(name, "1")
    with connect(cwd=tmp_path, command=["sh", "-c", 'env > seen; exec "$@"', "sh", *FAKE]):
        seen = {line.partition("=")[0] for line in (tmp_path / "seen").read_text().splitlines()}
    assert "ANTHROPIC_API_KEY" in seen
    assert not withheld & seen


@pytest.mark.parametrize("ref", ["*", "../other.jsonl", "a title"])
def test_a_ref_is_never_a_path_a_pattern_or_a_title(tmp_path, ref):
    with pytest.raises(mk.ConversationNotFound), connect(cwd=tmp_path, resume=ref):
        pass
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history("claude-code", ref)
