"""The neutral fields and controls, with the real program."""

import json
import re
from datetime import UTC, datetime

import anyio
import pytest

import meshkit as mk
from tests.adapters.claude_code.test_real_options import PIXEL
from tests.adapters.claude_code.test_real_turns import delegate
from tests.adapters.form_server import SERVER
from tests.adapters.real import assert_history_agrees, changed_lines, content, of_kind
from tests.adapters.test_token_refresh import subscription
from tests.adapters.token_vendor import token_vendor
from tests.support import wait_until


def call(tool, **arguments):
    return f"[[call {tool} {json.dumps(arguments)}]]"


def edit(path, old, new):
    read = call("Read", file_path=path, limit=1)
    return f"{read} {call('Edit', file_path=path, old_string=old, new_string=new)}"


def is_live_only(event):
    return event.kind == "system" and not (event.checklist or event.mode)


def test_calls_have_kinds_paths_and_diffs_before_approval_and_in_history(claude):
    work, asked = claude.make("work/sub"), []
    (work / "a").write_text("one\n\tx = 1\n")
    (work / "long").write_text("line\n" * 5000 + "last\n")
    (work / "p.png").write_bytes(PIXEL)
    steps = [
        *("[[run cd sub]]", edit("a", "1", "2"), "[[write a whole]]", "[[write ../b new]]"),
        *(edit("long", "last", "end"), "[[write a denied]]", call("Read", file_path="p.png")),
        delegate(edit(f"{work}/a", "whole", "part"), run_in_background=False),
    ]

    def decide(approval):
        asked.append(approval)
        return "denied" not in approval.summary

    with claude.connect(gate=True, approvals=decide) as agent:
        events = list(agent.send(" ".join(steps)))
        assert_history_agrees(agent, events)
    edits = [ask for ask in asked if ask.kind == "edit"]
    assert (asked[0].kind, asked[0].command) == ("execute", "cd sub")
    assert (asked[1].kind, asked[1].paths, asked[1].writes) == ("read", (f"{work}/a",), False)
    assert [(ask.changes[0].kind, changed_lines(ask)) for ask in edits] == [
        ("modify", ["-\tx = 1", "+\tx = 2"]),
        ("modify", ["-one", "-\tx = 2", "+whole"]),
        ("add", ["+new"]),
        ("modify", ["-last", "+end"]),
        ("modify", ["-whole", "+denied"]),
        ("modify", ["-whole", "+part"]),
    ]
    assert edits[2].paths == (f"{claude.cwd}/b",)
    shown = {event.id: event.tool for event in of_kind(events, "tool-call")}
    assert [shown[ask.event_id] for ask in edits[:4]] == [ask.tool for ask in edits[:4]]
    denied = shown[edits[4].event_id]
    assert (denied.changes[0].kind, changed_lines(denied)) == ("modify", ["+denied"])
    assert "subagent" in [tool.kind for tool in shown.values()]
    (picture,) = (image for e in of_kind(events, "tool-result") for image in e.tool.images)
    assert picture == mk.Image("image/png", PIXEL)


def test_questions_forms_and_a_checklist(claude):
    options = [{"label": label, "description": "Hot"} for label in ("tea", "soup")]
    which = {"question": "Which?", "header": "Menu", "options": options, "multiSelect": True}
    todos = [{"content": "Boil", "status": "in_progress", "activeForm": "Boiling"}]
    asked, answers = [], iter([["tea", "soup"], "3", "coupon-code", None])

    def answer(question):
        asked.append(question)
        return next(answers)

    ask = call("AskUserQuestion", questions=[which])
    with claude.connect(questions=answer, approvals="allow", mcp_servers={"shop": SERVER}) as agent:
        events = list(
            turn := agent.send(f"{ask} [[call order]] {call('TodoWrite', todos=todos)} {ask}")
        )
        assert_history_agrees(agent, events, ignore=is_live_only)
    chosen, ordered, _, declined = (event.text for event in of_kind(events, "tool-result"))
    assert (asked[0].header, asked[0].options[0].description, asked[0].multiple) == (
        "Menu",
        "Hot",
        True,
    )
    assert "tea, soup" in chosen
    assert ordered == "3 with a code of 11"
    assert "did not answer" in declined
    assert list(turn.checklist) == [mk.ChecklistItem("Boil", "in_progress")]


def test_a_task_list_is_whole_after_a_resume_and_on_every_page(claude):
    claude.env["CLAUDE_CODE_ENABLE_TASKS"] = "1"
    with claude.connect() as agent:
        creating = (call("TaskCreate", subject=name, description="-") for name in "abc")
        agent.send(" ".join(creating)).wait()
    with claude.connect(resume=agent.conversation) as agent:
        done, gone = {"taskId": "1", "status": "completed"}, {"taskId": "2", "status": "deleted"}
        live = list(
            turn := agent.send(f"{call('TaskUpdate', **done)} {call('TaskUpdate', **gone)}")
        )
    assert [(i.text, i.status) for i in turn.checklist] == [("a", "completed"), ("c", "pending")]
    history = mk.open_history("claude-code", agent.conversation, **claude.program)
    page = anyio.run(lambda: history.page(limit=len(live)))
    assert list(map(content, page.events)) == list(map(content, live))


