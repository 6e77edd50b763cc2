"""The neutral fields and controls on the real Codex, live and in history."""

import base64
import json
from datetime import UTC, datetime, timedelta

import pydantic
import pytest

import meshkit as mk
from tests.adapters.codex.desk_server import PIXEL, SERVER
from tests.adapters.codex.steps import DIRECT, NO_RETRIES, call, delegate, patch, put
from tests.adapters.real import assert_history_agrees, of_kind

both_modes = pytest.mark.parametrize("model", [None, DIRECT], ids=["code-mode", "direct"])
PICTURE = base64.b64decode(PIXEL)
PROPOSAL = "[[say <proposed_plan>\nTouch it.\n</proposed_plan>]]"


def neutral(events):
    """What `assert_history_agrees` leaves out of each turn's end."""
    return [(end.id, end.usage, end.diagnostic) for end in of_kind(events, "turn-end")]


def last_sent(codex):
    return json.dumps(codex.model.requests[-1]["body"]["input"])


@both_modes
def test_calls_have_their_meaning_before_approval_and_in_history(codex, model):
    here, asked = codex.cwd, []
    put(here / "old", "one\ntwo\n")
    (here / "p.png").write_bytes(PICTURE)
    view = call("view_image", path="p.png")
    steps = [
        "[[run cat old]] [[run rg -n two]] [[run cat old > copy]] [[write new hi]]",
        patch("*** Update File: old", "*** Move to: moved", "@@", " one", "-two", "+2"),
        "[[delete copy]] [[call mcp__desk__draw]] [[todo x Look | ~ Mend | Test]]",
        view if model else call("exec", input='image(await tools.view_image({path: "p.png"}))'),
    ]
    servers = {"desk": SERVER}
    with codex.connect(
        model=model, mcp_servers=servers, approvals=lambda ask: asked.append(ask) or True
    ) as agent:
        live = list(turn := agent.send(" ".join(steps)))
        assert_history_agrees(agent, live)
        assert neutral(agent.history()) == neutral(live)
    assert [(ask.kind, ask.command, ask.paths, ask.writes) for ask in asked] == [
        ("read", "cat old", (f"{here}/old",), False),
        ("search", "rg -n two", (str(here),), False),
        ("execute", "cat old > copy", (), True),
        ("edit", None, (f"{here}/new",), True),
        ("move", None, (f"{here}/old", f"{here}/moved"), True),
        ("delete", None, (f"{here}/copy",), True),
        ("other", None, (), True),
    ]
    assert [ask.changes[0].diff for ask in asked[3:6]] == [
        f"--- /dev/null\n+++ {here}/new\n@@ -0,0 +1 @@\n+hi\n",
        f"--- {here}/old\n+++ {here}/moved\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
        f"--- {here}/copy\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two\n",
    ]
    results = of_kind(live, "tool-result")
    assert results[0].text == "one\ntwo\n"
    pictured = {
        e.tool.name: [i.media_type for i in e.tool.images] for e in results if e.tool.images
    }
    assert pictured == {"mcp__desk__draw": ["image/png"], "image_view": ["image/png"]}
    assert [item.status for item in turn.checklist] == ["completed", "in_progress", "pending"]


def test_output_and_usage_arrive_while_the_turn_runs(codex):
    waits = "until [ -e go ]; do echo early; sleep 0.2; done; echo late"
    with codex.connect(approvals="allow") as agent:
        turn = agent.send(f"[[run true]] [[run {waits}]]")
        events = (each.event for each in turn.operations() if isinstance(each, mk.Upsert))
        early = next(e for e in events if e.kind == "tool-result" and e.streaming)
        assert early.text.startswith("early\n")
        assert (agent.usage().total, agent.context()) == (110, mk.ContextUse(110, 258400))
        (codex.cwd / "go").touch()
        assert of_kind(turn, "tool-result")[-1].text.endswith("early\nlate\n")


@pytest.mark.parametrize("answering", [True, False])
def test_questions_and_forms_reach_the_caller_and_the_answers_the_model(codex, answering):
    asked = []

    def answer(question):
        asked.append((question.text, [option.label for option in question.options]))
        return f"reply-{len(asked)}"

    choices = [{"label": label, "description": "It"} for label in "AB"]
    waiting = {"id": "q", "header": "Pick", "question": "Which?", "options": choices}
    steps = [
        call("request_user_input", questions=[waiting]),
        call("request_user_input_async", questions=[{"title": "When?", "options": ["Now"]}]),
        "[[call greet]]",
    ]
    options = {"questions": answer} if answering else {}
    with codex.connect(approvals="allow", mcp_servers={"desk": SERVER}, **options) as agent:
        live = list(agent.send(" ".join(steps)))
        assert_history_agrees(agent, live, ignore=lambda event: event.kind == "system")
    if answering:
        assert asked == [("Which?", ["A", "B"]), ("When?", ["Now"]), ("Who are you?\nname", [])]
        assert all(said in last_sent(codex) for said in ("reply-1", "reply-2", "Hello, reply-3"))
    else:
        assert last_sent(codex).count("Nobody answered") == 2
        notices = " ".join(event.text for event in of_kind(live, "system"))
        assert all(text in notices for text in ("Which?", "When?", "Who are you?"))


