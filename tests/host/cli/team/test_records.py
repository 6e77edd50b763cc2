"""Agents, projects, sessions and members, through the real command."""

import socket
import subprocess
import sys

import pytest

from tests.host.cli.commands import finish, json_lines, meshkit, on_terminal
from tests.host.cli.team.driving import record, refusal

HOSTILE_NAME = "[bold]x\x9b31m\u202eevil"
HOSTILE_NAME_SPELLED = r"[bold]x\x9b31m\u202eevil"


def test_with_no_host_one_line_says_how_to_start_one(tmp_path, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(tmp_path))
    (never_ran,) = refusal("status", "shop/fix", code=2).splitlines()
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        (tmp_path / "host.url").write_text(f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        (tmp_path / "operator.token").write_text("left-behind")
        (was_killed,) = refusal("agent", "list", code=2).splitlines()
    assert "`meshkit serve`" in never_ran
    assert "`meshkit serve`" in was_killed


def test_the_commands_load_no_web_stack():
    modules = ", ".join(
        f"meshkit_host.cli._team.{name}"
        for name in ("agent", "approvals", "member", "project", "say", "session", "status")
    )
    check = (
        f"import sys, {modules}; print({{'fastapi', 'sqlalchemy', 'uvicorn'}} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_a_command_loads_no_runner_and_only_its_own_records(session):
    check = (
        "import sys, meshkit_host.cli as c; c.main(); print(*filter(sys.modules.get, sys.modules))"
    )
    command = [sys.executable, "-c", check, "task", "list", "shop/fix"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "meshkit.wire._work" in loaded
    assert not loaded & {"meshkit._runner", "meshkit._system", "meshkit.wire._runtimes", "trio"}


def test_an_agents_effort_is_set_changed_and_unset(client):
    client.agents.put("cy", provider="pi", settings={"reasoningEffort": "high"})
    edit = ["agent", "edit", "cy"]
    changed = record(*edit, "--effort", "low")["adapterSettings"]
    assert changed == {"reasoningEffort": "low"}
    assert record(*edit, "--unset", "effort")["adapterSettings"] == {}


def test_an_agent_keeps_its_soul_and_secrets_through_an_edit(
    client, session, tmp_path, monkeypatch
):
    (tmp_path / "SOUL.md").write_bytes("\ufeffBe kind.\r\nSay héllo.\r\n".encode())
    monkeypatch.setenv("ONLY_THE_CALLER_HAS_IT", "s3cret")
    add = ["agent", "add", "cy", "--provider", "demo", "--soul", "SOUL.md", "--root", "."]
    added = record(*add, "--model", "m1", "--env", "ONLY_THE_CALLER_HAS_IT", "--env", "GONE=1")
    assert added["adapterSettings"] == {
        "model": "m1",
        "instructions": "Be kind.\nSay héllo.\n",
        "roots": [str(tmp_path)],
    }
    assert "meshkit agent edit" in refusal(*add, code=1)
    assert "NOT_SET is not set" in refusal(*add, "--env", "NOT_SET", code=2)
    assert "it has acp, " in refusal("agent", "add", "di", "--provider", "dmeo", code=2)

    meshkit("agent", "edit", "cy", "--approve", "all", "--unset", "model", "--unset", "env.GONE")
    shown = meshkit("agent", "show", "cy").stdout
    assert ["env", "ONLY_THE_CALLER_HAS_IT"] in map(str.split, shown.splitlines())
    assert "  Say héllo." in shown
    assert "s3cret" not in shown + str(added)
    assert "m1" not in shown.split()

    client.members.add(session, "cy")
    run = f"@cy [[run echo $ONLY_THE_CALLER_HAS_IT$GONE > {tmp_path}/seen]] [[recall héllo]]"
    assert meshkit("say", "shop/fix", run, "--wait").stdout == "@cy:\n  remembered\n"
    assert (tmp_path / "seen").read_text() == "s3cret\n"

    meshkit("agent", "remove", "cy")
    assert [agent["name"] for agent in json_lines(meshkit("agent", "list", "--json"))] == [
        "ada",
        "bob",
    ]


@pytest.mark.slow
def test_projects_and_sessions_are_found_by_name_or_id_and_never_guessed(client, tmp_path):
    project = record("project", "create", "shop", "--cwd", ".")
    assert project["cwd"] == str(tmp_path)
    assert "already" in refusal("project", "create", "shop", code=1)
    assert "with no /" in refusal("project", "create", "a/b", code=2)
    session = record("session", "create", f"{project['id']}/fix/login")
    assert (session["title"], session["cwd"]) == ("fix/login", str(tmp_path))
    assert "choose from fix/login" in refusal("session", "show", "shop/fix", code=1)
    assert "PROJECT/SESSION" in refusal("status", "shop", code=2)

    twin = client.projects.create_session(project["id"], "fix/login")
    ambiguous = refusal("session", "archive", "shop/fix/login", code=2)
    assert twin.id in ambiguous
    assert session["id"] in ambiguous
    meshkit("session", "edit", twin.id, "--name", HOSTILE_NAME)
    assert record("session", "archive", "shop/fix/login")["archived"]
    listed = meshkit("session", "list").stdout
    assert f"shop/{HOSTILE_NAME_SPELLED}  {twin.id}" in listed
    assert "fix/login" not in listed
    assert not record("session", "reopen", f"shop/{session['id']}")["archived"]

    meshkit("session", "remove", f"shop/{HOSTILE_NAME}", "--yes")
    meshkit("project", "edit", "shop", "--name", "store")
    assert [one["id"] for one in record("project", "show", "store")["sessions"]] == [session["id"]]
    assert "pass --yes" in refusal("project", "remove", "store", code=2)
    for answer, code, left in [("", 1, 1), ("y", 0, 0)]:
        with on_terminal("project", "remove", "store") as child:
            child.expect_exact("[y/N]")
            child.sendline(answer)
            finish(child, code)
        assert client.projects.list().total == left
    assert tmp_path.is_dir()


@pytest.mark.slow
def test_names_are_found_beyond_the_first_page(client):
    first = client.projects.create("first")
    for number in range(200):
        client.projects.create(f"later-{number}")
    assert record("project", "archive", "first")["id"] == first.id
    assert len(json_lines(meshkit("project", "list", "--json"))) == 200


def test_an_agent_is_one_member_in_all_of_a_projects_sessions(client, session, tmp_path):
    ada, bob = (one.member for one in client.members.list(session))
    other = client.projects.create_session(ada.project_id, "other").id
    joined = record("member", "add", "shop/other", "ada", "--role", "reviewer", "--cwd", ".")
    assert (joined["member"]["id"], joined["role"]) == (ada.id, "reviewer")
    assert joined["member"]["workingDirectoryOverride"] == str(tmp_path)
    assert "meshkit agent list" in refusal("member", "add", other, "nobody", code=1)

    second = record("member", "add", "shop/fix", "bob", "--name", HOSTILE_NAME)
    assert second["role"] == "contributor"
    assert "already" in refusal("member", "edit", "shop/fix", "bob", "--name", "ADA", code=1)
    meshkit("member", "edit", "shop/fix", "bob", "--name", "robert")
    ambiguous = refusal("member", "remove", "shop/fix", "bob", code=2)
    assert f"{bob.id} (robert), {second['member']['id']} ({HOSTILE_NAME_SPELLED})" in ambiguous

    meshkit("member", "remove", "shop/fix", bob.id)
    assert HOSTILE_NAME_SPELLED in meshkit("member", "show", "shop/fix", "bob").stdout
    assert "robert" not in meshkit("member", "list", "shop/fix").stdout
    assert "robert" in meshkit("member", "list", "shop").stdout
    assert record("member", "add", "shop/fix", "robert")["member"]["id"] == bob.id
