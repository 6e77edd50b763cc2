"""The neutral fields and controls, with the real program."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import meshkit as mk
from tests.adapters.claude_code.test_real_meanings import call
from tests.adapters.claude_code.test_real_options import PIXEL
from tests.adapters.pi.support import comparable
from tests.adapters.real import Real, changed_lines, of_kind
from tests.support import wait_until

ASKING = """
export default (pi) => pi.registerTool({
  name: "order", label: "order", description: "Orders", parameters: { type: "object" },
  async execute(_id, _input, _signal, _update, { ui }) {
    const told = [await ui.select("Which?", ["tea", "soup"]), await ui.confirm("Hot?", "Very")];
    told.push(await ui.input("Name?"), await ui.input("Age?"));
    return { content: [{ type: "text", text: JSON.stringify(told) }], details: {} };
  },
});
"""


@pytest.fixture
def pi(tmp_path, scripted_model):
    return Real("pi", tmp_path, scripted_model)


def test_calls_have_kinds_paths_and_diffs_before_approval_and_in_history(pi):
    (pi.cwd / "a").write_text("one\n\tx = 1\n")
    (pi.cwd / "p.png").write_bytes(PIXEL)
    (pi.make("home/.pi/agent/extensions") / "asking.js").write_text(ASKING)
    asked, answers = [], iter(["soup", "Yes", "Ann", None])
    steps = [
        call("edit", path="@a", edits=[{"oldText": "1", "newText": "2"}]),
        *("[[write a whole]]", "[[write b new]]", "[[write a denied]]", "[[write ~/c denied]]"),
        *("[[run true]]", "[[call order]]", call("read", path="p.png")),
    ]

    def decide(approval):
        asked.append(approval)
        return "denied" not in approval.summary

    with pi.connect(approvals=decide, questions=lambda _: next(answers)) as agent:
        events = list(agent.send(" ".join(steps)))
        stored = [event for event in events if event.kind != "system"]
        assert comparable(agent.history()) == comparable(stored)
    assert [ask.kind for ask in asked] == [*["edit"] * 5, "execute", "other", "read"]
    assert [(ask.changes[0].kind, changed_lines(ask)) for ask in asked[:4]] == [
        ("modify", ["-\tx = 1", "+\tx = 2"]),
        ("modify", ["-one", "-\tx = 2", "+whole"]),
        ("add", ["+new"]),
        ("modify", ["-whole", "+denied"]),
    ]
    assert (asked[0].paths, asked[4].paths) == ((f"{pi.cwd}/a",), (f"{pi.home}/c",))
    assert [e.tool for e in of_kind(events, "tool-call")[:3]] == [ask.tool for ask in asked[:3]]
    assert [e.tool.changes[0].kind for e in of_kind(events, "tool-call")[3:5]] == ["modify", "add"]
    *_, order, picture = of_kind(events, "tool-result")
    assert [image.media_type for image in picture.tool.images] == ["image/png"]
    assert json.loads(order.text) == ["soup", True, "Ann", None]


def test_controls_streamed_output_usage_and_failures(pi):
    settings = (file := pi.home / ".pi/agent/settings.json").read_text()
    with pi.connect(approvals="allow") as agent:
        other = agent.models()[1]
        assert (other.id, other.reasoning_efforts[-1]) == ("offline/scripted-other", "high")
        commands = [command.name for command in agent.commands()]
        assert (commands[0], "meshkit-gate" in commands) == ("compact", False)
        for wrong in {"model": "absent"}, {"reasoning_effort": "max"}:
            with pytest.raises(mk.InvalidOption):
                agent.configure(**wrong)
        agent.configure(model=other.id, reasoning_effort="low")

        turn = agent.send("[[run echo early; until test -e go; do sleep 0.02; done]]")
        shown = (op.event for op in turn.operations() if isinstance(op, mk.Upsert))
        result = next(event for event in shown if event.kind == "tool-result")
        assert (result.streaming, result.text) == (True, "early\n")
        wait_until(lambda: agent.usage().total == 110)
        (pi.cwd / "go").touch()
        assert list(turn)[-1].model == "scripted-other"
        assert pi.model.requests[-1]["body"]["reasoning_effort"] == "low"
        assert agent.context() == mk.ContextUse(110, 128_000)

        causes = ("signed-out", "model-not-found", "overloaded", "quota-exhausted", "network")
        for code in (*causes, "context-full", "rate-limited"):
            turn = agent.send(
                f"[[fail {code} 600]]" if code == "rate-limited" else f"[[fail {code}]]"
            )
            assert {e.diagnostic.code for e in turn if e.diagnostic} - {None} == {code}
        assert turn.failure.retry_at > datetime.now(UTC) + timedelta(minutes=8)
    assert json.loads(settings).items() <= json.loads(file.read_text()).items()
    assert "defaultThinkingLevel" not in file.read_text()


def test_a_plan_changes_nothing_until_leaving_it_is_approved(pi):
    leaving, attempts = False, "[[write a x]] [[run touch b]] [[run ls]]"
    with pi.connect(mode="plan", approvals=lambda a: leaving or a.kind != "switch_mode") as agent:
        live = list(agent.send(f"[[call exit_plan_mode]] {attempts}"))
        assert [e.tool.status for e in of_kind(live, "tool-result")] == [
            *["declined"] * 3,
            "completed",
        ]
        assert "You are in plan mode" in json.dumps(pi.model.requests[-1])

        leaving = True
        live += agent.send("[[call exit_plan_mode]] [[run touch made]]")
        assert [event.mode for event in live if event.mode] == ["default"]
        agent.configure(mode="plan")
        live += agent.send(attempts)
        agent.configure(mode="default")
        live += agent.send("[[run touch again]]")
        assert "exit_plan_mode" not in json.dumps(pi.model.requests[-1]["body"]["tools"])
        assert comparable(agent.history()) == comparable(live)
    assert sorted(path.name for path in pi.cwd.iterdir()) == ["again", "made"]


def test_a_budget_takes_no_read_past_the_policy_and_listing_counts_as_reading(pi):
    (pi.cwd / "key").write_text("plum")

    def policy(approval):
        return approval.allowed_by("reads") and f"{pi.cwd}/key" not in approval.paths

    with pi.connect(approvals=policy, budget=mk.Budget(tool_calls=9)) as agent:
        turn = agent.send(f"{call('read', path='key')} [[run ls]] [[run rm key]]")
        approvals = [event.approval for event in of_kind(turn, "tool-call")]
    assert approvals == ["denied", "allowed", "denied"]
