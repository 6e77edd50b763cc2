import base64

import pytest

import meshkit as mk
from tests.adapters.acp.fakes import call, connect, finish, received, run, say, texts, think, tools


def test_a_turn_shows_reasoning_text_calls_and_plans_in_order(tmp_path):
    plan = {"sessionUpdate": "plan", "entries": [{"content": "Look", "status": "completed"}]}
    with connect(tmp_path) as agent:
        events = run(
            agent,
            *(think("Hm"), think("m."), say("One "), say(""), say("moment."), plan),
            *(call("c", rawInput={"command": "ls"}), finish("c", "a.txt")),
            *(say("First", messageId="a"), say("Second", messageId="b")),
            {"sessionUpdate": "usage_update", "used": 5, "size": 9},
            {"sessionUpdate": "never_seen"},
        )
    assert [(event.kind, event.text) for event in events[2:]] == [
        ("reasoning", "Hmm."),
        ("assistant-message", "One moment."),
        ("system", "[x] Look"),
        ("tool-call", None),
        ("tool-result", "a.txt"),
        ("assistant-message", "First"),
        ("assistant-message", "Second"),
        ("unknown", "never_seen"),
        ("turn-end", None),
    ]
    ls = {"name": "execute", "call_id": "c", "kind": "execute", "command": "ls"}
    assert tools(events, "tool-call") == [mk.Tool(**ls, input={"command": "ls"})]
    assert tools(events) == [mk.Tool(**ls, output="a.txt", status="completed")]


def test_log_text_on_stdout_breaks_neither_the_handshake_nor_the_turn(tmp_path):
    with connect(tmp_path, {"banner": "Loaded cached credentials.\n\n42\n"}) as agent:
        events = run(agent, say("Hel"), {"print": "retrying..."}, say("lo"))
        strays = texts(agent.timeline().events, "unknown")
    assert (texts(events), events[-1].reason) == (["Hello"], "completed")
    assert strays == ["Loaded cached credentials.", "42", "retrying..."]


def test_each_answer_to_a_prompt_gives_its_outcome_and_leaves_the_session_usable(tmp_path):
    failure = {"code": -32603, "message": "Internal error", "data": {"details": "out of quota"}}
    answers = [
        ({"error": failure}, "error", "out of quota"),
        ({"error": {"code": -32000, "message": "Log in"}}, "error", "not signed in"),
        ({"error": failure | {"data": {"details": "401 bad key"}}}, "error", "not signed in"),
        ({"result": {"stopReason": "bored"}}, "error", "bored"),
        ({"result": {"stopReason": "max_tokens"}}, "length", ""),
        ({"result": {"stopReason": "refusal"}}, "content-filter", ""),
        ({"result": {"stopReason": "end_turn"}}, "completed", ""),
    ]
    with connect(tmp_path) as agent:
        for answer, outcome, cause in answers:
            end = run(agent, answer)[-1]
            assert end.reason == outcome
            assert cause in (end.diagnostic.message if end.diagnostic else "")


@pytest.mark.parametrize(("sent", "received"), [(100, 10), (70, 10), (100, 6), (70, 6)])
def test_usage_includes_cached_and_reasoning_tokens_however_they_are_told(tmp_path, sent, received):
    counts = {"inputTokens": sent, "outputTokens": received, "totalTokens": 110}
    counts |= {"cachedReadTokens": 30, "thoughtTokens": 4}
    with connect(tmp_path) as agent:
        end = run(agent, {"result": {"stopReason": "end_turn", "usage": counts}})[-1]
    assert end.usage == mk.Usage(110, 100, 10, cache_read=30, reasoning=4)


@pytest.mark.parametrize("ending", [[], [{"exit": 3}]])
def test_a_call_that_never_finishes_still_gets_a_result(tmp_path, ending):
    with connect(tmp_path) as agent:
        events = run(agent, call("c"), *ending)
    assert [(tool.call_id, tool.status) for tool in tools(events)] == [("c", "failed")]


