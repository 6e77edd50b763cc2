import base64
import json
from pathlib import Path

import pytest

import meshkit as mk
from meshkit_adapters import pi
from tests.adapters.mcp_server import vault
from tests.adapters.pi.support import comparable, texts
from tests.adapters.real import of_kind, wait_for_text
from tests.support import provider_path, require_sandbox

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@pytest.fixture
def options(scripted_model, tmp_path):
    env = pi.meshkit_offline(Path.home(), scripted_model.url).env
    (tmp_path / "project").mkdir()
    return {"cwd": tmp_path / "project", "env": {**env, "PATH": provider_path("pi")}}


def test_history_matches_what_was_live_through_every_kind_of_turn(options):
    project, live = options["cwd"], []

    def finish(turn):
        events = list(turn)
        live.extend(events)
        return events

    def answer(prompt, act):
        turn = agent.send(prompt)
        act(next(event for event in turn if event.approval == "pending"))
        turn.wait()
        operations = [op for op in turn.operations() if isinstance(op, mk.Upsert)]
        events = list({op.event.id: op.event for op in operations}.values())
        live.extend(events)
        return turn, of_kind(events, "tool-result")[0].tool

    with mk.connect_sync("pi", approvals="ask", **options) as agent:
        events = finish(turn := agent.send("[[think Let me see]] [[say Hello there]]"))
        assert [(event.kind, event.text) for event in events[2:-1]] == [
            ("reasoning", "Let me see"),
            ("assistant-message", "Hello there"),
        ]
        assert (turn.outcome, turn.usage.total) == ("completed", 110)

        turn, result = answer("[[run touch made; exit 3]]", lambda call: agent.approve(call.id))
        assert (project / "made").exists()
        assert (result.status, result.exit_code, turn.usage.total) == ("failed", 3, 220)

        turn, result = answer(
            "[[write denied text]]", lambda call: agent.approve(call.id, "deny", reason="not now")
        )
        assert (result.status, result.output) == ("declined", "Permission denied: not now")

        turn, _ = answer("[[run touch denied]]", lambda call: agent.interrupt())
        assert turn.outcome == "aborted"
        assert not (project / "denied").exists()

        wait_for_text(turn := agent.send("[[slow 25]]"))
        agent.steer("ok")
        agent.page()
        assert texts(finish(turn), "user-message") == ["[[slow 25]]", "ok"]
        finish(agent.send("ok"))

        wait_for_text(turn := agent.send("[[slow 1000]]"))
        agent.steer("[[say dropped]]")
        agent.interrupt()
        finish(turn)
        assert turn.outcome == "aborted"

        events = finish(turn := agent.send("[[fail 500]]"))
        assert turn.outcome == "error"
        assert [text[:19] for text in texts(events, "system")] == ["Retrying after: 500"] * 3

        finish(turn := agent.send("[[fail 401]]"))
        assert "meshkit login pi" in turn.error

        assert texts(live, "user-message").count("ok") == 2
        assert comparable(agent.history()) == comparable(live)
        assert comparable(agent.timeline().events) == comparable(live)
        assert agent.send("/meshkit-gate").wait().outcome == "completed"


def test_a_conversation_is_listed_resumed_and_forked(options, tmp_path):
    with mk.connect_sync("pi", **options) as agent:
        agent.send("pelican [[run touch made]]").wait()
        ref = agent.conversation
    assert not (options["cwd"] / "made").exists()
    [listed] = mk.list_conversations("pi", **options)
    assert (listed.ref, listed.title) == (ref, "pelican [[run touch made]]")

    with mk.connect_sync("pi", resume=ref, **options) as agent:
        assert agent.send("[[recall pelican]]").wait().text == "remembered"
        assert agent.conversation == ref

    elsewhere = options | {"cwd": tmp_path}
    with (
        pytest.raises(mk.ConversationNotFound, match="was held in"),
        mk.connect_sync("pi", resume=ref, **elsewhere),
    ):
        pass
    with mk.connect_sync("pi", resume=ref, fork=True, **elsewhere) as agent:
        assert agent.send("[[recall pelican]]").wait().text == "remembered"
        assert agent.conversation != ref
        assert len(of_kind(agent.history(), "turn-end")) == 3
    assert len(of_kind(mk.read_history("pi", ref, **options), "turn-end")) == 2


def test_options_reach_the_model(options, scripted_model):
    (Path.home() / ".pi/agent/APPEND_SYSTEM.md").write_text("Be kind.")
    secret = "!echo $HOME $$"
    with mk.connect_sync(
        "pi",
        model="offline/scripted-other",
        reasoning_effort="low",
        instructions="Speak like a pirate.",
        mcp_servers={"vault": vault(secret)},
        approvals="allow",
        **options,
    ) as agent:
        events = list(agent.send("[[call reveal {}]]", images=[mk.Image("image/png", PIXEL)]))
    assert of_kind(events, "tool-call")[0].approval == "allowed"
    assert of_kind(events, "tool-result")[0].tool.output == secret
    body = scripted_model.requests[0]["body"]
    assert (body["model"], body["reasoning_effort"]) == ("scripted-other", "low")
    for expected in ("Speak like a pirate.", "Be kind.", "data:image/png;base64,"):
        assert expected in json.dumps(body["messages"])


def test_only_the_roots_can_be_written(options, tmp_path):
    require_sandbox()
    (root := tmp_path / "root").mkdir()
    agent_folder = Path.home() / ".pi/agent"
    refused = [tmp_path / "outside", agent_folder / "extensions/a.js", options["cwd"] / ".pi/a"]
    with mk.connect_sync("pi", roots=[root], approvals="allow", **options) as agent:
        for path in (root / "inside", *refused):
            agent.send(f"[[write {path} text]]").wait()
    assert (root / "inside").exists()
    assert not any(path.exists() for path in refused)


def test_a_compaction_is_the_same_live_and_in_history(options):
    file = Path.home() / ".pi/agent/settings.json"
    compaction = {"reserveTokens": 127_950, "keepRecentTokens": 1}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"compaction": compaction}))
    with mk.connect_sync("pi", **options) as agent:
        live = [*agent.send("[[say one]]"), *agent.send("[[say two]]")]
        assert of_kind(live, "context-compaction")
        assert comparable(agent.history()) == comparable(live)


def test_sign_in_is_reported_and_its_absence_names_the_remedy(options):
    assert mk.provider_status("pi", **options).sign_in == mk.SignIn(
        "authenticated", "key", "offline"
    )
    for name in ("models.json", "settings.json"):
        (Path.home() / ".pi/agent" / name).unlink()
    assert mk.provider_status("pi", **options).sign_in.state == "unauthenticated"
    with (
        pytest.raises(mk.ProviderSignedOut, match="meshkit login pi"),
        mk.connect_sync("pi", **options) as agent,
    ):
        agent.send("hello")


def test_the_start_fails_without_the_gate(options):
    drops_arguments = ["sh", "-c", "exec pi --mode rpc"]
    with (
        pytest.raises(mk.ProviderRejected, match="without approval"),
        mk.connect_sync("pi", command=drops_arguments, **options),
    ):
        pass
