"""The real Codex on the scripted model: options, resuming and forking."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.codex.rollouts import event, said, store, turn, uuid
from tests.adapters.codex.steps import DIRECT
from tests.adapters.mcp_server import vault
from tests.adapters.real import assert_history_agrees, of_kind, wait_for_text
from tests.support import require_sandbox, wait_until

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}},
    "required": ["n"],
    "additionalProperties": False,
}


def said_by(role, request):
    return json.dumps([item for item in request["body"]["input"] if item.get("role") == role])


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_each_option_reaches_the_model(codex, sandbox):
    root = codex.make("root")
    with codex.connect(
        sandbox=sandbox,
        approvals=lambda approval: "refused" not in approval.summary,
        model="chosen",
        instructions="Answer in Welsh.",
        mcp_servers={"demo": vault("hello ", "echo")},
        output_schema=SCHEMA,
        roots=[root],
        reasoning_effort="high",
        args=["-c", 'model_reasoning_summary="detailed"'],
    ) as agent:
        calls = '[[call echo {"text": "you"}]] [[call echo {"text": "refused"}]]'
        prompt = f'{calls} [[run touch {root}/made]] [[say {{"n": 1}}]]'
        reply = agent.send(prompt, images=[mk.Image("image/png", base64.b64decode(PIXEL))])
        live = list(reply)
        assert (reply.output, live[1].text) == ({"n": 1}, prompt)
        assert [e.approval for e in of_kind(live, "tool-call")] == ["allowed", "denied", "allowed"]
        allowed, denied, _ = (event.tool for event in of_kind(live, "tool-result"))
        assert (allowed.name, allowed.output) == ("mcp__demo__echo", "hello you")
        assert denied.status == "declined"
        assert (root / "made").exists()
        # Codex doesn't store that a schema was asked for, so only the live end has `output`.
        assert_history_agrees(agent, live, ignore=lambda event: event.kind == "turn-end")
    request = codex.model.requests[0]
    body = request["body"]
    assert (body["model"], body["text"]["format"]["schema"]) == ("chosen", SCHEMA)
    assert (body["reasoning"]["effort"], body["reasoning"]["summary"]) == ("high", "detailed")
    assert "Answer in Welsh." in said_by("developer", request)
    assert "data:image/png;base64," in said_by("user", request)


def test_resume_and_fork(codex):
    with codex.connect(reasoning_effort="high") as agent:
        ref, first = agent.conversation, list(agent.send("The word is walrus."))

    with codex.connect(resume=ref, instructions="Be brief.", reasoning_effort="low") as agent:
        second = list(reply := agent.send("[[recall walrus]]"))
        assert (agent.conversation, reply.text, reply.usage.total) == (ref, "remembered", 110)
        assert "Be brief." in said_by("developer", codex.model.requests[-1])
        assert codex.model.requests[-1]["body"]["reasoning"]["effort"] == "low"
        assert "Be brief." not in said_by("user", codex.model.requests[-1])
        assert_history_agrees(agent, second, earlier=first)

        with codex.connect(resume=ref, fork=True) as fork:
            assert fork.conversation not in (ref, None)
            third = list(agent.send("[[say Only in the parent.]]"))
            wait_for_text(stopped := fork.send("[[slow 600]]"))
            fork.interrupt()
            own = [*stopped, *(reply := fork.send("[[recall walrus]]"))]
            assert (reply.text, fork.usage().total) == ("remembered", 110)
            cut = of_kind(own, "assistant-message")[0].id
            assert_history_agrees(fork, own, earlier=first + second, ignore=lambda e: e.id == cut)
            assert sum(event.usage.total for event in fork.history() if event.usage) == 110
        assert_history_agrees(agent, second + third, earlier=first)

        with pytest.raises(mk.ConversationInUse), codex.connect(resume=ref):
            pass
    listed = mk.list_conversations("codex", **codex.program)
    assert {each.ref for each in listed} == {ref, fork.conversation}


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_repository_cannot_approve_its_own_commands(codex, sandbox):
    (rules := codex.cwd / ".codex/rules").mkdir(parents=True)
    (rules / "own.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")')
    ref = None
    for _ in range(2):
        with codex.connect(sandbox=sandbox, resume=ref) as agent:
            calls = of_kind(agent.send("[[run touch made]]"), "tool-call")
            ref = agent.conversation
        assert [(call.approval, call.tool.cwd) for call in calls] == [("denied", None)]
    assert not (codex.cwd / "made").exists()


@pytest.mark.parametrize("layout", ["usual", "no hooks folder", "empty .git below"])
def test_work_goes_on_in_the_programs_own_sandbox_but_stays_in_the_roots(codex, layout):
    require_sandbox()
    outside, cwd = codex.make("outside"), codex.cwd
    hooks = cwd / ".git/hooks"
    subprocess.run(["git", "init", "-q", cwd], check=True)
    if layout == "no hooks folder":
        shutil.rmtree(hooks)
    if layout == "empty .git below":  # Codex's sandbox leaves one behind when it is killed.
        ((cwd := cwd / "part") / ".git").mkdir(parents=True)
    config = codex.home / ".codex/config.toml"
    config.write_text('sandbox_mode = "danger-full-access"\n' + config.read_text())
    commit = "git -c user.name=n -c user.email=n@example.com commit --allow-empty -m one"
    commands = [
        commit,
        "mktemp",
        f"touch {outside}/escaped",
        f"mkdir -p {hooks}; touch {hooks}/pre-commit",
    ]
    with codex.connect(sandbox="off", cwd=cwd, approvals="allow") as agent:
        events = agent.send("".join(f"[[run {command}]]" for command in commands))
        statuses = [event.tool.status for event in of_kind(events, "tool-result")]
    assert statuses == ["completed", "completed", "failed", "failed"]
    assert hooks.is_dir()  # Codex's sandboxes would race to make and remove a missing one.
    assert list(outside.iterdir()) == []


def test_a_resumed_conversation_takes_the_new_directory_and_confinement(codex):
    require_sandbox()
    outside, ref = codex.make("outside"), None
    for number, sandbox in enumerate(["require", "off", "require"]):
        cwd = codex.make(f"work{number}")
        with codex.connect(sandbox=sandbox, cwd=cwd, resume=ref, approvals="allow") as agent:
            agent.send(f"[[run touch made; touch {outside}/escaped 2>&-; true]]").wait()
            ref = agent.conversation
        assert ((cwd / "made").exists(), list(outside.iterdir())) == (True, [])


def test_commands_run_where_bubblewrap_cannot_start(codex, monkeypatch):
    (broken := codex.make("bin") / "bwrap").write_text(
        "#!/bin/sh\necho 'Operation not permitted' >&2\nexit 1\n"
    )
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", path := f"{broken.parent}:{codex.env['PATH']}")
    with codex.connect(env={"PATH": path}, approvals="allow") as agent:
        assert agent.sandbox == "advisory"
        agent.send("[[run touch made]]").wait()
    assert (codex.cwd / "made").exists()


def test_an_mcp_server_is_called_at_its_url_with_its_headers(codex):
    server = {"url": f"{codex.model.url}/mcp", "headers": {"X-Team": "blue"}}
    with codex.connect(mcp_servers={"remote": server}) as agent:
        assert agent.send("hi").wait().outcome == "completed"
        # The scripted model is no MCP server, so Codex gives up on it.
        wait_until(lambda: any("remote didn't start" in str(e.text) for e in agent.timeline()))
    calls = [request for request in codex.model.requests if request["path"] == "/mcp"]
    assert calls[0]["headers"]["x-team"] == "blue"


def test_a_conversation_from_an_older_codex_resumes_with_nothing_doubled(codex):
    header = {"timestamp": "2026-01-02T03:04:05Z", "originator": "cli", "cli_version": "0.130.0"}
    old = turn(2, said("user", "walrus"), event("user_message", message="walrus"))
    store(1, *old, cwd=str(codex.cwd), model_provider="scripted", **header)
    (Path.home() / ".codex/sessions").rename(codex.home / ".codex/sessions")
    with codex.connect(resume=uuid(1), model=DIRECT, approvals="allow") as agent:
        earlier = agent.history()
        live = list(agent.send("[[think Hm.]] [[run echo hi]] [[recall walrus]]"))
        assert live[-2].text == "remembered"
        joined = [event.id for event in agent.timeline() if event.kind != "system"]
    assert joined == [event.id for event in earlier + live]


@pytest.mark.parametrize("options", [{"resume": uuid(1)}, {"resume": "../x", "fork": True}])
def test_a_missing_conversation_is_refused(codex, options):
    with pytest.raises(mk.ConversationNotFound), codex.connect(**options):
        pass
    assert mk.list_conversations("codex", **codex.program) == []
