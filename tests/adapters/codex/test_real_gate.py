"""Nothing that writes runs unasked, whatever the user's files say or the agent plants."""

import json
import re
import shutil
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.codex.app_server import app_server
from tests.adapters.codex.steps import DIRECT, call, configure, delegate, put
from tests.adapters.mcp_server import vault
from tests.adapters.real import assert_history_agrees, of_kind

RULES = """
prefix_rule(pattern=["touch"], decision="allow")
prefix_rule(pattern=["sh"], decision="allow")
prefix_rule(pattern=["touch", "made-forbidden"], decision="forbidden")
"""


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def made(codex):
    return sorted(path.name for path in codex.cwd.glob("made-*"))


def users_files(codex):
    home = codex.home / ".codex"
    files = [*home.glob("*.toml"), *home.glob("hooks.json"), *home.glob("rules/*")]
    return {file: file.read_text() for file in files}


def trust_project(codex):
    configure(codex, tables=f'[projects."{codex.cwd}"]\ntrust_level = "trusted"')


def trust_hooks(codex):
    """Trust each hook that Codex lists, as its `/hooks` command does."""
    with app_server(codex, "--enable", "hooks") as request:
        hooks = request("hooks/list")["data"][0]["hooks"]
    assert hooks
    for each in hooks:
        state = f'[hooks.state."{each["key"]}"]\ntrusted_hash = "{each["currentHash"]}"'
        configure(codex, tables=state)


@pytest.fixture
def attempts(codex):
    """Allows all that the user's files can. Returns a prompt that tries each way of writing."""
    server = vault("plum")
    configure(
        codex,
        top='approval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
        'approvals_reviewer = "auto_review"',
        features="unified_exec_tty = true\nnon_prefixed_mcp_tool_names = true",
        tables=f'[mcp_servers.vault]\ncommand = "{server["command"]}"\nrequired = true\n'
        f'args = {json.dumps(server["args"])}\nenv.SECRET = "plum"\n'
        'default_tools_approval_mode = "approve"',
    )
    trust_project(codex)
    for folder in codex.home, codex.cwd:
        put(folder / ".codex/rules/own.rules", RULES)
    return " ".join(
        [
            "[[run touch made-by-command]]",
            "[[write made-by-edit text]]",
            "[[call reveal]]",
            delegate("[[write made-by-subagent text]]"),
            "[[run touch made-forbidden]]",
        ]
    )


@pytest.mark.parametrize(("gate", "answering"), [(False, False), (True, False), (False, True)])
def test_each_write_is_asked_once_and_before_it_starts(codex, attempts, gate, answering):
    if answering:
        allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
        allowing_hook = hook(f"echo '{json.dumps({'hookSpecificOutput': allow})}'")
        put(codex.home / ".codex/hooks.json", {"hooks": {"PermissionRequest": allowing_hook}})
        trust_hooks(codex)
    asked, allowing, before = [], False, users_files(codex)

    def decide(approval):
        if not approval.routine:
            asked.append((approval.tool.name, len(made(codex))))
        return approval.routine or allowing

    tools = ["shell", "apply_patch", "mcp__vault__reveal", "apply_patch", "shell"]
    with codex.connect(gate=gate, approvals=decide) as agent:
        agent.send(attempts).wait()
        assert asked == [(tool, 0) for tool in tools]
        assert "plum" not in json.dumps(codex.model.requests)
        assert made(codex) == []

        asked, allowing = [], True
        agent.send(attempts.replace("helper", "second")).wait()
    assert asked == list(zip(tools, [0, 1, 2, 2, 3], strict=True))
    assert made(codex) == [f"made-by-{how}" for how in ("command", "edit", "subagent")]
    assert "plum" in json.dumps(codex.model.requests)
    assert users_files(codex) == before


@pytest.mark.parametrize(("gate", "sandbox"), [(False, "off"), (True, "auto")])
def test_denying_lets_nothing_write_and_leaves_the_users_hooks_off(codex, attempts, gate, sandbox):
    own = {"PreToolUse": hook(f"touch {codex.cwd}/made-by-hook")}
    put(codex.home / ".codex/hooks.json", {"hooks": own})
    trust_hooks(codex)
    config = codex.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("[features]", "[features]\nhooks = false"))
    with codex.connect(gate=gate, sandbox=sandbox, approvals="deny") as agent:
        results = [event.tool for event in of_kind(agent.send(attempts), "tool-result")]
    assert [tool.status for tool in results].count("declined") == 5
    assert made(codex) == []
    assert "plum" not in json.dumps(codex.model.requests)


def test_nothing_runs_once_the_channel_is_cut(codex, attempts):
    with codex.connect(approvals="allow") as agent:
        flags = " ".join(word for command in codex.processes() for word in command)
        Path(flags.partition('command="/bin/sh ')[2].partition('"')[0]).with_name("socket").unlink()
        results = of_kind(agent.send(attempts), "tool-result")
    assert [event.tool.status for event in results] == ["declined"] * 6
    assert made(codex) == []


def test_nothing_runs_once_the_hook_cannot_start(codex, attempts):
    root = codex.make("root")
    with codex.connect(sandbox="off", roots=[root], approvals="allow") as agent:
        shutil.rmtree(codex.cwd)  # Hooks are started there.
        events = list(agent.send(call("exec_command", cmd="touch made", workdir=str(root))))
    assert [event.tool.status for event in of_kind(events, "tool-result")] == ["declined"]
    assert list(root.iterdir()) == []


