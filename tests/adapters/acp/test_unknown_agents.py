"""An agent that has no adapter: its home, its sign-in, its options and its errors."""

import os
import shlex
from pathlib import Path

import pytest

import meshkit as mk
from meshkit_adapters.acp._naming import program_name
from tests.adapters.acp.fakes import call, command, connect, finish, received, run, tools
from tests.adapters.acp.test_meaning import option
from tests.host.cli.commands import meshkit
from tests.support import require_sandbox

BY_KEY = {"id": "key", "name": "A key", "type": "env_var", "vars": [{"name": "HERON_KEY"}]}
SIGN_INS = [
    {"id": "browser", "name": "In a browser"},
    {"id": "code", "name": "By a code", "type": "terminal", "args": ["--login"]},
    BY_KEY,
]


def after(script, cwd, **options):
    """Start the fake agent in the sandbox, once a shell script has run there."""
    require_sandbox()
    (cwd / "agent.sh").write_text(f"{script}\nexec {shlex.join(command())}\n")
    with mk.connect_sync("acp", command="sh agent.sh", cwd=cwd, sandbox="require", **options):
        pass


def test_its_home_lasts_and_is_not_the_users(tmp_path):
    (Path.home() / "secret").touch()
    (state := Path.home() / ".heron").mkdir()
    script = "echo run >> ~/runs; cp ~/runs runs; ls ~ > listed; touch ~/.heron/used"
    after(script, tmp_path, roots=[state])
    after(script, tmp_path, roots=[state])
    assert (tmp_path / "runs").read_text() == "run\nrun\n"
    assert (tmp_path / "listed").read_text() == "runs\n"
    assert (state / "used").exists()
    assert not (Path.home() / "runs").exists()


def test_a_link_left_in_its_home_does_not_lead_a_later_mount_astray(tmp_path):
    (state := Path.home() / "kept/state").mkdir(parents=True)
    after("ln -s /nowhere ~/kept", tmp_path)
    after("touch ~/kept/state/used", tmp_path, roots=[state])
    assert (state / "used").exists()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("/opt/bin/heron --acp", "heron"),
        ("npx -y @birds/heron@1.2 --acp", "@birds/heron"),
        ("env KEY=a/b python3.12 -m heron", "heron"),
        ("node", "node"),
    ],
)
def test_it_is_named_for_its_program_and_not_its_launcher(words, name):
    assert program_name(words.split()) == name


@pytest.mark.parametrize("typed", [b"1\n", b"9\n2\n1234\n"])
@pytest.mark.slow
def test_login_signs_in_by_the_chosen_method_in_its_own_home(typed, tmp_path, monkeypatch):
    require_sandbox()
    monkeypatch.chdir(tmp_path)
    argv = command(**{"sign-ins": SIGN_INS})
    done = meshkit("login", "acp", "--command", shlex.join(argv), stdin=typed)
    assert "2. By a code" in done.stderr
    [saved] = Path(os.environ["MONAD_HOME"]).glob("homes/*/.signed-in")
    assert saved.read_text() == ("browser" if typed == b"1\n" else "1234")
    with mk.connect_sync("acp", command=argv) as agent:
        assert agent.conversation == "S"


def test_a_key_in_the_environment_is_announced_when_the_agent_wants_a_sign_in(tmp_path):
    with connect(tmp_path, {"sign-ins": SIGN_INS}, env={"HERON_KEY": "k"}):
        assert [f["params"] for f in received(tmp_path, "authenticate")] == [{"methodId": "key"}]


def test_a_missing_sign_in_names_the_program_and_the_remedies(tmp_path):
    with pytest.raises(mk.ProviderSignedOut) as caught, connect(tmp_path, {"sign-ins": SIGN_INS}):
        pass
    wanted = ("fake_agent.py is not", "meshkit login acp --command", "--env HERON_KEY")
    assert [words for words in wanted if words not in str(caught.value)] == []
    assert received(tmp_path, "authenticate") == []


def test_an_exit_names_the_program_and_shows_its_stderr(tmp_path):
    (tmp_path / "heron.sh").write_text("echo no such flag >&2; exit 3")
    with pytest.raises(mk.ProviderExited, match=r"(?s)^heron\.sh exited.*no such flag"):
        mk.connect_sync("acp", command="sh heron.sh", cwd=tmp_path, sandbox="off").__enter__()


def test_it_leaves_a_mode_that_approves_by_itself_and_takes_the_users_options(tmp_path):
    switch = {"id": "fast", "type": "boolean", "currentValue": False}
    offers = [option("mode", "accept-edits", "ask", "urn:modes#plan"), switch]
    settings = {"session/new": {"result": {"sessionId": "S", "configOptions": offers}}}
    with connect(tmp_path, settings, env={"MESHKIT_ACP_CONFIG": "fast=true"}, mode="plan"):
        chosen = [f["params"]["value"] for f in received(tmp_path, "session/set_config_option")]
    assert chosen == ["ask", True, "urn:modes#plan"]
    for config, advice in (("slow=true", "it has fast, mode"), ("fast=yes", "true, false")):
        with pytest.raises(mk.InvalidOption, match=advice):
            connect(tmp_path, settings, env={"MESHKIT_ACP_CONFIG": config}).__enter__()


def test_input_that_comes_in_a_later_update_describes_the_call(tmp_path):
    later = {"sessionUpdate": "tool_call_update", "toolCallId": "c", "rawInput": {"cmd": "ls"}}
    with connect(tmp_path) as agent:
        events = run(agent, call("c", rawInput={}), later, finish("c"))
    assert [tool.command for tool in (*tools(events, "tool-call"), *tools(events))] == ["ls"] * 2
