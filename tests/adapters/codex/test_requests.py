"""Every request from Codex gets one reply of its own shape, and none is accepted by default."""

import pytest

import meshkit as mk
from tests.adapters.codex.fakes import (
    completed,
    connect,
    first,
    item,
    message,
    note,
    replies,
    request,
    script,
    started,
    whole_turn,
)

pytestmark = pytest.mark.anyio
COMMAND = "item/commandExecution/requestApproval"
NETWORK = {"network": {"enabled": True}}


def mcp_call(name, text):
    arguments = {"text": text}
    return item("mcpToolCall", name, stage="started", server="s", tool="echo", arguments=arguments)


def mcp_approval(key, text):
    meta = {
        "codex_approval_kind": "mcp_tool_call",
        "tool_name": "echo",
        "tool_params": {"text": text},
    }
    return request("mcpServer/elicitation/request", key, serverName="s", _meta=meta)


@pytest.mark.parametrize("approvals", ["deny", "allow"])
async def test_each_request_gets_one_reply_of_its_own_shape(tmp_path, approvals):
    requests = [
        request("mcpServer/elicitation/request", 0, serverName="s", message="Your name?"),
        request("item/tool/requestUserInput", 1, questions=[]),
        request("item/tool/call", 2),
        request("made/up", 3),
        request("item/permissions/requestApproval", 4, itemId="p", permissions=NETWORK),
        request(COMMAND, 5),
    ]
    steps = [step for asked in requests for step in (asked, {"await": asked["id"]})]
    async with connect(tmp_path, approvals=approvals) as agent:
        await (await agent.send(whole_turn(*steps))).wait()
    assert [reply.get("result") or reply["error"]["code"] for reply in replies(tmp_path)] == [
        {"action": "decline"},
        {"answers": {}},
        {"success": False, "contentItems": []},
        -32601,
        {"permissions": NETWORK if approvals == "allow" else {}, "scope": "turn"},
        -32603,
    ]


async def test_a_withdrawn_approval_refuses_a_late_answer_without_sending_it(tmp_path):
    prompt = whole_turn(
        request(COMMAND, itemId="call", command="ls"),
        note("serverRequest/resolved", requestId=0),
        message("after", "moved on"),
        {"await": "turn/steer"},
        "reply",
    )
    async with connect(tmp_path, approvals="ask") as agent:
        turn = await agent.send(prompt)
        await first(turn, lambda event: event.id == "after")
        assert await agent.approvals() == []
        with pytest.raises(mk.ApprovalExpired):
            await agent.approve("call")
        await agent.steer("go on")
        await turn.wait()
    assert replies(tmp_path) == []


async def test_parallel_mcp_approvals_each_find_their_own_call(tmp_path):
    calls = [mcp_call("one", "safe"), mcp_call("two", "risky")]
    asked = [mcp_approval(0, "risky"), {"await": 0}, mcp_approval(1, "safe"), {"await": 1}]
    async with connect(tmp_path, approvals=lambda asked: "safe" in asked.summary) as agent:
        events = [event async for event in await agent.send(whole_turn(*calls, *asked))]
    assert [(e.id, e.approval) for e in events if e.tool] == [("one", "allowed"), ("two", "denied")]
    assert [reply["result"]["action"] for reply in replies(tmp_path)] == ["decline", "accept"]


async def test_a_subagents_approval_outlives_the_parents_turn(tmp_path):
    asked = request(COMMAND, thread="child", itemId="call", command="ls")
    steps = [started(), asked, completed(), {"await": 0}, message("after", "ran", "child")]
    async with connect(tmp_path, approvals="ask") as agent:
        await (await agent.send(script("reply", *steps))).wait()
        await agent.approve("call")
        await first(agent.events(), lambda event: event.id == "after")
    assert replies(tmp_path) == [{"id": 0, "result": {"decision": "accept"}}]