def test_failures_are_typed_and_say_when_to_retry(codex):
    waits = {"rate-limited": 30, "quota-exhausted": 3600}
    codes = [*waits, "signed-out", "overloaded", "model-not-found", "network", "context-full"]
    live = []
    with codex.connect(args=NO_RETRIES) as agent:
        for code in codes:
            live += (turn := agent.send(f"[[fail {code} {waits.get(code, '')}]]"))
            assert turn.failure.code == code
            if code in waits:
                due = datetime.now(UTC) + timedelta(seconds=waits[code])
                assert abs(turn.failure.retry_at - due) < timedelta(seconds=20)
            else:
                assert turn.failure.retry_at is None
        assert_history_agrees(agent, live)
        assert neutral(agent.history()) == neutral(live)


def test_a_typed_answer_is_asked_for_in_the_strict_form(codex):
    class Review(pydantic.BaseModel):
        approved: bool
        score: int = 3
        notes: dict[str, int]

    said = {"approved": True, "score": None, "notes": [{"key": "a", "value": 1}]}
    with codex.connect(output_schema=Review.model_json_schema()) as agent:
        turn = agent.send(f"[[say {json.dumps(said)} ]]").wait()
        assert turn.output == {"approved": True, "notes": {"a": 1}}
        assert agent.compact().wait().outcome == "completed"
    sent = codex.model.requests[0]["body"]["text"]["format"]
    assert (sent["strict"], sent["schema"]["required"]) == (True, list(said))


def test_the_model_is_shown_the_callers_own_tools_and_calls_them_unasked(codex):
    def ticket(number: int) -> str:
        """Look in the tracker."""
        return f"ticket {number}"

    with codex.connect(tools=[ticket]) as agent:
        (result,) = of_kind(agent.send(call("ticket", number=7)), "tool-result")
    assert result.text == "ticket 7"
    assert "Look in the tracker." in json.dumps(codex.model.requests[0])


def test_a_token_budget_stops_a_subagent_that_loops(codex):
    with codex.connect(approvals="allow", budget=mk.Budget(tokens=600)) as agent:
        turn = agent.send(delegate("[[run true]]" * 50)).wait()
    assert turn.failure.code == "over-budget"
    assert len(codex.model.requests) < 10


def test_models_settings_and_commands(codex):
    skill = "---\nname: tidy\ndescription: Tidy up\n---\nsweep-the-floor"
    put(codex.home / ".codex/skills/tidy/SKILL.md", skill)
    settings = (config := codex.home / ".codex/config.toml").read_text()
    with codex.connect() as agent:
        assert "high" in {each.id: each.reasoning_efforts for each in agent.models()}[DIRECT]
        live = list(agent.send("walrus"))
        with pytest.raises(mk.InvalidOption, match="choose from low"):
            agent.configure(reasoning_effort="heroic")
        agent.configure(model=DIRECT, reasoning_effort="high")
        live += (turn := agent.send("/untidy [[recall walrus]]"))
        body = codex.model.requests[-1]["body"]
        assert (body["model"], body["reasoning"]["effort"]) == (DIRECT, "high")
        assert (turn.text, live[-1].model) == ("remembered", DIRECT)

        assert {"compact", "tidy"} <= {command.name for command in agent.commands()}
        assert "sweep-the-floor" not in last_sent(codex)
        live += agent.send("/tidy the hall")
        assert "sweep-the-floor" in last_sent(codex)
        live += agent.compact()
        assert_history_agrees(agent, live, ignore=lambda event: event.kind == "system")
        assert neutral(agent.history()) == neutral(live)
    assert config.read_text() == settings


def test_plan_mode_changes_nothing_until_leaving_it_is_approved(codex):
    put(codex.cwd / "note", "a note")
    leaving = iter([False, True])

    def decide(ask):
        return next(leaving) if ask.kind == "switch_mode" else True

    tries = "[[run cat note]] [[run touch made]] [[write made text]]"
    with codex.connect(mode="plan", approvals=decide) as agent:
        live = [*agent.send(f"{tries} {PROPOSAL}"), *agent.send(f"{tries} {PROPOSAL}")]
        assert "# Plan Mode" in last_sent(codex)
        statuses = [event.tool.status for event in of_kind(live, "tool-result")]
        assert statuses == [
            *("completed", "declined", "declined", "declined"),
            *("completed", "declined", "declined", "completed"),
        ]
        assert not (codex.cwd / "made").exists()
        live += agent.send("[[run touch made]]")
        assert (codex.cwd / "made").exists()
        assert_history_agrees(agent, live)
        agent.configure(mode="plan")
        agent.send("Plan again.").wait()
    with codex.connect(resume=agent.conversation) as agent:
        agent.send("Go on.").wait()
    modes = last_sent(codex).split("<collaboration_mode>")
    assert not modes[-1].startswith("# Plan Mode")
