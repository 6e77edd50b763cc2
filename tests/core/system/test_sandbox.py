import json
import os
import shutil
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path

import anyio
import pytest

from meshkit._base.errors import InvalidOption
from meshkit._system.process import filter_environment, make_scratch, remove_scratch, spawn
from meshkit._system.sandbox import SandboxStatus, bubblewrap, sandbox_status
from tests.core.system.processes import (
    host,
    make_launch,
    output,
    read_all,
    read_until,
    run,
    running,
    shell,
)
from tests.support import require_sandbox

AS_ORDINARY_USER = ("unshare", "--map-user=1234", "--map-group=1234") if os.geteuid() == 0 else ()


@pytest.fixture(params=["/tmp", "/var/tmp"])
def base(request):
    """A folder inside the /tmp that the sandbox replaces, and one outside it."""
    with tempfile.TemporaryDirectory(dir=request.param, prefix="a b:") as folder:
        for name in ("work", "root", "outside"):
            Path(folder, name).mkdir()
        yield Path(folder).resolve()


def confined(cwd, **fields):
    return make_launch(cwd, confined=True, **fields)


def test_the_directory_roots_state_and_scratch_are_writable(base):
    scratch = make_scratch()
    state = Path.home() / ".toy/state"
    launch = confined(base / "work", roots=(base / "root",), state=(state,), scratch=scratch)
    output(launch, f"touch a ../root/a ~/.toy/state/a {scratch}/a")
    assert all((folder / "a").exists() for folder in (base / "work", base / "root", state, scratch))
    remove_scratch(scratch)


@pytest.mark.parametrize(
    "script",
    [
        "touch ../outside/new",
        "mkdir -p ../new/deeper",
        "touch ~/new",
        "ln -s ../outside link && touch link/new",
        "ln -s ../outside/old link && echo changed > link",
        "ln ../outside/old link && echo changed > link",
        "rm ../outside/old",
        'touch "/proc/1/root$PWD/../outside/new"',
    ],
)
def test_a_write_outside_the_roots_fails(base, script):
    (base / "outside/old").write_text("old")
    result = run(confined(base / "work"), f"cat ../outside/old; {script}")
    assert result.stdout == "old"
    assert result.returncode > 0
    assert [path.read_text() for path in (base / "outside").iterdir()] == ["old"]


def test_the_program_has_no_capabilities_and_sees_only_its_own_processes(tmp_path):
    status = output(confined(tmp_path), "cat /proc/self/status; cd /proc; echo [0-9]*")
    assert "CapEff:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status
    assert status.splitlines()[-1] == "1 2"


def test_tmp_is_private(tmp_path):
    name = f"/tmp/{uuid.uuid4()}"
    launch = confined(tmp_path, env=filter_environment([], {"TMPDIR": "/var/tmp"}))
    with tempfile.NamedTemporaryFile(dir="/tmp") as other:
        made = output(launch, f"touch {name}; mktemp; ls /tmp").split()
    assert Path(name).name in made
    assert Path(other.name).name not in made
    assert not Path(name).exists()
    assert not Path(made[0]).exists()


def test_tmp_is_shared_when_it_is_a_root(tmp_path):
    made = Path(output(confined(tmp_path, roots=("/tmp",)), "mktemp").strip())
    assert made.exists()
    made.unlink()


def test_a_program_and_its_interpreter_may_live_in_tmp(tmp_path):
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as one,
        tempfile.TemporaryDirectory(dir="/tmp") as two,
        tempfile.TemporaryDirectory(dir="/tmp") as three,
    ):
        Path(one, "sh").symlink_to(shutil.which("sh"))
        Path(two, "agent").write_text(f'#!{one}/sh\ncat "$DATA"')
        Path(two, "agent").chmod(0o755)
        Path(three, "data").write_text("found")
        launch = confined(tmp_path, env=filter_environment([], {"DATA": f"{three}/data"}))
        with host(launch, [f"{two}/agent"]) as parent:
            assert parent.stdout.read() == "found"


def test_hidden_folders_show_only_the_roots_inside_them(base):
    home = Path(os.environ["MONAD_HOME"])
    for folder in (home / "mine", home / "theirs", base / "work/secrets"):
        folder.mkdir(parents=True)
    for file in (home / "operator.token", base / "work/secrets/key", base / "work/key"):
        file.write_text("secret")
    hidden = (base / "work/secrets", base / "work/key")
    launch = confined(base / "work", roots=(home / "mine",), hidden=hidden)
    assert output(launch, f"ls {home}; ls secrets; touch {home}/mine/a") == "mine\n"
    assert (home / "mine/a").exists()
    assert "secret" not in run(launch, "cat key").stdout
    assert run(launch, f"touch {home}/new || touch secrets/new || mv secrets s").returncode > 0


def test_another_runtimes_scratch_is_hidden(base, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(base / "outside"))
    ours, theirs = make_scratch(), make_scratch()
    output(confined(base / "work", scratch=ours), f"test -d '{ours}'; test ! -e '{theirs}'")
    for scratch in (ours, theirs):
        remove_scratch(scratch)


def test_a_hidden_program_is_refused_by_name(tmp_path):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(shutil.which("true"), tmp_path / "bin")
    with pytest.raises(InvalidOption, match="hides"):
        anyio.run(spawn, confined(tmp_path, hidden=(tmp_path / "bin",)), [program], {})


def test_state_that_cant_be_made_is_refused_by_name(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InvalidOption, match="file/state"):
        anyio.run(spawn, confined(tmp_path, state=(tmp_path / "file/state",)), ["true"], {})


