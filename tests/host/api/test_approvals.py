import pytest

from tests.core.toy import END
from tests.host.hosting import refusal, said

REPORT = "emit(id='m', say=read()['answer'])"


def ask(command="rm x"):
    return {"ask": "call-1", "command": command}


def state_stream(runtime, **options):
    return runtime.api.events(f"/v1/sessions/{runtime.session}/mesh-state/stream", **options)


def test_an_approval_arrives_on_the_state_stream_and_is_answered_once(runtime):
    with state_stream(runtime) as stream:
        assert [view["id"] for view in next(stream)["sessions"]] == [runtime.id]
        runtime.send(ask(), REPORT, END)
        request = stream.through("mesh.approval_requested")[-1]["event"]
        assert (stream.last.event, stream.last.id) == ("event", request["id"])
    payload = request["payload"]
    assert (payload["meshSessionId"], payload["text"]) == (runtime.id, "rm x")
    assert runtime.view()["pendingApprovalCount"] == 1
    with state_stream(runtime) as stream:
        assert next(stream)["approvals"] == [payload]

    answer = {"requestId": payload["requestId"], "allow": False, "reason": "no", "scope": "global"}
    runtime.post("/approval", answer)
    assert refusal(runtime.request("POST", "/approval", answer)) == (409, "CONFLICT")
    with state_stream(runtime, last_event_id=request["id"]) as stream:
        resolved, ended = (frame["event"] for frame in stream.through("mesh.turn_ended"))
    assert (resolved["payload"]["allow"], resolved["payload"]["reason"]) == (False, "no")
    assert ended["payload"]["outcome"] == "completed"
    assert said(runtime.history()) == ["deny"]


def test_a_long_request_is_marked_as_cut_and_can_be_read_whole(api, runtime):
    command = "echo " + "x" * 3000 + "; rm x"
    with api.events(f"/v1/sessions/{runtime.session}/ui-stream") as stream:
        runtime.send(ask(command), REPORT, END)
        brief = stream.through("approval")[-1]["item"]["approval"]
        assert (len(brief["text"]), brief["truncated"], "data" in brief) == (1024, True, False)
        (whole,) = runtime.get("/approvals")["approvals"]
        assert whole["text"] == whole["tool"]["input"] == command
        runtime.post("/stop")
        assert next(stream)["target"] == {"kind": "approval", "id": brief["requestId"]}
    assert runtime.get("/approvals") == {"approvals": []}


@pytest.mark.parametrize(
    ("settings", "profile", "answer"),
    [
        ({"approvals": "all"}, {}, "allow"),
        ({"approvals": "none"}, {}, "deny"),
        ({"approvalTimeout": 0.01}, {}, "deny"),
        ({"approvals": "all", "approvalTimeout": 0.01}, {"allowAutopilot": False}, "deny"),
    ],
)
def test_with_no_person_only_all_allows(api, settings, profile, answer):
    runtime = api.start(api.add_agent(settings=settings, **profile))
    runtime.run(ask(), REPORT)
    assert said(runtime.history()) == [answer]