def test_a_plan_changes_nothing_until_leaving_it_is_approved(claude):
    asked, leaving = [], False

    def decide(approval):
        asked.append(approval.kind)
        return leaving

    bold = delegate("[[run touch c]]", run_in_background=False, mode="acceptEdits")
    attempts = f"[[write a x]] [[run touch b]] {bold} [[run ls]]"
    with claude.connect(mode="plan", approvals=decide) as agent:
        live = list(agent.send(attempts))
        plan = re.search(r"/[^ \"]+/plans/[\w-]+\.md", json.dumps(claude.model.requests))[0]
        live += (turn := agent.send(f"[[write {plan} Touch it.]] [[call ExitPlanMode]] {attempts}"))
        assert (turn.outcome, asked, list(claude.cwd.iterdir())) == (
            "completed",
            ["switch_mode"],
            [],
        )

        leaving = True
        live += agent.send("[[call ExitPlanMode]] [[run touch made]]")
        assert asked == ["switch_mode", "switch_mode", "execute"]
        assert [event.mode for event in live if event.mode] == ["default"]
        agent.configure(mode="plan")
        live += agent.send(attempts)
        agent.configure(mode="default")
        live += agent.send("[[run touch again]]")
        assert_history_agrees(agent, live)
    assert sorted(path.name for path in claude.cwd.iterdir()) == ["again", "made"]


def test_controls_usage_and_context(claude):
    with claude.connect(approvals="ask") as agent:
        assert "high" in {model.id: model for model in agent.models()}["sonnet"].reasoning_efforts
        assert "compact" in [command.name for command in agent.commands()]
        agent.configure(model="claude-sonnet-4-6", reasoning_effort="low")
        with pytest.raises(mk.InvalidOption, match="low, medium"):
            agent.configure(reasoning_effort="most")

        turn = agent.send("[[run touch a]]")
        wait_until(lambda: agent.usage().total == 110)
        agent.approve(wait_until(agent.approvals)[0].id)
        assert list(turn)[-1].model == "claude-sonnet-4-6"
        request = claude.model.requests[-1]["body"]
        assert (request["model"], request["output_config"]["effort"]) == (
            "claude-sonnet-4-6",
            "low",
        )
        assert (agent.usage().total, agent.context().used) == (220, 110)
        assert agent.context().size >= 200_000

        assert of_kind(agent.compact(), "context-compaction")
    assert not (claude.home / ".claude/settings.json").exists()


def test_a_cost_limit_stops_a_turn_while_it_runs(claude):
    with claude.connect(budget=mk.Budget(cost_usd=0.001)) as agent:
        turn = agent.send("[[run ls]] " * 40).wait()
    assert turn.failure.code == "over-budget"
    assert 0.001 <= turn.usage.cost_usd < 0.005


def test_a_token_limit_stops_a_subagent_that_outlives_its_turn(claude):
    looping = delegate("[[run sleep 1]] [[loop [[run ls]]]]", run_in_background=True)
    with claude.connect(budget=mk.Budget(tokens=1500)) as agent:
        assert agent.send(looping).wait().outcome == "completed"
        agent.wait_until_idle()
        with pytest.raises(mk.OverBudget):
            agent.send("more")
        assert 1500 <= agent.usage().total < 3000


def test_failures_are_typed_and_a_subscriptions_limit_has_its_reset(claude):
    codes = ("model-not-found", "rate-limited", "overloaded", "context-full", "quota-exhausted")
    resets = datetime(2100, 1, 1, tzinfo=UTC)
    with token_vendor(claude.model, claude.cwd) as vendor:
        subscription(claude, vendor)
        with claude.connect() as agent:
            for code in codes:
                assert agent.send(f"[[fail {code}]]").wait().failure.code == code

            vendor.limit_quota("allowed_warning", resets)
            (warning,) = (e.diagnostic for e in agent.send("[[say a]]") if e.diagnostic)
            vendor.limit_quota("rejected", resets)
            failure = agent.send("[[fail 429]]").wait().failure
            assert {(d.code, d.retry_at) for d in (warning, failure)} == {
                ("quota-exhausted", resets)
            }
            wait_until(lambda: agent.history()[-1].diagnostic == failure)


def test_an_unreachable_vendor_is_retried_and_then_a_network_failure(claude):
    with token_vendor(claude.model, claude.cwd) as vendor:
        closed = {"ANTHROPIC_BASE_URL": vendor.url, "CLAUDE_CODE_MAX_RETRIES": "1"}
    with claude.connect(env=closed) as agent:
        retry, failure = (event.diagnostic for event in agent.send("hello") if event.diagnostic)
    assert (retry.code, failure.code) == ("network", "network")
    assert retry.retry_at