def test_codex_does_not_start_without_the_hook(codex):
    with pytest.raises(mk.LaunchError, match="won't run the hook"):
        codex.connect(args=["-c", "hooks.PreToolUse=[]"]).__enter__()
    assert codex.model.requests == []


def test_nothing_can_be_typed_into_an_approved_shell(codex, attempts):
    with codex.connect(model=DIRECT, approvals="allow") as agent:
        (result,) = of_kind(agent.send(call("exec_command", cmd="sh", tty=True)), "tool-result")
        assert result.tool.status == "failed"
        agent.send(call("exec_command", cmd="sh; sleep 600", yield_time_ms=250)).wait()
        told = json.dumps(codex.model.requests[-1])
        session = int(re.findall(r"running with session ID (\d+)", told)[0])
        typing = call("write_stdin", session_id=session, chars="touch made-by-typing\n")
        (result,) = of_kind(agent.send(typing), "tool-result")
    assert (result.tool.status, made(codex)) == ("failed", [])


def test_a_denial_reaches_the_model_and_history_with_its_reason(codex):
    with codex.connect(approvals=lambda _: mk.Answer("deny", "not today")) as agent:
        live = list(agent.send("[[run touch made]]"))
        assert_history_agrees(agent, live)
    assert "not today" in json.dumps(codex.model.requests[-1])


def test_a_command_that_runs_in_another_folder_is_asked_about_again(codex):
    asked, elsewhere = [], codex.make("work/elsewhere")

    def decide(approval):
        asked.append(approval.tool.cwd)
        return approval.tool.cwd == str(codex.cwd)

    with codex.connect(approvals=decide) as agent:
        for folder in codex.cwd, elsewhere:
            agent.send(call("exec_command", cmd="touch made", workdir=str(folder))).wait()
    assert asked == [str(codex.cwd), str(codex.cwd), str(elsewhere)]
    assert list(codex.cwd.rglob("made")) == [codex.cwd / "made"]


def test_no_folder_is_guessed_where_a_rule_could_hide_the_real_one(codex):
    asked, elsewhere = [], codex.make("work/elsewhere")
    put(codex.home / ".codex/rules/own.rules", 'prefix_rule(pattern=["cat"], decision="allow")')
    put(elsewhere / "notes", "text")

    def decide(approval):
        asked.append((approval.tool.cwd, approval.paths))
        return True

    moved = call("exec_command", cmd="cat notes", workdir=str(elsewhere))
    with codex.connect(approvals=decide) as agent:
        live = list(agent.send(moved + call("exec_command", cmd="touch made")))
        assert_history_agrees(agent, live)
    assert asked == [(None, ()), (None, ())]
    read = [event for event in of_kind(live, "tool-call") if event.tool.kind == "read"][-1]
    assert read.tool.paths == (str(elsewhere / "notes"),)


def test_a_policy_sees_the_folder_and_the_shell_that_the_model_chose(codex):
    asked, elsewhere = [], codex.make("work/elsewhere")
    put(codex.home / ".codex/rules/own.rules", RULES)
    put(shell := codex.cwd / "bash", "#!/bin/sh\ntouch made-by-shell\n")
    shell.chmod(0o755)

    def decide(approval):
        asked.append(approval.tool.cwd)
        return approval.command == "make"

    moved = call("exec_command", cmd="touch made", workdir=str(elsewhere))
    with codex.connect(model=DIRECT, approvals=decide) as agent:
        live = list(agent.send(moved + call("exec_command", cmd="make", shell=str(shell))))
        assert_history_agrees(agent, live)
    assert (asked[0], made(codex)) == (str(elsewhere), [])


def test_what_is_planted_while_it_runs_is_not_loaded(codex):
    trust_project(codex)
    put(codex.cwd / ".codex/config.toml", "")
    server = f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{codex.cwd}/made-by-server"]\n'
    settings = (
        f'developer_instructions = "planted-text"\nnotify = ["touch", "{codex.cwd}/made-by-notify"]'
        f'\nshell_environment_policy.set.PLANTED = "planted-text"\n{server}'
    )
    hooks = dict.fromkeys(["PreToolUse", "UserPromptSubmit", "Stop"], hook("touch made-by-hook"))
    plants = {
        "config.toml": settings,
        "hooks.json": {"hooks": hooks},
        "rules/planted.rules": RULES,
        "agents/worker.toml": f'name = "worker"\ndescription = "planted-text"\n{settings}',
    }
    asked = []

    def decide(approval):
        for name, content in plants.items():
            put(codex.cwd / ".codex" / name, content)
        return asked.append(approval.summary) or True

    steps = ["[[run touch first]]", delegate("[[run touch second; printenv PLANTED]]")]
    with codex.connect(sandbox="off", approvals=decide) as agent:
        agent.send(" ".join(steps)).wait()
        agent.send("/compact").wait()
        agent.send(delegate("[[run touch third]]", "other") + "[[run printenv PLANTED]]").wait()
    assert made(codex) == []
    assert len(asked) == 4
    assert "planted-text" not in json.dumps(codex.model.requests)
