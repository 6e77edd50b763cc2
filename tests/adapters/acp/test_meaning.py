"""The neutral fields and controls of any ACP agent."""

import pytest

import meshkit as mk
from tests.adapters.acp.fakes import (
    LOADS,
    call,
    connect,
    finish,
    permission,
    received,
    run,
    say,
    texts,
    tools,
)
from tests.adapters.acp.meaning_checks import meaning
from tests.adapters.acp.vendors import PIXEL


def option(category, *values):
    choices = [{"group": "all", "options": [{"value": v, "name": v.title()} for v in values]}]
    return {"id": category[:4], "category": category, "currentValue": values[0], "options": choices}


OFFERS = [option("model", "a", "b"), option("thought_level", "low", "high")]
OFFERS += [option("mode", "code", "plan")]
CONFIGURABLE = {"session/new": {"result": {"sessionId": "S", "configOptions": OFFERS}}}


def at(*paths):
    return [{"path": path} for path in paths]


def test_an_approval_says_what_its_call_does(tmp_path):
    asked, (a, b) = [], (str(tmp_path / name) for name in "ab")
    diff = {"type": "diff", "path": a, "oldText": "1\n", "newText": "2\n"}
    with connect(tmp_path, approvals=lambda ask: asked.append(ask) or True) as agent:
        run(
            agent,
            permission("1", kind="execute", rawInput={"command": ["bash", "-lc", "cat a"]}),
            permission("2", kind="edit", content=[diff]),
            permission("3", kind="move", locations=at("a", "x/../b")),
            permission("4", kind="move", locations=at("a")),
            permission("5", kind="read", locations=at(a)),
            permission("6", kind="brand new"),
        )
    assert [(ask.kind, ask.command, ask.paths, ask.writes) for ask in asked] == [
        ("execute", "cat a", (), False),
        ("edit", None, (a,), True),
        ("move", None, (a, b), True),
        ("move", None, (), True),
        ("read", None, (a,), False),
        ("other", None, (), True),
    ]
    assert asked[1].changes == (mk.FileChange.between(a, "1\n", "2\n"),)


def test_an_agents_own_list_of_changes_tells_of_a_move_and_a_deletion(tmp_path):
    asked, (a, b) = [], (str(tmp_path / name) for name in "ab")
    emptied = {"type": "diff", "path": a, "oldText": "1\n", "newText": ""}
    moves, deletes = ({"changes": {a: each}} for each in ({"move_path": b}, {"type": "delete"}))
    with connect(tmp_path, approvals=lambda ask: asked.append(ask) or True) as agent:
        run(
            agent,
            permission("1", kind="edit", locations=at(b), rawInput=moves),
            permission("2", kind="edit", content=[emptied], rawInput=deletes),
        )
    assert [(ask.kind, ask.paths) for ask in asked] == [("move", (a, b)), ("delete", (a,))]


def test_output_streams_and_a_replay_has_the_same_results_and_checklist(tmp_path):
    last = finish("1", "a\nb\n")
    picture = {"type": "image", "mimeType": "image/png", "data": PIXEL}
    last["content"].append({"type": "content", "content": picture})
    plan = {"sessionUpdate": "plan", "entries": [{"content": "Look", "status": "in_progress"}]}
    with connect(tmp_path, {"can": LOADS}, approvals="allow") as agent:
        streamed = finish("1", "a\n", "in_progress")
        events = run(
            agent, call("1"), streamed, last, call("2"), streamed | {"toolCallId": "2"}, plan
        )
        assert meaning(agent.history()) == meaning(events)
    assert (texts(events, "tool-result"), len(tools(events)[0].images)) == (["a\nb\n", "a\n"], 1)
    assert [e.checklist for e in events if e.checklist] == [
        (mk.ChecklistItem("Look", "in_progress"),)
    ]


def test_a_form_is_asked_as_questions(tmp_path):
    schema = {"properties": {"bird": {"type": "string", "enum": ["heron", "stork"]}}}
    form = {"mode": "form", "message": "Choose", "requestedSchema": schema}
    steps = ({"method": "elicitation/create", "params": p} for p in (form, {"mode": "url"}))
    with connect(tmp_path, questions=lambda question: question.options[1].label) as agent:
        run(agent, *steps)
    answers = [frame["result"] for frame in received(tmp_path)]
    assert answers == [{"action": "accept", "content": {"bird": "stork"}}, {"action": "decline"}]


def test_each_turn_costs_what_it_added_to_the_conversations_cost(tmp_path):
    def usage(cost):
        amount = {"amount": cost, "currency": "USD"}
        return {"sessionUpdate": "usage_update", "used": 5, "size": 9, "cost": amount}

    with connect(tmp_path) as agent:
        ends = [run(agent, usage(cost))[-1] for cost in (0.5, 0.75)]
        assert agent.context() == mk.ContextUse(5, 9)
    assert [end.usage.cost_usd for end in ends] == [0.5, 0.25]


@pytest.mark.parametrize(
    ("error", "code"),
    [
        ({"code": 429, "message": "Slow down"}, "rate-limited"),
        ({"code": -32603, "message": "Internal", "data": {"details": "503 busy"}}, "overloaded"),
        ({"code": -32000, "message": "Authentication required"}, "signed-out"),
        ({"code": -32603, "message": "line 404 is odd"}, "other"),
    ],
)
def test_a_failure_has_a_code(error, code, tmp_path):
    with connect(tmp_path) as agent:
        assert run(agent, {"error": error})[-1].diagnostic.code == code


def test_settings_are_listed_and_chosen_and_plan_mode_allows_no_write(tmp_path):
    listed = {"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "x"}]}
    with connect(tmp_path, CONFIGURABLE, mode="plan", approvals="allow") as agent:
        assert agent.models() == [mk.Model("a", "A", ("low", "high")), mk.Model("b", "B")]
        run(agent, listed, permission("1", kind="edit"), permission("2", kind="switch_mode"))
        assert agent.commands() == [mk.Command("x")]
        with pytest.raises(mk.InvalidOption, match="low, high"):
            agent.configure(reasoning_effort="max")
        agent.configure(model="b", reasoning_effort="high", mode="default")
        assert run(agent, say("Hello"))[-1].model == "b"
    assert [f["result"]["outcome"]["optionId"] for f in received(tmp_path)] == ["no", "yes"]
    chosen = [frame["params"]["value"] for frame in received(tmp_path, "session/set_config_option")]
    assert chosen == ["plan", "b", "high", "code"]


def test_what_an_agent_does_not_offer_is_refused_by_name(tmp_path):
    with connect(tmp_path) as agent:
        for name, value in {"model": "a", "reasoning_effort": "low", "mode": "plan"}.items():
            with pytest.raises(mk.Unsupported, match=name):
                agent.configure(**{name: value})
        with pytest.raises(mk.Unsupported, match="compact"):
            agent.compact().wait()