@pytest.mark.parametrize("existing", ["nothing", "folder", "file"])
def test_a_protected_path_cant_be_written_and_leaves_no_litter(tmp_path, existing):
    top = Path.home() / ".state"
    top.mkdir(exist_ok=True)
    settings = top / ".toy/settings.json"
    if existing != "nothing":
        settings.parent.mkdir()
    if existing == "file":
        settings.write_text("{}")
    before = set(top.rglob("*"))
    launch = confined(tmp_path, state=(top,), protected=(settings,))
    attempts = f"""
        cd {top}
        mkdir -p .toy; echo 1 > .toy/settings.json && echo written
        rm -f .toy/settings.json; echo 1 > .toy/settings.json && echo replaced
        mv .toy moved && echo moved
        cat .toy/settings.json || echo {{}}
    """
    assert json.loads(run(launch, attempts).stdout) == {}
    assert set(top.rglob("*")) == before


@pytest.mark.anyio
async def test_protection_lasts_until_the_last_sandbox_ends(tmp_path):
    state = Path.home() / ".state"
    launch = confined(tmp_path, state=(state,), protected=(state / "a.json", state / "b/c/d.toml"))
    script = f"echo ready; read go; cd {state}; echo 1 > a.json || mkdir -p b/c || echo refused"
    processes = []

    async def start():
        processes.append(process := await spawn(launch, shell(script), {}))
        await read_until(process, b"ready\n")

    async with anyio.create_task_group() as tasks:
        for _ in range(6):
            tasks.start_soon(start)
    for process in processes:
        await process.send(b"\n")
        assert await read_all(process) == b"refused\n"
        await process.close()
    assert list(state.iterdir()) == []


@pytest.mark.anyio
async def test_settings_that_the_user_writes_meanwhile_are_kept(tmp_path):
    settings = Path.home() / ".toy/settings.json"
    launch = confined(tmp_path, state=(settings.parent,), protected=(settings,))
    async with running(launch, ["cat"]):
        settings.write_text("mine")
    assert settings.read_text() == "mine"


def test_package_caches_are_private_unless_granted(tmp_path):
    env = filter_environment([], {"UV_CACHE_DIR": str(tmp_path / "uv"), "PIP_CACHE_DIR": "/usr"})
    script = """
        for cache in $XDG_CACHE_HOME $PIP_CACHE_DIR $npm_config_cache $UV_CACHE_DIR; do
            mkdir -p $cache/entry; echo $cache
        done
    """
    caches = output(confined(tmp_path, env=env), script).split()
    assert [cache for cache in caches if Path(cache).exists()] == [str(tmp_path / "uv")]


def test_a_provider_keeps_sight_of_its_state_in_the_cache_folder(tmp_path):
    state = Path.home() / ".cache/toy"
    output(confined(tmp_path, state=(state,)), "touch ${XDG_CACHE_HOME:-$HOME/.cache}/toy/a")
    assert (state / "a").exists()


@pytest.mark.slow
def test_pip_installs_into_a_new_virtual_environment(tmp_path):
    with zipfile.ZipFile(tmp_path / "toy-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("toy.py", "print('installed')")
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
        wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("toy-1.dist-info/RECORD", "")
    script = f"""
        {sys.executable} -m venv venv
        venv/bin/pip install -q --no-index --disable-pip-version-check toy-1-py3-none-any.whl
        venv/bin/python -m toy
    """
    assert output(confined(tmp_path), script) == "installed\n"


def test_an_ordinary_user_is_confined_too(base, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(base / "root"))
    script = "id -u; touch a; touch ../outside/a; mkdir -p /tmp/x/y; chmod 0 /tmp/x"
    with host(confined(base / "work"), shell(script), prefix=AS_ORDINARY_USER) as parent:
        assert int(parent.stdout.read()) > 0
        assert parent.wait() == 0
    assert list(base.glob("*/a")) == [base / "work/a"]
    assert list(base.glob("root/*/*")) == []


def test_a_read_only_directory_cant_be_unlocked_to_plant_settings(base, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(base / "root"))
    (state := base / "state").mkdir(mode=0o555)
    launch = confined(base / "work", state=(state,), protected=(state / "settings.json",))
    script = f"cd '{state}'; chmod u+w .; echo 1 > settings.json || echo refused"
    with host(launch, shell(script), prefix=AS_ORDINARY_USER) as parent:
        assert parent.stdout.read() == "refused\n"


def test_status_is_enforced_where_bubblewrap_starts():
    require_sandbox()
    assert sandbox_status() == SandboxStatus(enforced=True, reason=None, remedy=None)


def test_status_without_bubblewrap_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status = sandbox_status()
    assert not status.enforced
    assert "apt install bubblewrap" in status.remedy


def test_status_on_macos_is_advisory(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    status = sandbox_status()
    assert not status.enforced
    assert "Linux" in status.remedy


@pytest.mark.parametrize(("switch", "remedy"), [("1", "apparmor_parser"), ("0", "user namespaces")])
def test_status_tries_bubblewrap_once_and_quotes_its_refusal(tmp_path, monkeypatch, switch, remedy):
    bwrap = tmp_path / "bwrap"
    bwrap.write_text(f"#!/bin/sh\necho >> {tmp_path}/tries\necho 'uid map: denied' >&2\nexit 1")
    bwrap.chmod(0o755)
    (tmp_path / "switch").write_text(f"{switch}\n")
    monkeypatch.setattr(bubblewrap, "_APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setenv("PATH", str(tmp_path))
    status = sandbox_status()
    assert not status.enforced
    assert "uid map: denied" in status.reason
    assert remedy in status.remedy
    assert sandbox_status() == status
    assert (tmp_path / "tries").read_text() == "\n"