def test_an_unknown_request_gets_method_not_found(tmp_path):
    with connect(tmp_path) as agent:
        events = run(agent, {"method": "made/up", "params": {}}, say("on"))
    assert [answer["error"]["code"] for answer in received(tmp_path)] == [-32601]
    assert texts(events) == ["on"]


def test_the_agent_cannot_write_through_meshkit_not_even_by_a_link_in_its_root(tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "n.md").symlink_to(tmp_path / "outside.txt")
    params = {"sessionId": "S", "path": str(root / "n.md"), "content": "x"}
    with connect(root) as agent:
        run(agent, {"method": "fs/write_text_file", "params": params})
    offered = received(root, "initialize")[0]["params"]["clientCapabilities"]
    assert not any(offered["fs"].values())
    assert received(root)[0]["error"]["code"] == -32601
    assert not (tmp_path / "outside.txt").exists()


def test_roots_granted_by_a_link_reach_the_agent_as_real_paths(tmp_path):
    (root := tmp_path / "root").mkdir()
    (link := tmp_path / "link").symlink_to(root)
    can = {"sessionCapabilities": {"additionalDirectories": {}}}
    with connect(link, {"can": can}, roots=[link]):
        params = received(root, "session/new")[0]["params"]
    assert (params["cwd"], params["additionalDirectories"]) == (str(root), [str(root)])


def test_images_go_to_an_agent_that_takes_them(tmp_path):
    with connect(tmp_path, {"can": {"promptCapabilities": {"image": True}}}) as agent:
        list(agent.send("[]", images=[mk.Image("image/png", b"png")]))
    block = received(tmp_path, "session/prompt")[0]["params"]["prompt"][1]
    assert (block["mimeType"], base64.b64decode(block["data"])) == ("image/png", b"png")


def test_images_are_refused_by_name_where_the_agent_takes_none(tmp_path):
    with connect(tmp_path) as agent:
        with pytest.raises(mk.Unsupported, match="images"):
            agent.send("[]", images=[mk.Image("image/png", b"png")])
        assert texts(run(agent, say("on"))) == ["on"]


def test_mcp_servers_and_the_model_reach_the_agent(tmp_path):
    servers = {"a": {"command": "/bin/cat", "env": {"K": "v"}}, "b": {"url": "http://127.0.0.1/"}}
    opened = {"sessionId": "S", "configOptions": [{"id": "m", "category": "model"}]}
    settings = {"can": {"mcpCapabilities": {"http": True}}, "session/new": {"result": opened}}
    with connect(tmp_path, settings, mcp_servers=servers, model="big"):
        pass
    assert received(tmp_path, "session/new")[0]["params"]["mcpServers"] == [
        {"name": "a", "command": "/bin/cat", "args": [], "env": [{"name": "K", "value": "v"}]},
        {"type": "http", "name": "b", "url": "http://127.0.0.1/", "headers": []},
    ]
    chosen = received(tmp_path, "session/set_config_option")[0]["params"]
    assert chosen == {"sessionId": "S", "configId": "m", "value": "big"}


@pytest.mark.parametrize(
    "option", [{"model": "big"}, {"resume": "S"}, {"mcp_servers": {"b": {"url": "http://[::1]/"}}}]
)
def test_an_option_that_the_agent_lacks_is_refused_by_name(tmp_path, option):
    with pytest.raises(mk.Unsupported, match=next(iter(option))), connect(tmp_path, **option):
        pass


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"session/new": {"error": {"code": -32000, "message": "Log in"}}}, mk.ProviderSignedOut),
        ({"session/new": {"result": {}}}, mk.ProviderRejected),
        ({"initialize": {"result": {"protocolVersion": 2}}}, mk.ProviderRejected),
    ],
)
def test_a_failed_handshake_is_a_typed_error(tmp_path, settings, error):
    with pytest.raises(error), connect(tmp_path, settings):
        pass
