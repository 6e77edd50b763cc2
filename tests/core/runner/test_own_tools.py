"""`tools=`: the caller's functions, as the demo and a plain MCP client reach them."""

import datetime
import functools
import json
import os
import threading
from contextlib import asynccontextmanager
from typing import Annotated

import anyio
import mcp
import pydantic
import pytest

import meshkit as mk
from meshkit._runner.own_tools import server
from meshkit._runner.own_tools.functions import as_tools
from meshkit._schema.launch import validate_launch
from meshkit._system.tool_socket import ToolSocket
from tests.adapters.real import of_kind
from tests.core.toy import Toy

on_both_loops = pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
PICTURE = mk.Image("image/png", b"\x89PNG")


class Ticket(pydantic.BaseModel):
    number: int
    due: datetime.date


def ticket(number: Annotated[int, pydantic.Field(gt=0)], /, days: int = 1) -> Ticket:
    """Look a ticket up."""
    return Ticket(number=number, due=datetime.date(2030, 1, days))


async def process_id():
    return os.getpid()


def broken():
    raise LookupError("no such ticket")


def chart():
    return ["Sales", PICTURE]


def results(turn):
    return [(event.tool.status, event.text) for event in of_kind(turn, "tool-result")]


@pytest.mark.anyio
@on_both_loops
async def test_functions_run_in_this_process_with_nobody_asked():
    asked = []
    tools = [ticket, process_id, broken, chart]
    async with mk.connect("demo", tools=tools, gate=True, approvals=asked.append) as agent:
        turn = await agent.send(
            '[[call ticket {"number": 7}]] [[call process_id {}]] [[call chart {}]] '
            '[[call broken {}]] [[call ticket {"number": 0, "extra": 1}]]'
        )
        events = [event async for event in turn]
    assert results(events) == [
        ("completed", '{"number":7,"due":"2030-01-01"}'),
        ("completed", str(os.getpid())),
        ("completed", "Sales"),
        ("failed", "LookupError: no such ticket"),
        (
            "failed",
            "The arguments don't fit: number: Input should be greater than 0; "
            "extra: Unexpected keyword argument",
        ),
    ]
    assert of_kind(events, "tool-result")[2].tool.images == (PICTURE,)
    assert (turn.outcome, asked) == ("completed", [])


@pytest.mark.anyio
@on_both_loops
async def test_an_interrupt_cancels_an_async_tool_and_the_next_turn_has_tools_again():
    started, cancelled = anyio.Event(), anyio.Event()

    async def wait():
        started.set()
        try:
            await anyio.sleep_forever()
        finally:
            cancelled.set()

    async with mk.connect("demo", tools=[wait, process_id]) as agent:
        turn = await agent.send("[[call wait {}]]")
        await started.wait()
        await agent.interrupt()
        await cancelled.wait()
        assert (await turn.wait()).outcome == "aborted"
        again = [event async for event in await agent.send("[[call process_id {}]]")]
    assert results(again) == [("completed", str(os.getpid()))]


def test_a_plain_tool_that_hangs_does_not_hold_up_the_stop():
    started, released = threading.Event(), threading.Event()

    def hang():
        started.set()
        released.wait()

    try:
        with mk.connect_sync("demo", tools=[hang]) as agent:
            turn = agent.send("[[call hang {}]]")
            assert started.wait(60)
        assert turn.wait().outcome == "aborted"
    finally:
        released.set()


def test_the_tools_keep_clear_of_a_users_server_of_the_same_name():
    theirs = {"meshkit_x": {"command": "true"}}
    with mk.connect_sync("demo", tools=[process_id], mcp_servers=theirs) as agent:
        (call,) = of_kind(agent.send("[[call process_id {}]]"), "tool-call")
    assert call.tool.name == "mcp__meshkit2__process_id"


