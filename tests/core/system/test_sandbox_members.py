"""What a host needs of the sandbox to run project members side by side."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

import meshkit as mk
from meshkit._adapting.adapter import load_adapter
from meshkit._runner.options import prepare_launch
from meshkit._system.limits import limits_of
from tests.adapters.real import Real
from tests.core.system.processes import make_launch, output, read_until, run, running, shell
from tests.support import require_sandbox, wait_until

SECRET = "quince-marmalade"


@pytest.fixture
def hidden():
    require_sandbox()
    return make(Path(os.environ["MONAD_HOME"]))


def make(folder):
    folder.mkdir(parents=True)
    return folder.resolve()


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize("provider", ["demo", "claude-code", "codex", "pi"])
def test_a_private_conversation_is_listed_read_and_resumed_by_its_member_alone(
    provider, hidden, tmp_path, scripted_model
):
    if provider == "demo":
        home, program = Path.home(), {"cwd": make(tmp_path / "work")}
    else:
        real = Real(provider, tmp_path, scripted_model)
        home, program = real.home, real.program
    ours = program | {"private_conversations": make(hidden / "ours")}
    theirs = program | {"private_conversations": make(hidden / "theirs")}

    with mk.connect_sync(provider, approvals="allow", **ours) as agent:
        agent.send(f"{SECRET} [[run echo {SECRET}]]").wait()
        ref = agent.conversation
        wait_until(lambda: any(SECRET in (event.text or "") for event in agent.history()))
    with mk.connect_sync(provider, resume=ref, **ours) as agent:
        agent.send("again").wait()
        assert agent.conversation == ref

    prompts = [e for e in mk.read_history(provider, ref, **ours) if e.kind == "user-message"]
    assert len(prompts) == 2
    assert [found.ref for found in mk.list_conversations(provider, **ours)] == [ref]
    assert [p for p in files_holding(home, SECRET) if hidden / "ours" not in p.parents] == []
    for other in (program, theirs):
        assert mk.list_conversations(provider, **other) == []
        with pytest.raises(mk.ConversationNotFound):
            mk.read_history(provider, ref, **other)


def test_with_no_sandbox_conversations_stay_in_the_usual_store_and_the_limits_say_so(tmp_path):
    options = {"cwd": tmp_path, "sandbox": "off", "private_conversations": make(tmp_path / "own")}
    with mk.connect_sync("demo", **options) as agent:
        agent.send("hello").wait()
    assert len(mk.list_conversations("demo", cwd=tmp_path)) == 1
    limits = limits_of(prepare_launch(load_adapter("demo"), **options))
    assert (limits.enforced, limits.private_conversations, limits.hidden) == (False, False, ())


def test_the_limits_name_what_is_writable_and_hidden(hidden, tmp_path):
    own, inputs, work = make(hidden / "own"), make(hidden / "inputs"), make(tmp_path / "work")
    options = {"cwd": work, "private_conversations": own, "visible": [inputs]}
    limits = limits_of(prepare_launch(load_adapter("demo"), **options))
    assert limits.enforced
    assert limits.writable == (work, own / "demo" / "conversations")
    assert limits.hidden[:2] == (hidden, Path.home() / ".meshkit-demo" / "conversations")
    assert {Path.home(), Path("/run")} <= set(limits.hidden[2:])
    assert limits.read_only == (inputs,)


def test_a_private_folder_cannot_be_swapped_for_a_link(hidden, tmp_path):
    scope = make(hidden / "scope")
    own, store = make(scope / "own"), tmp_path / "store"
    launch = make_launch(
        scope, confined=True, private_conversations=own, conversation_folders=[store]
    )
    for path in ("own", "own/test", "own/test/store"):
        assert run(launch, f"mv {path} moved").returncode != 0
    (own / "test" / "store").rmdir()
    (own / "test" / "store").symlink_to(hidden)
    with pytest.raises(mk.InvalidOption, match="symbolic link"):
        run(launch, "true")


def test_visible_paths_are_read_only_and_a_socket_connects(hidden, monkeypatch):
    scope = make(hidden / "scope")
    inputs = [make(hidden / "inputs"), make(scope / "inputs")]
    for folder in (hidden, *inputs):
        (folder / "note").write_text("read\n")
    monkeypatch.chdir(hidden)  # A socket's path has to be short.
    connect = "import socket; s = socket.socket(socket.AF_UNIX); s.connect('../sock'); s.send(b'x')"
    with socket.create_server("sock", family=socket.AF_UNIX) as server:
        launch = make_launch(scope, confined=True, visible=[*inputs, hidden / "sock"])
        script = f'cat inputs/note ../inputs/note; {sys.executable} -S -c "{connect}"'
        assert output(launch, script) == "read\nread\n"
        with server.accept()[0] as connection:
            assert connection.recv(1) == b"x"
        for refused in ("cat ../note", "touch inputs/new", "touch ../inputs/new", "rm ../sock"):
            assert run(launch, refused).returncode != 0
    with pytest.raises(mk.InvalidOption, match="missing"):
        run(make_launch(scope, confined=True, visible=[hidden / "missing"]), "true")


def test_a_repository_inside_its_own_is_hidden_if_it_is_another_project(hidden, tmp_path):
    work = make(tmp_path / "work")
    made = "mkdir part; touch part/a; git init -q; git add .; git init -q other; touch other/b"
    subprocess.run(made, shell=True, cwd=work, check=True)
    launch = make_launch(work, confined=True, veiled=[tmp_path, work / "part", work / "other"])
    assert output(launch, "ls -A other; git status -s") == "A  part/a\n"


def test_a_project_made_later_in_a_system_folder_is_not_there(hidden, tmp_path):
    """It runs with a /var of its own, so the machine's stays as it is."""
    launch = make_launch(make(tmp_path / "work"), confined=True, veiled=["/", "/usr/local", "/var"])
    outer = ["bwrap", "--dev-bind", "/", "/", "--bind", make(tmp_path / "var"), "/var"]
    command = [*outer, sys.executable, "-m", __name__, launch.model_dump_json()]
    assert subprocess.check_output(command, text=True).split() == ["earlier"]


async def _list_var_once_it_has_grown(launch):
    make(Path("/var/earlier"))
    async with running(launch, shell("echo up; read _; ls /var; echo done")) as process:
        await read_until(process, b"up\n")
        make(Path("/var/later"))
        await process.send(b"\n")
        print((await read_until(process, b"done\n")).decode().removesuffix("done\n"))


if __name__ == "__main__":
    anyio.run(_list_var_once_it_has_grown, mk.Launch.model_validate_json(sys.argv[1]))