def test_the_schema_and_the_description_come_from_the_function():
    def search(index: object, words: "list[str]", json: bool = False) -> "NotImported":  # noqa: F821
        """Search the index."""

    (tool,) = as_tools([functools.partial(search, index=object())])
    assert (tool.name, tool.description) == ("search", "Search the index.")
    assert {name: each["type"] for name, each in tool.schema["properties"].items()} == {
        "words": "array",
        "json": "boolean",
    }
    assert tool.schema["required"] == ["words"]


def any_number(*numbers: int): ...
def opaque(lock: threading.Thread): ...
def undefined(value: "Missing"): ...  # noqa: F821
def generates():
    yield


@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        ([lambda: 1], "'<lambda>' can't be a tool's name"),
        ([ticket, ticket], "'ticket' is taken"),
        ([any_number], "name each one"),
        ([opaque], "parameters of opaque make no schema"),
        ([undefined], "'Missing' is not defined"),
        ([generates], "is a generator"),
        (["ticket"], "should be callable"),
        (ticket, "tools: Input should be a valid"),
    ],
)
def test_what_cannot_be_a_tool_is_refused_before_the_start(tools, cause):
    with pytest.raises(mk.InvalidOption, match=cause), mk.connect_sync("demo", tools=tools):
        pass


def test_a_provider_with_no_mcp_servers_refuses_tools_by_name():
    toy = mk.Adapter("toy", Toy())
    assert "tools" not in mk.provider_status(toy).features
    with pytest.raises(mk.Unsupported, match="toy doesn't support tools"):
        mk.connect_sync(toy, tools=[ticket]).__enter__()


@asynccontextmanager
async def serving(folder, *functions):
    """Gives the MCP server as a provider would be told of it."""
    socket = ToolSocket(folder / "tools")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(socket.serve, server.ToolServer(as_tools(functions)).attend)
        yield socket.shown_to(validate_launch(provider="x", cwd="/"), "own").mcp_servers["own"]
        tasks.cancel_scope.cancel()
    socket.close()


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_official_client_gets_progress_until_a_slow_tool_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 0.01)
    monkeypatch.setattr(server, "MAX_RESULT_BYTES", 100)
    heard = anyio.Event()

    async def slow():
        await heard.wait()
        return {"done": True}

    async def note_progress(*_):
        heard.set()

    def large():
        return "x" * 101

    def not_json():
        return object()

    async with serving(tmp_path, slow, large, not_json) as pipe:
        program = mcp.StdioServerParameters(command=pipe.command, args=[*pipe.args], env=pipe.env)
        async with mcp.Client(mcp.stdio_client(program)) as client:
            listed = [tool.name for tool in (await client.list_tools()).tools]
            answer = await client.call_tool("slow", progress_callback=note_progress)
            failures = [await client.call_tool(name) for name in ("large", "not_json", "absent")]
    assert listed == ["slow", "large", "not_json"]
    assert answer.content[0].text == '{"done":true}'
    assert all(failure.is_error for failure in failures)
    texts = [failure.content[0].text for failure in failures]
    assert "is over" in texts[0] and "not JSON" in texts[1] and "no such tool" in texts[2]


@pytest.mark.anyio
@on_both_loops
async def test_junk_is_passed_over_and_an_endless_line_ends_only_its_connection(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 1000)
    monkeypatch.chdir(tmp_path)
    junk = b'nonsense\n[]\n{"id": {}, "method": "ping"}\n\xff\n'
    async with serving(tmp_path, ticket):
        async with await anyio.connect_unix("tools/socket") as greedy:
            await greedy.send(b"x" * 2000)
            with pytest.raises(anyio.EndOfStream):
                await greedy.receive()
        async with await anyio.connect_unix("tools/socket") as client:
            await client.send(junk + b'{"id": 1, "method": "tools/call", "params": 3}\n')
            reply = json.loads(await client.receive())
    assert (reply["id"], reply["error"]["code"]) == (1, -32602)
